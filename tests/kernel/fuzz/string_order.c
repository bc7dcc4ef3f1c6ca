#include "api/string_order.h"
#include "input.h"

void fuzz(Input *input) {
    size_t count = some_number(input, 255);
    Bytes text = remaining_bytes(input);
    if (count > 8) {
        count = 0;
        for (size_t at = 0; at < text.size; at++)
            count += !text.data[at];
    }
    uint8_t *sorted = room(text.size);
    uint32_t *order = room(count * sizeof *order);
    if (sort_strings(text.data, text.size, sorted, order, count) != OK)
        return;
    observe(order, count * sizeof *order);
    const char *string = (const char *)sorted;
    for (size_t at = 1; at < count; at++) {
        const char *next = string + strlen(string) + 1;
        EXPECT(strcmp(string, next) <= 0);
        string = next;
    }
}

#include "api/planes.h"
#include "input.h"

void fuzz(Input *input) {
    size_t value_size = some_number(input, 8) + 1, width = 0;
    Bytes values = remaining_bytes(input);
    size_t count = values.size / value_size;
    uint8_t *planes = room(count * value_size);
    if (pack_array(values.data, count, value_size, planes, &width) != OK)
        return;
    for (size_t at = 0; at < count * value_size; at++)
        EXPECT(planes[at % value_size * count + at / value_size] == values.data[at]);
    observe(&width, sizeof width);
}

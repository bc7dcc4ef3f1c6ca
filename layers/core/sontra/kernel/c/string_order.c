// A merge sort. Most comparisons are settled by the first eight bytes, and read no text.
#include "api/string_order.h"

#include <stdlib.h>

#include "slices.h"

enum { HEAD_SIZE = 8 };

typedef struct {
    uint64_t head; // with the first byte highest
    uint32_t start, number;
} String;

INLINE bool is_before(const uint8_t *text, String one, String other) {
    if (__builtin_expect(one.head == other.head, 0))
        return strcmp((const char *)text + one.start, (const char *)text + other.start) < 0;
    return one.head < other.head;
}

// The first `half` are in order, and so are the rest. `spare` has room for the former.
INLINE void merge(const uint8_t *text, String *strings, size_t half, size_t count, String *spare) {
    if (!is_before(text, strings[half], strings[half - 1]))
        return;
    memcpy(spare, strings, half * sizeof *spare);
    const String *left = spare, *right = strings + half, *end = strings + count;
    while (left < spare + half && right < end) {
        bool is_right = is_before(text, *right, *left);
        *strings++ = *(is_right ? right : left);
        right += is_right;
        left += !is_right;
    }
    memcpy(strings, left, (size_t)(spare + half - left) * sizeof *spare);
}

static void sort(const uint8_t *text, String *strings, size_t count, String *spare) {
    for (size_t run = 1; run < count; run *= 2)
        for (size_t first = 0; first + run < count; first += 2 * run)
            merge(text, strings + first, run, count - first < 2 * run ? count - first : 2 * run, spare);
}

static Status list_strings(Bytes text, String *strings, size_t count) {
    size_t start = 0;
    for (size_t number = 0; number < count; number++) {
        const uint8_t *end = start < text.size ? memchr(text.data + start, 0, text.size - start) : NULL;
        REQUIRE(end, BAD_ARGUMENT);
        size_t size = (size_t)(end - text.data) - start;
        uint64_t head = 0;
        memcpy(&head, text.data + start, size < HEAD_SIZE ? size : HEAD_SIZE);
        strings[number] = (String){__builtin_bswap64(head), (uint32_t)start, (uint32_t)number};
        start += size + 1;
    }
    return start == text.size ? OK : BAD_ARGUMENT;
}

Status sort_strings(const uint8_t *text, size_t size, uint8_t *sorted, uint32_t *order, size_t count) {
    REQUIRE(size <= UINT32_MAX && count <= size, BAD_ARGUMENT);
    String *strings = calloc(2 * count + 1, sizeof *strings);
    REQUIRE(strings, NO_MEMORY);
    Status status = list_strings((Bytes){text, size}, strings, count);
    if (status == OK) {
        sort(text, strings, count, strings + count);
        for (size_t at = 0; at < count; at++) {
            const uint8_t *string = text + strings[at].start;
            size_t length = strlen((const char *)string) + 1;
            memcpy(sorted, string, length);
            sorted += length;
            order[at] = strings[at].number;
        }
    }
    free(strings);
    return status;
}

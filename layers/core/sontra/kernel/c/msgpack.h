// Taking arrays, strings and whole numbers off the front of MessagePack that is not trusted.
#pragma once
#include "slices.h"

CHECKED INLINE Status take_big_endian(Bytes *rest, size_t size, uint64_t *value) {
    Bytes bytes;
    TRY(take(rest, size, &bytes));
    *value = 0;
    for (size_t at = 0; at < size; at++)
        *value = *value << 8 | bytes.data[at];
    return OK;
}

// Not a negative one.
CHECKED INLINE Status take_number(Bytes *rest, uint64_t *value) {
    TRY(take_big_endian(rest, 1, value));
    if (*value < 0x80)
        return OK;
    REQUIRE(*value >= 0xCC && *value <= 0xCF, MALFORMED);
    return take_big_endian(rest, (size_t)1 << (*value - 0xCC), value);
}

// Only its head. The items follow.
CHECKED INLINE Status take_array(Bytes *rest, uint64_t *count) {
    uint64_t tag;
    TRY(take_big_endian(rest, 1, &tag));
    *count = tag & 0x0F;
    if (tag >> 4 == 9)
        return OK;
    REQUIRE(tag == 0xDC || tag == 0xDD, MALFORMED);
    return take_big_endian(rest, tag == 0xDC ? 2 : 4, count);
}

CHECKED INLINE Status take_string(Bytes *rest, Bytes *text) {
    uint64_t tag;
    TRY(take_big_endian(rest, 1, &tag));
    uint64_t size = tag & 0x1F;
    if (tag >> 5 != 5) {
        REQUIRE(tag >= 0xD9 && tag <= 0xDB, MALFORMED);
        TRY(take_big_endian(rest, (size_t)1 << (tag - 0xD9), &size));
    }
    return take(rest, size, text);
}

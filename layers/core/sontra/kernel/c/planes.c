#include "planes.h"

#include "api/planes.h"
#include "vectors.h"

enum { ENTRY_SIZE = 5, WIDEST = 8 };

Status find_array(Bytes block, size_t number, Planes *array) {
    Bytes arrays, entries, planes;
    TRY(take(&block, 1, &arrays));
    REQUIRE(number < arrays.data[0], OUT_OF_BOUNDS);
    TRY(take(&block, (size_t)arrays.data[0] * ENTRY_SIZE, &entries));
    for (size_t at = 0; at <= number; at++) {
        const uint8_t *entry = entries.data + at * ENTRY_SIZE;
        size_t count = load_u32(entry), width = entry[4];
        REQUIRE(width <= WIDEST, MALFORMED);
        TRY(take(&block, count * width, &planes));
        *array = (Planes){planes.data, count, width, count};
    }
    return OK;
}

Status slice_planes(Planes array, size_t start, size_t count, Planes *part) {
    REQUIRE(within(start, count, array.count), OUT_OF_BOUNDS);
    *part = (Planes){array.width ? array.data + start : array.data, count, array.width, array.stride};
    return OK;
}

// With a constant width and size, the compiler unrolls the planes and vectorises the loop.
INLINE void unpack_fixed(Planes array, size_t width, void *restrict values, size_t value_size) {
    array.width = width;
    for (size_t index = 0; index < array.count; index++) {
        uint64_t value = plane_value(array, index);
        memcpy((uint8_t *)values + index * value_size, &value, value_size);
    }
}

INLINE void unpack_sized(Planes array, void *values, size_t value_size) {
    if (array.width == 0)
        unpack_fixed(array, 0, values, value_size);
    else if (array.width == 1)
        unpack_fixed(array, 1, values, value_size);
    else if (array.width == 2)
        unpack_fixed(array, 2, values, value_size);
    else if (array.width == 3)
        unpack_fixed(array, 3, values, value_size);
    else if (array.width == 4)
        unpack_fixed(array, 4, values, value_size);
    else
        unpack_fixed(array, array.width, values, value_size);
}

INLINE Status unpack(Planes array, void *values, size_t value_size) {
    if (value_size == 1)
        unpack_sized(array, values, 1);
    else if (value_size == 2)
        unpack_sized(array, values, 2);
    else if (value_size == 4)
        unpack_sized(array, values, 4);
    else if (value_size == 8)
        unpack_sized(array, values, 8);
    else
        return BAD_ARGUMENT;
    return OK;
}

VECTOR_PATH static Status unpack_with_vectors(Planes array, void *values, size_t value_size) {
    return unpack(array, values, value_size);
}

Status unpack_planes(Planes array, void *values, size_t value_size) {
    REQUIRE(array.width <= value_size, MALFORMED);
    return vectors_chosen ? unpack_with_vectors(array, values, value_size) : unpack(array, values, value_size);
}

Status unpack_array(const uint8_t *block, size_t block_size, size_t number, size_t start, void *values, size_t count,
                    size_t value_size) {
    Planes array;
    TRY(find_array((Bytes){block, block_size}, number, &array));
    TRY(slice_planes(array, start, count, &array));
    return unpack_planes(array, values, value_size);
}

// With a constant size, the compiler vectorises both loops.
INLINE size_t pack_sized(const uint8_t *restrict values, size_t count, size_t value_size, uint8_t *restrict planes) {
    uint64_t bits = 0;
    for (size_t index = 0; index < count; index++) {
        uint64_t value = 0;
        memcpy(&value, values + index * value_size, value_size);
        bits |= value;
    }
    size_t width = 0;
    for (; bits; bits >>= 8, width++) {
        for (size_t index = 0; index < count; index++) {
            uint64_t value = 0;
            memcpy(&value, values + index * value_size, value_size);
            planes[width * count + index] = (uint8_t)(value >> 8 * width);
        }
    }
    return width;
}

Status pack_array(const void *values, size_t count, size_t value_size, uint8_t *planes, size_t *width) {
    if (value_size == 1)
        *width = pack_sized(values, count, 1, planes);
    else if (value_size == 2)
        *width = pack_sized(values, count, 2, planes);
    else if (value_size == 4)
        *width = pack_sized(values, count, 4, planes);
    else if (value_size == 8)
        *width = pack_sized(values, count, 8, planes);
    else
        return BAD_ARGUMENT;
    return OK;
}

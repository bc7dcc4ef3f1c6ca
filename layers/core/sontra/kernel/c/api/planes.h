#pragma once

#include "status.h"

// `count` values from `start` in one array of a decompressed block, as whole numbers of 1, 2, 4 or 8 bytes.
EXPORT Status unpack_array(const uint8_t *block, size_t block_size, size_t number, size_t start, void *values,
                           size_t count, size_t value_size);

// The reverse, for `count` whole numbers of 1, 2, 4 or 8 bytes: as many planes as the highest needs, which is `width`.
// `planes` has as much room as `values`.
EXPORT Status pack_array(const void *values, size_t count, size_t value_size, uint8_t *planes, size_t *width);

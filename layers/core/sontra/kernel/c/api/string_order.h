#pragma once

#include "status.h"

// `text` has `count` strings, each ended by a zero byte. `sorted` gets them in the order of their bytes, and `order`
// where each was. Equal ones keep their order.
EXPORT Status sort_strings(const uint8_t *text, size_t size, uint8_t *sorted, uint32_t *order, size_t count);

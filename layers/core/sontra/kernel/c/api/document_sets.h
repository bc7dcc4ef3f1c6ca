// A set of a segment's `size` documents has a bit for each, in words of 64. The bits after the last are clear.
#pragma once

#include "status.h"

// A whole number for each document, of 1, 2, 4 or 8 bytes. With a width of 0, all are 0.
typedef struct {
    const uint8_t *data;
    size_t count, width;
} Codes;

EXPORT size_t count_documents(const uint64_t *set, size_t size);
// Keep those of `set` that are inside `other`, or else those outside it. Returns how many.
EXPORT size_t intersect_documents(const uint64_t *set, const uint64_t *other, size_t size, bool inside, uint64_t *kept);

// `documents` has room for exactly as many as the set holds.
EXPORT Status list_documents(const uint64_t *set, size_t size, int64_t *documents, size_t count);
// Put documents into the set, or take them out.
EXPORT Status mark_documents(uint64_t *set, size_t size, const int64_t *documents, size_t count, bool present);
// Those whose code has an entry other than 0 in the table.
EXPORT Status filter_documents(const uint64_t *set, const Codes *codes, const uint8_t *table, size_t table_size,
                               uint64_t *kept);
// Add 1 to each document's entry in `counts`: that of its code, or of the code's entry in `numbers` if there are any.
EXPORT Status count_codes(const uint64_t *set, const Codes *codes, const Codes *numbers, int64_t *counts, size_t count);

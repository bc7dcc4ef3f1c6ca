// Comparing a query's vector with the quantised vectors of a segment's passages.
#pragma once

#include "status.h"

// Within these bounds no sum of products leaves 32 bits, so every path gives the same number.
#define MOST_DIMENSIONS 8192
#define QUERY_LEVELS 2047

// Rows end to end. Each has a signed byte for each dimension, a scale (float) and a word's number (uint32_t).
typedef struct {
    const uint8_t *data;
    size_t size;
    size_t first; // the number of its first row among the owners
} RowBlock;

typedef struct {
    const int16_t *values; // none beyond QUERY_LEVELS either way
    size_t dimensions;
    float scale;
} QueryVector;

// `owners` gives each row's document. For each of the documents in the set `allowed`, raise its entry in `similarities`
// to that of its nearest row, and put that row's word in `words`. Of equal rows the lower word wins.
EXPORT Status compare_rows(const QueryVector *query, const RowBlock *blocks, size_t block_count, const uint32_t *owners,
                           size_t row_count, const uint64_t *allowed, size_t documents, float *similarities,
                           uint32_t *words);

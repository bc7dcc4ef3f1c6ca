// Choosing each hit's best passage from positions alone, so that only one small block of its text is read.
#pragma once

#include "status.h"

#define MOST_POSITIONS 256 // of a mark in one body, beyond which no passage is looked for

// Ascending positions of one term or phrase, as index/segment/fields.py packs them.
typedef struct {
    const int64_t *positions;
    size_t count;
    double weight;
} Occurrences;

// `lists` has the query's marks, then the starts of sections, then the edges of text that is never shown. `bodies` has
// the position of each body's first word, and each is replaced by that of its best passage.
EXPORT Status choose_passages(const Occurrences *lists, size_t list_count, int64_t *bodies, size_t body_count);

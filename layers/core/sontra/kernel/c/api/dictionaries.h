// Finding a term in a decompressed block of a dictionary or of the lexicon, where it lies as MessagePack.
#pragma once
#include "status.h"

#define SUFFIX_MARK 4 // parts a stem from its suffix in a term

// Where a term's postings, or its positions, lie: a block of the object, and a slice of that block's arrays.
typedef struct {
    uint64_t block_start, block_size, first, count;
} TermSlice;

typedef struct {
    uint64_t has_suffix;
    TermSlice postings, positions;
} TermEntry;

// In a `TermBlock`: the term's entry and, if wanted, those of it with each suffix. `count` says how many there are, of
// which no more than `room` are written.
EXPORT Status find_term(const uint8_t *block, size_t size, const uint8_t *term, size_t term_size, bool with_suffixes,
                        TermEntry *entries, size_t room, size_t *count);

// In a block that is an array of keys and then arrays of whole numbers: the key's number in each of `width` arrays.
// Without the key, they are left as they are.
EXPORT Status find_row(const uint8_t *block, size_t size, const uint8_t *key, size_t key_size, int64_t *numbers,
                       size_t width);

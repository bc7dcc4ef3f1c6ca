// The documents that hold a term or a phrase, and finding one among them.
#pragma once

#include "search/norms.h"

struct ScoredTerm {
    uint32_t size;       // of the segment
    uint32_t count;      // of the documents, and of the entries in each array below
    uint32_t *documents; // ascending
    float *scores;       // from 0 to k1 + 1; 0 where no field that counts has it
    uint16_t *fields;    // a bit for each that has it
    float *owed;         // how much of each score is owed to words with a suffix, or NULL
    uint32_t *starts;    // of each document's positions, and then their end; or NULL
    uint32_t *positions;
    uint32_t *signatures; // with positions: a bit for each of a document's, modulo 32
    float best;
    bool has_zeros;
    // Only for a common term: its documents as a set, and how many precede each word of that.
    uint64_t *set;
    uint32_t *ranks;
};

typedef struct {
    const uint32_t *at, *end;
} Positions;

static const uint32_t ABSENT = UINT32_MAX;

// With room for `count` documents, and none yet; if `positional`, for their starts and signatures too.
// The caller frees it, whatever the status.
CHECKED Status new_term(uint32_t size, size_t count, bool positional, ScoredTerm **made);
// Once its documents and scores are there.
CHECKED Status finish_term(ScoredTerm *term);
// Add those with a score to the set.
void add_documents(const ScoredTerm *term, uint64_t *set);

// How many of the ascending values are under the target.
INLINE size_t count_under(const uint32_t *values, size_t count, int64_t target) {
    size_t first = 0;
    for (size_t half; (half = count / 2); count -= half)
        first += values[first + half - 1] < target ? half : 0;
    return first + (count && values[first] < target);
}

// How many of the term's documents precede this one, which is at most the segment's size.
INLINE uint32_t rank_of(const ScoredTerm *term, size_t document) {
    if (!term->set)
        return (uint32_t)count_under(term->documents, term->count, (int64_t)document);
    return term->ranks[document / 64] + (uint32_t)bit_count(term->set[document / 64] & (bit_of(document) - 1));
}

// The document's index in the term's arrays. The term may be NULL.
INLINE uint32_t index_of(const ScoredTerm *term, size_t document) {
    if (!term || (term->set && !set_has(term->set, document)))
        return ABSENT;
    uint32_t index = rank_of(term, document);
    return term->set || (index < term->count && term->documents[index] == document) ? index : ABSENT;
}

INLINE uint32_t fields_in(const ScoredTerm *term, size_t document) {
    uint32_t index = index_of(term, document);
    return index == ABSENT ? 0 : term->fields[index];
}

INLINE Positions positions_at(const ScoredTerm *term, uint32_t index) {
    return (Positions){term->positions + term->starts[index], term->positions + term->starts[index + 1]};
}

// Pass those under the target. Says whether any is left.
INLINE bool advance(Positions *positions, int64_t target) {
    for (int step = 0; step < 4; step++, positions->at++)
        if (positions->at == positions->end || *positions->at >= target)
            return positions->at != positions->end;
    positions->at += count_under(positions->at, (size_t)(positions->end - positions->at), target);
    return positions->at != positions->end;
}

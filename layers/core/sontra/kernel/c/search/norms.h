// BM25F: what an occurrence counts in each field, and how the counts saturate.
#pragma once

#include "api/scored_terms.h"
#include "search/document_sets.h"

// As in index/segment/fields.py.
enum { TITLE = 0, OPENING = 8, BODY = 9, LINK_TEXT = 10, OPENING_WORDS = 32, FIELD_BITS = 4, FIELD_MASK = 15 };
// A position within a document is field << WORD_BITS | the word's number in the field.
enum { WORD_BITS = 27, WORD_MASK = (1 << WORD_BITS) - 1 };
enum { PLAIN_FIELDS = 1 << TITLE | 1 << OPENING | 1 << BODY };

CHECKED INLINE Status check_norms(const Norms *norms) {
    REQUIRE(is_code_width(norms->lengths.width), BAD_ARGUMENT);
    for (size_t field = 0; field < FIELD_COUNT; field++)
        REQUIRE(within(norms->rows[field], norms->documents, norms->lengths.count), OUT_OF_BOUNDS);
    return OK;
}

INLINE float field_length(const Norms *norms, uint32_t document, uint32_t field) {
    return (float)code_at(norms->lengths, norms->rows[field] + document);
}

INLINE float field_norm(const Norms *norms, uint32_t document, uint32_t field) {
    return field_length(norms, document, field) * norms->slopes[field] + norms->bases[field];
}

// What some occurrences in one field add to a document's frequency.
INLINE float amount_of(const Norms *norms, uint32_t document, uint32_t field, uint32_t count) {
    if (norms->plain)
        return (float)(count * (PLAIN_FIELDS >> field & 1));
    return (float)count / field_norm(norms, document, field);
}

INLINE float saturated(const Norms *norms, float frequency) {
    return frequency / (frequency + norms->k1) * norms->k1_plus_one;
}

INLINE float plain_score(const Norms *norms, float length, float frequency) {
    return saturated(norms, frequency / (length * norms->slopes[0] + norms->bases[0]));
}

// From the sum of a document's amounts.
INLINE float score_of(const Norms *norms, uint32_t document, float frequency) {
    if (!norms->plain)
        return saturated(norms, frequency);
    return plain_score(norms, field_length(norms, document, TITLE) + field_length(norms, document, BODY), frequency);
}

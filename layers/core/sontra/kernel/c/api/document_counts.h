// Counting each term's documents, for the lexicon.
#pragma once

#include "status.h"

typedef struct {
    const uint32_t *gaps; // of the terms' postings, term after term
    size_t posting_count;
    const uint32_t *sizes; // how many postings each term has
    size_t term_count;
    const int32_t *topics; // for each document; negative if it does not count
    size_t document_count, topic_count;
} CountedPostings;

typedef struct {
    uint32_t term, topic, documents;
} DocumentCount;

// A row for each topic that a term has documents in. `rows` has room for one a posting.
EXPORT Status count_by_topic(const CountedPostings *postings, DocumentCount *rows, size_t *count);

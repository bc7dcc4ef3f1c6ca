#include "api/document_counts.h"

#include <stdlib.h>

#include "slices.h"

// `row_ends` has, for each topic, how many rows there were after its latest was added.
static Status count_terms(CountedPostings postings, size_t *row_ends, DocumentCount *rows, size_t *count) {
    size_t found = 0, first = 0;
    for (size_t term = 0; term < postings.term_count; first += postings.sizes[term++]) {
        REQUIRE(within(first, postings.sizes[term], postings.posting_count), OUT_OF_BOUNDS);
        size_t document = 0, before = found;
        for (size_t at = first, end = first + postings.sizes[term]; at < end; at++) {
            document += postings.gaps[at];
            REQUIRE(document < postings.document_count, OUT_OF_BOUNDS);
            int32_t topic = postings.topics[document];
            if (topic < 0)
                continue;
            REQUIRE((size_t)topic < postings.topic_count, BAD_ARGUMENT);
            if (row_ends[topic] <= before) {
                rows[found] = (DocumentCount){(uint32_t)term, (uint32_t)topic, 0};
                row_ends[topic] = ++found;
            }
            // A document has a posting for each of its fields.
            rows[row_ends[topic] - 1].documents += at == first || postings.gaps[at];
        }
    }
    *count = found;
    return OK;
}

Status count_by_topic(const CountedPostings *postings, DocumentCount *rows, size_t *count) {
    size_t *row_ends = calloc(postings->topic_count + 1, sizeof *row_ends);
    REQUIRE(row_ends, NO_MEMORY);
    Status status = count_terms(*postings, row_ends, rows, count);
    free(row_ends);
    return status;
}

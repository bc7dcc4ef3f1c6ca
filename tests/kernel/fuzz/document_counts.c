#include "api/document_counts.h"
#include "input.h"

static uint32_t *some_numbers(Input *input, size_t count, uint32_t usual) {
    uint32_t *numbers = room(count * sizeof *numbers);
    for (size_t at = 0; at < count; at++) {
        numbers[at] = some_number(input, usual + 1);
        if (numbers[at] > usual)
            numbers[at] = some_number(input, UINT32_MAX);
    }
    return numbers;
}

void fuzz(Input *input) {
    CountedPostings postings;
    postings.posting_count = some_number(input, 64);
    postings.term_count = some_number(input, 8);
    postings.document_count = some_number(input, 64);
    postings.topic_count = some_number(input, 8);
    postings.sizes = some_numbers(input, postings.term_count, 16);
    postings.gaps = some_numbers(input, postings.posting_count, 6);
    postings.topics = (const int32_t *)some_numbers(input, postings.document_count, 6);
    DocumentCount *rows = room(postings.posting_count * sizeof *rows);
    size_t count = 0;
    if (count_by_topic(&postings, rows, &count) == OK)
        observe(rows, count * sizeof *rows);
}

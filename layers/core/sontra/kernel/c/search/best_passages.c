// Gathering the positions that each hit's best passage is chosen from.
#include "api/passages.h"
#include "search/memory.h"
#include "search/ranker.h"

typedef struct {
    const QueryMark *marks;
    size_t count;
    Occurrences *lists;
    BodyPositions found;
} Marks;

// The edges of hidden text are last among the marks. They are gathered first: without any, every position is shown.
static Status best_passage(Ranker *ranker, Marks *marks, int64_t document, int64_t *position) {
    marks->found.count = 0;
    for (size_t at = marks->count; at--;) {
        size_t before = marks->found.count;
        bool needs_all = at + 2 >= marks->count || marks->lists[marks->count - 1].count;
        QueryRange words = ranker->query->phrases[marks->marks[at].phrase];
        TRY(add_body_positions(ranker, words, document, needs_all ? SIZE_MAX : MOST_POSITIONS, &marks->found));
        marks->lists[at] = (Occurrences){NULL, marks->found.count - before, marks->marks[at].weight};
    }
    const int64_t *next = marks->found.positions;
    for (size_t at = marks->count; at--; next += marks->lists[at].count)
        marks->lists[at].positions = next;
    *position = body_start(document);
    return choose_passages(marks->lists, marks->count, position, 1);
}

static Status each_passage(Ranker *ranker, Marks *marks, const int64_t *documents, size_t count, int64_t *positions) {
    ALLOCATE(marks->lists, marks->count);
    ALLOCATE(marks->found.positions, marks->found.room);
    for (size_t at = 0; at < count; at++)
        TRY(best_passage(ranker, marks, documents[at], positions + at));
    return OK;
}

Status best_passages(Ranker *ranker, const QueryMark *marks, size_t mark_count, const int64_t *documents, size_t count,
                     double seconds, int64_t *positions) {
    TRY(begin_with_documents(ranker, documents, count, seconds));
    REQUIRE(ranker->norms->documents <= INT64_MAX >> (POSITION_BITS + FIELD_BITS), BAD_ARGUMENT);
    for (size_t at = 0; at < mark_count; at++)
        REQUIRE(marks[at].phrase < ranker->query->phrase_count, BAD_ARGUMENT);
    Marks own = {marks, mark_count, NULL, {.room = MOST_POSITIONS}};
    Status status = each_passage(ranker, &own, documents, count, positions);
    free(own.lists);
    free(own.found.positions);
    return status;
}

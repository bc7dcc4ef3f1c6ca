#include "api/passages.h"

#include <stdlib.h>

#include "slices.h"

enum {
    WINDOW = 24, // words: about what fits a snippet after its lead-in
    HEADING_WORDS = 8,
};
static const double AT_HEADING = 0.6, TIGHT = 0.3, AGAIN = 0.1;
static const int64_t BODY_WORDS = (int64_t)1 << 32, BEYOND = INT64_MAX;

// A mark's first positions in one body, as numbers of words, followed by two that are `BEYOND`.
typedef struct {
    int64_t words[MOST_POSITIONS + 2];
    size_t next;
    double weight;
} Mark;

static size_t count_before(Occurrences list, int64_t position) {
    size_t low = 0, high = list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list.positions[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Occurrences in_body(Occurrences list, int64_t body) {
    size_t first = count_before(list, body), end = count_before(list, body + BODY_WORDS);
    return first < end ? (Occurrences){list.positions + first, end - first, list.weight} : (Occurrences){0};
}

static int64_t word_of(int64_t position) { return position & (BODY_WORDS - 1); }

// Keeps those with an even number of edges up to them, and says whether there are any.
static bool collect_shown(Occurrences list, Occurrences edges, Mark *mark) {
    size_t count = 0, passed = 0;
    for (size_t at = 0; at < list.count && count < MOST_POSITIONS; at++) {
        while (passed < edges.count && edges.positions[passed] <= list.positions[at])
            passed++;
        if (passed % 2 == 0)
            mark->words[count++] = word_of(list.positions[at]);
    }
    mark->words[count] = mark->words[count + 1] = BEYOND;
    mark->next = 0;
    mark->weight = list.weight;
    return count > 0;
}

// The merit of the window from `start`, where no mark has an earlier word left. Moves every mark past `start`.
static double take_window(Mark *marks, size_t count, int64_t start) {
    double merit = 0;
    for (Mark *mark = marks; mark < marks + count; mark++) {
        int64_t distance = mark->words[mark->next] - start;
        if (distance >= WINDOW)
            continue;
        double again = mark->words[mark->next + 1] - start < WINDOW ? AGAIN : 0;
        merit += mark->weight * (1 + TIGHT / (1 + (double)distance / 2) + again);
        while (mark->words[mark->next] == start)
            mark->next++;
    }
    return merit;
}

static int64_t next_start(const Mark *marks, size_t count) {
    int64_t start = BEYOND;
    for (const Mark *mark = marks; mark < marks + count; mark++)
        start = mark->words[mark->next] < start ? mark->words[mark->next] : start;
    return start;
}

static int64_t best_window(Mark *marks, size_t count, Occurrences sections) {
    int64_t best = -1, heading = -HEADING_WORDS;
    double most = 0;
    size_t passed = 0;
    for (int64_t start; (start = next_start(marks, count)) != BEYOND;) {
        while (passed < sections.count && word_of(sections.positions[passed]) <= start)
            heading = word_of(sections.positions[passed++]);
        double merit = take_window(marks, count, start);
        if (start - heading < HEADING_WORDS)
            merit *= 1 + AT_HEADING * (1 - (double)(start - heading) / 2 / HEADING_WORDS);
        if (best < 0 || merit > most) {
            best = start;
            most = merit;
        }
    }
    return best;
}

static int64_t best_word(const Occurrences *lists, size_t mark_count, int64_t body, Mark *marks) {
    Occurrences edges = in_body(lists[mark_count + 1], body);
    size_t found = 0;
    for (size_t at = 0; at < mark_count; at++)
        found += collect_shown(in_body(lists[at], body), edges, &marks[found]);
    if (found)
        return best_window(marks, found, in_body(lists[mark_count], body));
    bool begins_hidden = edges.count > 1 && edges.positions[0] == body;
    return begins_hidden ? word_of(edges.positions[1]) : 0;
}

Status choose_passages(const Occurrences *lists, size_t list_count, int64_t *bodies, size_t body_count) {
    REQUIRE(list_count >= 2 && list_count < SIZE_MAX / sizeof(Mark), BAD_ARGUMENT);
    for (size_t at = 0; at < body_count; at++)
        REQUIRE(bodies[at] >= 0 && bodies[at] <= BEYOND - BODY_WORDS, BAD_ARGUMENT);
    Mark *marks = malloc(list_count * sizeof *marks);
    REQUIRE(marks, NO_MEMORY);
    for (size_t at = 0; at < body_count; at++)
        bodies[at] += best_word(lists, list_count - 2, bodies[at], marks);
    free(marks);
    return OK;
}

// The best hits, by MaxScore over windows of documents. The terms' bounds are added highest first, and after each the
// candidates are dropped that the remaining terms could not lift onto the page. Only those left are scored.
#include <math.h>

#include "search/best_hits.h"
#include "search/bounds.h"
#include "search/memory.h"
#include "search/sweep.h"

enum { WINDOW_WORDS = 64, WINDOW = WINDOW_WORDS * 64 };
// Looking one document up in a term costs as much as adding so many postings.
enum { LOOKUP_COST = 8 };
// With so many candidates left, a pass that finds their coverage spares more than it costs.
enum { MANY_CANDIDATES = 32 };
enum { LIKELIEST = 24 };

typedef struct {
    size_t first, end, words, count; // the count is of the candidates
    uint64_t candidates[WINDOW_WORDS];
    float sums[WINDOW], covered[WINDOW];
} Window;

typedef struct {
    Ranker *ranker;
    Bound *bounds;
    size_t bound_count;
    BestHits best;
} Top;

// Add slope * score + constant to the sums of the candidates that have the term, and perhaps others. Returns its steps.
static size_t add_term(const ScoredTerm *term, float slope, float constant, const Window *window,
                       float *restrict sums) {
    size_t first = rank_of(term, window->first), end = rank_of(term, window->end), base = window->first;
    if (end - first <= LOOKUP_COST * window->count) {
        for (size_t index = first; index < end; index++)
            sums[term->documents[index] - base] += slope * term->scores[index] + constant;
        return end - first;
    }
    FOR_EACH_DOCUMENT(at, window->candidates, window->words) {
        uint32_t index = index_of(term, base + at);
        if (index != ABSENT)
            sums[at] += slope * term->scores[index] + constant;
    }
    return window->count;
}

// `needed` is what a candidate's sum must reach.
static Status drop_candidates(const Top *top, Window *window, float needed) {
    memset(window->sums, 0, window->words * 64 * sizeof *window->sums);
    for (const Bound *bound = top->bounds; bound < top->bounds + top->bound_count && window->count; bound++) {
        size_t steps = add_term(bound->term, bound->slope, bound->constant, window, window->sums);
        TRY(spend(&top->ranker->budget, WINDOW_WORDS + steps));
        if (needed > bound->after)
            window->count = keep_reaching(window->candidates, window->words, window->sums, needed - bound->after);
    }
    return OK;
}

static void find_coverage(const Top *top, Window *window) {
    memset(window->covered, 0, window->words * 64 * sizeof *window->covered);
    for (const Bound *bound = top->bounds; bound < top->bounds + top->bound_count; bound++)
        if (bound->coverage > 0)
            add_term(bound->term, 0, bound->coverage, window, window->covered);
}

// Each candidate's sum becomes the most that it could score.
static Status multiply_bounds(const Top *top, Window *window) {
    bool knows_coverage = top->ranker->query->window_count && window->count >= MANY_CANDIDATES;
    if (knows_coverage)
        find_coverage(top, window);
    FOR_EACH_DOCUMENT(at, window->candidates, window->words) {
        float covered = knows_coverage ? window->covered[at] : INFINITY, factors;
        TRY(bound_factors(top->ranker, (uint32_t)(window->first + at), covered, &factors));
        window->sums[at] *= factors * ROUNDING;
    }
    return OK;
}

INLINE Status score_candidate(Top *top, const Window *window, size_t at) {
    RankedHit hit = {0, (uint32_t)(window->first + at)};
    if (window->sums[at] >= top->best.needed) {
        TRY(score_document(top->ranker, hit.document, top->best.needed, &hit.score));
        offer(&top->best, hit);
    }
    return OK;
}

// The likeliest winners go first, since their scores rule out most of the others.
static Status score_likeliest(Top *top, Window *window) {
    RankedHit hits[LIKELIEST];
    BestHits likeliest = {.hits = hits, .depth = LIKELIEST, .needed = top->best.needed};
    FOR_EACH_DOCUMENT(at, window->candidates, window->words) {
        if (window->sums[at] > likeliest.needed)
            offer(&likeliest, (RankedHit){window->sums[at], (uint32_t)at});
    }
    sort_best(&likeliest);
    for (const RankedHit *hit = hits; hit < hits + likeliest.count; hit++) {
        TRY(score_candidate(top, window, hit->document));
        window->candidates[hit->document / 64] &= ~bit_of(hit->document);
    }
    return OK;
}

static Status score_candidates(Top *top, Window *window) {
    TRY(multiply_bounds(top, window));
    if (window->count > LIKELIEST && top->best.depth <= LIKELIEST)
        TRY(score_likeliest(top, window));
    FOR_EACH_DOCUMENT(at, window->candidates, window->words) { TRY(score_candidate(top, window, at)); }
    return OK;
}

static float most_of_factors(const Ranker *ranker, bool leading) {
    float product = ROUNDING;
    for (size_t number = 0; number < ranker->factor_count; number++)
        product *= ranker->factors[number].kind == FACTOR_LEADING && !leading ? 1 : ranker->factors[number].most;
    return product;
}

static void open_window(const Ranker *ranker, const uint64_t *hits, bool leading, size_t first, Window *window) {
    size_t size = ranker->norms->documents;
    window->first = first;
    window->end = size - first < WINDOW ? size : first + WINDOW;
    window->words = words_for(window->end - first);
    memcpy(window->candidates, hits + first / 64, window->words * sizeof *hits);
    for (size_t word = 0; ranker->leading && word < window->words; word++)
        window->candidates[word] &= leading ? ranker->leading[first / 64 + word] : ~ranker->leading[first / 64 + word];
    window->count = count_documents(window->candidates, window->end - first);
}

// Leading hits are ranked by themselves, or their factor would loosen the bounds of all the others.
static Status rank_some(Top *top, const uint64_t *hits, bool leading) {
    float factors = most_of_factors(top->ranker, leading);
    float most = top->bound_count ? top->bounds->most + top->bounds->after : 0;
    Window window;
    for (size_t first = 0; first < top->ranker->norms->documents && most * factors >= top->best.needed;
         first += WINDOW) {
        open_window(top->ranker, hits, leading, first, &window);
        if (window.count)
            TRY(drop_candidates(top, &window, top->best.needed / factors));
        if (window.count)
            TRY(score_candidates(top, &window));
        // Without words every score is 0, and the first hits win.
        if (!top->bound_count && !top->ranker->leading && top->best.count == top->best.depth)
            break;
    }
    return OK;
}

Status rank_hits(Ranker *ranker, const uint64_t *hits, float threshold, double seconds, RankedHit *best, size_t depth,
                 size_t *count) {
    TRY(begin_with_set(ranker, hits, seconds));
    REQUIRE(depth && threshold >= 0, BAD_ARGUMENT);
    Top top = {.ranker = ranker, .best = {.hits = best, .depth = depth, .needed = threshold / ROUNDING}};
    Status status = find_bounds(ranker, &top.bounds, &top.bound_count);
    if (status == OK && ranker->leading)
        status = rank_some(&top, hits, true);
    if (status == OK)
        status = rank_some(&top, hits, false);
    free(top.bounds);
    sort_best(&top.best);
    *count = top.best.count;
    return status;
}

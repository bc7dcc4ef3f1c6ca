// One document's score and its parts. Ranking, sorting and explaining all get them here.
#include "search/ranker.h"

// Documents are mostly scored in ascending order, so the search goes on from where the last one ended.
INLINE uint32_t index_in(Scorer *scorer, uint32_t document) {
    const ScoredTerm *term = scorer->term;
    if (term->set)
        return index_of(term, document);
    bool goes_back = scorer->passed && term->documents[scorer->passed - 1] >= document;
    Positions rest = {term->documents + (goes_back ? 0 : scorer->passed), term->documents + term->count};
    bool is_there = advance(&rest, document) && *rest.at == document;
    scorer->passed = (uint32_t)(rest.at - term->documents);
    return is_there ? scorer->passed : ABSENT;
}

// The dismaxes that make a hit are added first.
static float sum_of_dismaxes(const Ranker *ranker, uint32_t document) {
    float sum = 0;
    for (size_t at = 0; at < ranker->live_count; at++) {
        uint32_t number = ranker->live[at], index = index_in(ranker->scorers + number, document);
        ranker->parts[number] = index == ABSENT ? 0 : score_at(ranker->scorers + number, index);
        sum += ranker->query->dismaxes[number].suffices ? ranker->parts[number] : 0;
    }
    for (size_t at = 0; at < ranker->live_count; at++)
        sum += ranker->query->dismaxes[ranker->live[at]].suffices ? 0 : ranker->parts[ranker->live[at]];
    return sum;
}

static float scaled(float sum, const float *factors, size_t count) {
    for (size_t number = 0; number < count; number++)
        sum *= factors[number];
    return sum;
}

Status score_document(Ranker *ranker, uint32_t document, float needed, float *score) {
    const Query *query = ranker->query;
    float *proximity = ranker->parts + query->dismax_count, *factors = proximity + query->pair_count + 1;
    TRY(spend(&ranker->budget, 1 + ranker->live_count + query->pair_count + query->window_count));
    float sum = sum_of_dismaxes(ranker, document);
    TRY(find_factors(ranker, document, factors));
    if (query->window_count) {
        *score = -1;
        if (scaled(sum + proximity_bound(ranker, document), factors, ranker->factor_count) * ROUNDING < needed)
            return OK;
        TRY(score_proximity(ranker, document, proximity));
        for (size_t number = 0; number <= query->pair_count; number++)
            sum += proximity[number];
    }
    *score = scaled(sum, factors, ranker->factor_count);
    return OK;
}

Status score_hits(Ranker *ranker, const int64_t *documents, size_t count, double seconds, float *parts) {
    TRY(begin_with_documents(ranker, documents, count, seconds));
    size_t width = part_count(ranker);
    for (size_t at = 0; at < count; at++) {
        TRY(score_document(ranker, (uint32_t)documents[at], 0, ranker->parts + width - 1));
        memcpy(parts + at * width, ranker->parts, width * sizeof *parts);
    }
    return OK;
}

Status field_amounts(const Ranker *ranker, size_t term, size_t document, float *amounts) {
    REQUIRE(term < ranker->query->term_count && document < ranker->norms->documents, BAD_ARGUMENT);
    const ScoredTerm *own = ranker->terms[term];
    uint32_t counts[FIELD_COUNT] = {0}, index = index_of(own, document);
    if (index != ABSENT) {
        REQUIRE(own->starts, BAD_ARGUMENT);
        for (Positions all = positions_at(own, index); all.at < all.end; all.at++) {
            uint32_t field = *all.at >> WORD_BITS;
            counts[field == BODY && (*all.at & WORD_MASK) < OPENING_WORDS ? OPENING : field]++;
        }
    }
    for (uint32_t field = 0; field < FIELD_COUNT; field++)
        amounts[field] = counts[field] ? amount_of(ranker->norms, (uint32_t)document, field, counts[field]) : 0;
    return OK;
}

static float weight_in_own_text(const Ranker *ranker, QueryRange matchers, size_t document) {
    float best = 0;
    for (size_t at = 0; at < matchers.count; at++) {
        QueryMatcher matcher = ranker->query->matchers[matchers.first + at];
        if (matcher.weight > best && fields_in(phrase_term(ranker, matcher.phrase), document) & ~(1U << LINK_TEXT))
            best = matcher.weight;
    }
    return best;
}

Status weigh_matches(Ranker *ranker, const int64_t *documents, size_t count, double seconds, float *weights) {
    TRY(begin_with_documents(ranker, documents, count, seconds));
    memset(weights, 0, count * sizeof *weights);
    for (size_t number = 0; number < ranker->live_count; number++) {
        QueryRange matchers = ranker->query->dismaxes[ranker->live[number]].matchers;
        for (size_t at = 0; at < count; at++)
            weights[at] += weight_in_own_text(ranker, matchers, (size_t)documents[at]);
        TRY(spend(&ranker->budget, count * matchers.count));
    }
    return OK;
}

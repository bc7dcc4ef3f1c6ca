// Which documents are hits. Every one is found, so that counts are exact, but none is scored here.
#include "search/memory.h"
#include "search/ranker.h"

static void add_matching(const ScoredTerm *term, bool title_only, uint64_t *set) {
    if (term && !title_only)
        add_documents(term, set);
    for (size_t index = 0; term && title_only && index < term->count; index++)
        set[term->documents[index] / 64] |= (uint64_t)(term->fields[index] >> TITLE & 1) << term->documents[index] % 64;
}

// Keep the documents that match any of the matchers or, if they are not wanted, none.
static Status narrow(Ranker *ranker, QueryRange matchers, bool wanted, uint64_t *set, const uint64_t *hits) {
    memset(ranker->set, 0, ranker->words * sizeof *ranker->set);
    for (size_t at = 0; at < matchers.count; at++) {
        const QueryMatcher *matcher = ranker->query->matchers + matchers.first + at;
        TRY(need_phrase(ranker, matcher->phrase, hits));
        const ScoredTerm *term = phrase_term(ranker, matcher->phrase);
        add_matching(term, matcher->title_only, ranker->set);
        // What is excluded goes at once, so that no later phrase is looked for in it.
        if (!wanted)
            intersect_documents(set, ranker->set, ranker->norms->documents, false, set);
        TRY(spend(&ranker->budget, ranker->words + (term ? term->count : 0)));
    }
    if (wanted)
        intersect_documents(set, ranker->set, ranker->norms->documents, true, set);
    return OK;
}

static Status find_required(Ranker *ranker, uint64_t *hits) {
    uint32_t size = ranker->norms->documents;
    memset(hits, 0xFF, ranker->words * sizeof *hits);
    if (size % 64)
        hits[size / 64] = bit_of(size) - 1;
    for (size_t group = 0; group < ranker->query->required_count && count_documents(hits, size); group++)
        TRY(narrow(ranker, ranker->query->groups[group], true, hits, hits));
    return OK;
}

static Status find_sufficient(Ranker *ranker, uint64_t *hits) {
    memset(hits, 0, ranker->words * sizeof *hits);
    for (size_t number = 0; number < ranker->query->dismax_count; number++) {
        Scorer *scorer = ranker->scorers + number;
        if (ranker->query->dismaxes[number].suffices) {
            TRY(dismax_scorer(ranker, ranker->query->dismaxes + number, NULL, scorer));
            add_matching(scorer->term, false, hits);
        }
    }
    return OK;
}

static Status find_leading(Ranker *ranker, const uint64_t *hits) {
    ALLOCATE(ranker->leading, ranker->words);
    memcpy(ranker->leading, hits, ranker->words * sizeof *hits);
    for (size_t group = ranker->query->required_count; group < ranker->query->group_count; group++)
        TRY(narrow(ranker, ranker->query->groups[group], true, ranker->leading, hits));
    return OK;
}

static Status prepare_scoring(Ranker *ranker, const uint64_t *hits) {
    const Query *query = ranker->query;
    for (uint32_t number = 0; number < query->dismax_count; number++) {
        if (!ranker->scorers[number].term)
            TRY(dismax_scorer(ranker, query->dismaxes + number, hits, ranker->scorers + number));
        if (ranker->scorers[number].term)
            ranker->live[ranker->live_count++] = number;
    }
    return query->group_count > query->required_count ? find_leading(ranker, hits) : OK;
}

Status find_hits(Ranker *ranker, double seconds, uint64_t *hits) {
    const Query *query = ranker->query;
    REQUIRE(!ranker->has_begun, BAD_ARGUMENT);
    ranker->has_begun = true;
    ranker->budget = (Budget){.seconds = seconds};
    TRY(query->match_all || query->required_count ? find_required(ranker, hits) : find_sufficient(ranker, hits));
    if (query->excluded.count && count_documents(hits, ranker->norms->documents))
        TRY(narrow(ranker, query->excluded, false, hits, hits));
    if (count_documents(hits, ranker->norms->documents))
        TRY(prepare_scoring(ranker, hits));
    ranker->has_hits = true;
    return OK;
}

// With a typed share of 1, only the typed word matches.
static Status add_typed(const Ranker *ranker, QueryMatcher matcher, const ScoredTerm *term, uint64_t *set) {
    Scorer scorer;
    matcher.weight = 1;
    Status status = matcher_scorer(ranker, &matcher, term, &scorer);
    if (!scorer.owed)
        add_matching(term, matcher.title_only, set);
    for (size_t index = 0; status == OK && scorer.owed && index < term->count; index++)
        if (score_at(&scorer, index) > 0 && (!matcher.title_only || term->fields[index] >> TITLE & 1))
            set[term->documents[index] / 64] |= bit_of(term->documents[index]);
    free_scorer(&scorer);
    return status;
}

Status find_matching(Ranker *ranker, size_t matcher, double seconds, uint64_t *set) {
    REQUIRE(matcher < ranker->query->matcher_count, BAD_ARGUMENT);
    ranker->budget = (Budget){.seconds = seconds};
    QueryMatcher wanted = ranker->query->matchers[matcher];
    wanted.typed_share = wanted.typed_share == 1 ? 1 : 0;
    QueryRange words = ranker->query->phrases[wanted.phrase];
    if (words.count == 1)
        return add_typed(ranker, wanted, phrase_term(ranker, wanted.phrase), set);
    ScoredTerm *phrase = NULL;
    Status status = find_phrase(ranker, words, NULL, &phrase);
    if (status == OK)
        add_matching(phrase, wanted.title_only, set);
    free_term(phrase);
    return status;
}

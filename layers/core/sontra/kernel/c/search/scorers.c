// What a matcher scores, and what the best of a dismax's matchers does.
#include "search/memory.h"
#include "search/ranker.h"

Status need_phrase(Ranker *ranker, size_t phrase, const uint64_t *among) {
    QueryRange words = ranker->query->phrases[phrase];
    return words.count == 1 || ranker->phrases[phrase] ? OK
                                                       : find_phrase(ranker, words, among, ranker->phrases + phrase);
}

// All of a stem's score is owed to other words, but for what the typed one scores by itself.
static Status owe_all_but(const ScoredTerm *typed, Scorer *scorer) {
    const ScoredTerm *stem = scorer->term;
    ALLOCATE(scorer->own_owed, stem->count);
    scorer->owed = memcpy(scorer->own_owed, stem->scores, stem->count * sizeof *stem->scores);
    for (size_t own = 0; typed && own < typed->count; own++) {
        uint32_t index = index_of(stem, typed->documents[own]);
        REQUIRE(index != ABSENT, MALFORMED);
        scorer->own_owed[index] -= typed->scores[own];
    }
    return OK;
}

Status matcher_scorer(const Ranker *ranker, const QueryMatcher *matcher, const ScoredTerm *term, Scorer *into) {
    *into = (Scorer){.term = term && term->count ? term : NULL, .weight = matcher->weight};
    bool is_word = ranker->query->phrases[matcher->phrase].count == 1;
    if (!into->term || matcher->typed_share == 0 || !is_word || !ranker->has_suffixes)
        return OK;
    into->typed_share = matcher->typed_share;
    into->owed = term->owed;
    return matcher->suffixed < 0 ? OK : owe_all_but(ranker->terms[matcher->suffixed], into);
}

static Status raise_maxima(Ranker *ranker, const QueryMatcher *matcher) {
    Scorer one;
    Status status = matcher_scorer(ranker, matcher, phrase_term(ranker, matcher->phrase), &one);
    size_t count = status == OK && one.term ? one.term->count : 0;
    for (size_t index = 0; index < count; index++) {
        uint32_t document = one.term->documents[index];
        float score = score_at(&one, index), most = ranker->maxima[document];
        ranker->maxima[document] = score > most ? score : most;
    }
    if (count)
        add_documents(one.term, ranker->set);
    free_scorer(&one);
    return status == OK ? spend(&ranker->budget, count) : status;
}

static Status best_of(Ranker *ranker, QueryRange matchers, Scorer *into) {
    uint32_t size = ranker->norms->documents;
    if (!ranker->maxima)
        ALLOCATE_ZEROS(ranker->maxima, size);
    memset(ranker->set, 0, ranker->words * sizeof *ranker->set);
    for (size_t at = 0; at < matchers.count; at++)
        TRY(raise_maxima(ranker, ranker->query->matchers + matchers.first + at));
    TRY(new_term(size, count_documents(ranker->set, size), false, &into->own_term));
    ScoredTerm *best = into->own_term;
    FOR_EACH_DOCUMENT(document, ranker->set, ranker->words) {
        best->documents[best->count] = (uint32_t)document;
        best->scores[best->count++] = ranker->maxima[document];
        ranker->maxima[document] = 0;
    }
    into->term = best;
    into->weight = 1;
    TRY(spend(&ranker->budget, ranker->words));
    return finish_term(best);
}

Status dismax_scorer(Ranker *ranker, const QueryDisMax *dismax, const uint64_t *among, Scorer *into) {
    const QueryMatcher *only = NULL;
    size_t present = 0;
    for (size_t at = 0; at < dismax->matchers.count; at++) {
        const QueryMatcher *matcher = ranker->query->matchers + dismax->matchers.first + at;
        TRY(need_phrase(ranker, matcher->phrase, among));
        const ScoredTerm *term = phrase_term(ranker, matcher->phrase);
        if (term && term->count) {
            only = matcher;
            present++;
        }
    }
    if (present > 1)
        return best_of(ranker, dismax->matchers, into);
    return only ? matcher_scorer(ranker, only, phrase_term(ranker, only->phrase), into) : OK;
}

void free_scorer(Scorer *scorer) {
    free_term(scorer->own_term);
    free(scorer->own_owed);
}

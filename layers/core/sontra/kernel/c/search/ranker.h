// What the steps of a search in one segment share.
//
// A score is (the sum over the dismaxes + proximity) times its factors. All of it is float and in the query's order, so
// a document's score does not depend on its neighbours.
#pragma once

#include "api/ranker.h"
#include "search/budget.h"
#include "search/scored_terms.h"

// What a matcher or a dismax scores in each of a term's documents. The term is NULL if there are none.
typedef struct {
    const ScoredTerm *term;
    const float *owed; // to other words than the typed one, or NULL
    float weight, typed_share;
    uint32_t passed; // of the term's documents, by the last one that was scored
    // What was made for it alone.
    ScoredTerm *own_term;
    float *own_owed;
} Scorer;

struct Ranker {
    const Query *query;
    const Norms *norms;
    const ScoredTerm *const *terms;
    const Factor *factors;
    size_t factor_count, words; // in a set
    bool has_suffixes;
    bool has_begun, has_hits; // whether `find_hits` was called, and whether it succeeded
    Budget budget;
    ScoredTerm **phrases; // each is found when first needed, among the documents that may then still be hits
    Scorer *scorers;      // for each dismax
    uint32_t *live;       // the dismaxes that match any document
    size_t phrase_count, scorer_count, live_count;
    uint64_t *leading; // the hits that match the leading groups
    // Room to work in.
    float *parts;       // of the last score, as `score_hits` gives them
    uint32_t *indexes;  // of the document being scored, in each term that proximity needs
    Positions *cursors; // for each word of a phrase
    uint64_t *set;
    float *maxima; // for each document; all 0 between uses
};

enum { MOST_OCCURRENCES = 64 };

INLINE float score_at(const Scorer *scorer, size_t index) {
    float score = scorer->term->scores[index];
    return (scorer->owed ? score - scorer->owed[index] * scorer->typed_share : score) * scorer->weight;
}

INLINE size_t part_count(const Ranker *ranker) {
    return ranker->query->dismax_count + ranker->query->pair_count + 1 + ranker->factor_count + 1;
}

// The documents of a phrase, or NULL. One of several words must have been found.
INLINE const ScoredTerm *phrase_term(const Ranker *ranker, size_t phrase) {
    QueryRange words = ranker->query->phrases[phrase];
    return words.count == 1 ? ranker->terms[ranker->query->words[words.first]] : ranker->phrases[phrase];
}

// ranker.c: checks of a call that follows `find_hits`, and the start of its budget.
CHECKED Status begin_with_documents(Ranker *ranker, const int64_t *documents, size_t count, double seconds);
CHECKED Status begin_with_set(Ranker *ranker, const uint64_t *hits, double seconds);

typedef struct {
    int64_t *positions;
    size_t count, room;
} BodyPositions;

enum { POSITION_BITS = 32 };

INLINE int64_t body_start(int64_t document) { return (document << FIELD_BITS | BODY) << POSITION_BITS; }

// phrases.c. Up to `most` of the places where a phrase begins in a document's body.
CHECKED Status add_body_positions(Ranker *ranker, QueryRange words, int64_t document, size_t most,
                                  BodyPositions *found);
// `among` is a set, or NULL for all documents.
CHECKED Status find_phrase(Ranker *ranker, QueryRange words, const uint64_t *among, ScoredTerm **found);

// scorers.c
CHECKED Status need_phrase(Ranker *ranker, size_t phrase, const uint64_t *among);
CHECKED Status matcher_scorer(const Ranker *ranker, const QueryMatcher *matcher, const ScoredTerm *term, Scorer *into);
CHECKED Status dismax_scorer(Ranker *ranker, const QueryDisMax *dismax, const uint64_t *among, Scorer *into);
void free_scorer(Scorer *scorer);

// proximity.c. The bound comes first: it finds the document in each term.
float proximity_bound(Ranker *ranker, uint32_t document);
// Each pair's score, then the best passage's.
CHECKED Status score_proximity(Ranker *ranker, uint32_t document, float *parts);

// factors.c. `find_factors` needs the parts of the dismaxes.
CHECKED Status bound_factors(const Ranker *ranker, uint32_t document, float covered, float *product);
CHECKED Status find_factors(const Ranker *ranker, uint32_t document, float *factors);

// scores.c. The score is negative if the document plainly falls short of `needed`.
CHECKED Status score_document(Ranker *ranker, uint32_t document, float needed, float *score);

// Bounds are summed in another order than scores, so they are raised by more than that can change.
static const float ROUNDING = 1.001F;

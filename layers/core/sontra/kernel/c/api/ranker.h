// One query in one segment. search/messages.py describes the parts of a query, which here refer to each other by
// number.
#pragma once

#include "scored_terms.h"

// Consecutive entries of another array.
typedef struct {
    uint32_t first, count;
} QueryRange;

typedef struct {
    uint32_t phrase;
    float weight, typed_share;
    int32_t suffixed; // the term of the typed word, or -1 if that has no suffix
    bool title_only;
} QueryMatcher;

typedef struct {
    QueryRange matchers;
    float share, coverage;
    bool suffices;
    bool is_whole; // its first term stands for a whole title, heading or link text
} QueryDisMax;

typedef struct {
    uint32_t rarer, other;
    int32_t offset;
    float weight;
} QueryPair;

typedef struct {
    uint32_t term;
    float weight;
} QueryWord;

typedef struct {
    uint32_t phrase;
    double weight;
} QueryMark;

typedef struct {
    float near;
    uint32_t near_words, window_words, occurrences;
} QueryProximity;

typedef struct {
    const uint32_t *words;     // terms
    const QueryRange *phrases; // of words; a lone term is a phrase of one
    const QueryMatcher *matchers;
    const QueryDisMax *dismaxes;
    const QueryRange *groups; // of matchers: first the required groups, then the leading
    const QueryPair *pairs;
    const QueryWord *window;
    size_t word_count, phrase_count, matcher_count, dismax_count, group_count, pair_count, window_count;
    size_t term_count, required_count;
    QueryRange excluded; // of matchers
    QueryProximity proximity;
    bool match_all;
} Query;

typedef enum {
    FACTOR_BY_CODE,     // the table's entry for the document's code
    FACTOR_BY_DOCUMENT, // the table's entry for the document
    FACTOR_LISTING,     // unless the code is 0: table[0] + table[1] * (how much of the query is its name) squared
    FACTOR_LEADING,     // table[0] where the leading groups match, unless the listing factor is under table[1]
    FACTOR_COVERAGE,    // table[0] + the coverage of each dismax that matches
} FactorKind;

typedef struct {
    FactorKind kind;
    Codes codes;
    const float *table;
    size_t table_size;
    float most;
} Factor;

typedef struct {
    float score;
    uint32_t document;
} RankedHit;

// It borrows all that it is opened with. Only one thread may use it.
typedef struct Ranker Ranker;

// A term that the segment lacks is NULL. Without `has_suffixes`, the segment cannot tell the words of a stem apart.
EXPORT Status open_ranker(const Query *query, const Norms *norms, const ScoredTerm *const *terms, bool has_suffixes,
                          const Factor *factors, size_t factor_count, Ranker **ranker);
EXPORT void close_ranker(Ranker *ranker);

// Below, a set is of the segment's documents, and `seconds` is the thread's processor time that the call may take.

// Add the documents that one matcher matches to the set.
EXPORT Status find_matching(Ranker *ranker, size_t matcher, double seconds, uint64_t *set);
// Fill the set with the hits. It is called once, and the functions after it are given only documents of that set.
EXPORT Status find_hits(Ranker *ranker, double seconds, uint64_t *hits);
// Up to `depth` hits, best first, and of equal ones the lower number. Any under the threshold may be left out.
EXPORT Status rank_hits(Ranker *ranker, const uint64_t *hits, float threshold, double seconds, RankedHit *best,
                        size_t depth, size_t *count);
// For each document, a row of its score's parts: each dismax, each pair, the best passage, each factor, and the score.
EXPORT Status score_hits(Ranker *ranker, const int64_t *documents, size_t count, double seconds, float *parts);
// Whether the listing factor of every hit is under `least`.
EXPORT Status only_listings(Ranker *ranker, const uint64_t *hits, float least, double seconds, bool *all);
// For each document, the weight of the dismaxes that it matches without link text.
EXPORT Status weigh_matches(Ranker *ranker, const int64_t *documents, size_t count, double seconds, float *weights);
// What each of FIELD_COUNT fields adds to a term's frequency in a document.
EXPORT Status field_amounts(const Ranker *ranker, size_t term, size_t document, float *amounts);
// For each document, the position of its body's best passage, as (document << 4 | field) << 32 | word. The marks are
// what `choose_passages` takes the positions of.
EXPORT Status best_passages(Ranker *ranker, const QueryMark *marks, size_t mark_count, const int64_t *documents,
                            size_t count, double seconds, int64_t *positions);

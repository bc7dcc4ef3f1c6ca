// Words that follow each other. The rarest leads, and the others are looked for beside each of its positions.
#include "search/memory.h"
#include "search/ranker.h"
#include "vectors.h"

typedef struct {
    const ScoredTerm *const *terms;
    const uint32_t *words;
    Positions *cursors;
    size_t count, lead;
} Phrase;

// Says whether the segment has all of its words.
static bool open_phrase(const Ranker *ranker, QueryRange words, Phrase *phrase) {
    *phrase = (Phrase){ranker->terms, ranker->query->words + words.first, ranker->cursors, words.count, 0};
    for (size_t at = 0; at < words.count; at++) {
        const ScoredTerm *term = phrase->terms[phrase->words[at]];
        if (!term)
            return false;
        if (term->count < phrase->terms[phrase->words[phrase->lead]]->count)
            phrase->lead = at;
    }
    return true;
}

INLINE const ScoredTerm *lead_of(const Phrase *phrase) { return phrase->terms[phrase->words[phrase->lead]]; }

// Where a phrase could begin, modulo 32, from the signature of its word at this place.
INLINE uint32_t starts_of(uint32_t signature, size_t at) { return signature >> at % 32 | signature << (32 - at) % 32; }

// Whether the document has all the words, and their signatures leave a place for the phrase. No position is read.
INLINE bool may_hold(const Phrase *phrase, size_t document) {
    uint32_t starts = UINT32_MAX;
    for (size_t at = 0; at < phrase->count && starts; at++) {
        const ScoredTerm *term = phrase->terms[phrase->words[at]];
        uint32_t index = index_of(term, document);
        if (index == ABSENT)
            return false;
        starts &= starts_of(term->signatures[index], at);
    }
    return starts;
}

// Set the cursors in a document that has all the words.
INLINE void enter(const Phrase *phrase, size_t document) {
    for (size_t at = 0; at < phrase->count; at++) {
        const ScoredTerm *term = phrase->terms[phrase->words[at]];
        phrase->cursors[at] = positions_at(term, rank_of(term, document));
    }
}

// Whether the phrase stands around this position of its lead. Positions are asked for in ascending order.
INLINE bool stands_at(const Phrase *phrase, uint32_t position) {
    int64_t start = (int64_t)position - (int64_t)phrase->lead;
    for (size_t at = 0; at < phrase->count; at++) {
        Positions *cursor = phrase->cursors + at;
        if (at != phrase->lead && !(advance(cursor, start + (int64_t)at) && *cursor->at == start + (int64_t)at))
            return false;
    }
    return true;
}

INLINE Status score_in(Ranker *ranker, const Phrase *phrase, uint32_t document, ScoredTerm *found) {
    enter(phrase, document);
    float frequency = 0;
    uint32_t fields = 0;
    for (Positions own = phrase->cursors[phrase->lead]; own.at < own.end; own.at++) {
        TRY(spend(&ranker->budget, phrase->count));
        if (stands_at(phrase, *own.at)) {
            frequency += amount_of(ranker->norms, document, *own.at >> WORD_BITS, 1);
            fields |= 1U << (*own.at >> WORD_BITS);
        }
    }
    if (fields) {
        found->documents[found->count] = document;
        found->scores[found->count] = score_of(ranker->norms, document, frequency);
        found->fields[found->count++] = (uint16_t)fields;
    }
    return OK;
}

// `may_hold` for those of 64 documents that have all the words, with no branch on what it finds in each.
INLINE uint64_t those_that_may_hold(const Phrase *phrase, size_t count, size_t word, uint64_t bits) {
    uint64_t kept = 0;
    for (; bits; bits &= bits - 1) {
        uint64_t own = bits & -bits;
        uint32_t starts = UINT32_MAX;
        for (size_t at = 0; at < count && (at < 3 || starts); at++) {
            const ScoredTerm *term = phrase->terms[phrase->words[at]];
            starts &= starts_of(term->signatures[term->ranks[word] + bit_count(term->set[word] & (own - 1))], at);
        }
        kept |= own & -(uint64_t)(starts != 0);
    }
    return kept;
}

// If the rarest word is common, all are, and their sets give the documents that have them all.
INLINE Status scan_sets(Ranker *ranker, const Phrase *phrase, const uint64_t *among, ScoredTerm *found) {
    for (size_t word = 0; word < ranker->words; word++) {
        uint64_t bits = among ? among[word] : UINT64_MAX;
        for (size_t at = 0; at < phrase->count && bits; at++)
            bits &= phrase->terms[phrase->words[at]]->set[word];
        TRY(spend(&ranker->budget, phrase->count * (1 + bit_count(bits))));
        bits = phrase->count == 2 ? those_that_may_hold(phrase, 2, word, bits)
                                  : those_that_may_hold(phrase, phrase->count, word, bits);
        for (; bits; bits &= bits - 1)
            TRY(score_in(ranker, phrase, (uint32_t)(word * 64 + lowest_bit(bits)), found));
    }
    return OK;
}

INLINE Status scan(Ranker *ranker, Phrase phrase, const uint64_t *among, ScoredTerm *found) {
    const ScoredTerm *lead = lead_of(&phrase);
    if (lead->set)
        return scan_sets(ranker, &phrase, among, found);
    for (size_t index = 0; index < lead->count; index++) {
        TRY(spend(&ranker->budget, phrase.count));
        if ((!among || set_has(among, lead->documents[index])) && may_hold(&phrase, lead->documents[index]))
            TRY(score_in(ranker, &phrase, lead->documents[index], found));
    }
    return OK;
}

VECTOR_PATH static Status scan_with_vectors(Ranker *ranker, Phrase phrase, const uint64_t *among, ScoredTerm *found) {
    return scan(ranker, phrase, among, found);
}

Status find_phrase(Ranker *ranker, QueryRange words, const uint64_t *among, ScoredTerm **found) {
    Phrase phrase;
    uint32_t count = open_phrase(ranker, words, &phrase) ? lead_of(&phrase)->count : 0;
    TRY(new_term(ranker->norms->documents, count, false, found));
    if (count)
        TRY(vectors_chosen ? scan_with_vectors(ranker, phrase, among, *found) : scan(ranker, phrase, among, *found));
    return finish_term(*found);
}

Status add_body_positions(Ranker *ranker, QueryRange words, int64_t document, size_t most, BodyPositions *found) {
    Phrase phrase;
    if (!open_phrase(ranker, words, &phrase))
        return OK;
    REQUIRE(lead_of(&phrase)->starts, BAD_ARGUMENT);
    if (!may_hold(&phrase, (size_t)document))
        return OK;
    enter(&phrase, (size_t)document);
    Positions own = phrase.cursors[phrase.lead];
    advance(&own, BODY << WORD_BITS);
    most = (size_t)(own.end - own.at) < most ? (size_t)(own.end - own.at) : most;
    if (found->count + most > found->room) {
        int64_t *larger = realloc(found->positions, 2 * (found->count + most) * sizeof *larger);
        REQUIRE(larger, NO_MEMORY);
        *found = (BodyPositions){larger, found->count, 2 * (found->count + most)};
    }
    for (; most && own.at < own.end && *own.at >> WORD_BITS == BODY; own.at++) {
        TRY(spend(&ranker->budget, phrase.count));
        if (stands_at(&phrase, *own.at)) {
            found->positions[found->count++] = body_start(document) + (*own.at & WORD_MASK) - (int64_t)phrase.lead;
            most--;
        }
    }
    return OK;
}

#include "search/scored_terms.h"

#include "search/memory.h"
#include "vectors.h"

// A term in one of so many documents is common.
enum { COMMON = 64 };

Status new_term(uint32_t size, size_t count, bool positional, ScoredTerm **made) {
    size_t room = count + 1, wide_arrays = positional ? 4 : 2;
    ASSIGN_ALLOCATED(*made, malloc(sizeof **made + room * (wide_arrays * sizeof(uint32_t) + sizeof(uint16_t))));
    uint32_t *arrays = (uint32_t *)(*made + 1);
    **made = (ScoredTerm){.size = size,
                          .documents = arrays,
                          .scores = (void *)(arrays + room),
                          .starts = positional ? arrays + 2 * room : NULL,
                          .signatures = positional ? arrays + 3 * room : NULL,
                          .fields = (void *)(arrays + wide_arrays * room)};
    return OK;
}

INLINE Status add_set(ScoredTerm *term) {
    size_t words = words_for(term->size);
    ALLOCATE_ZEROS(term->set, words);
    ALLOCATE(term->ranks, words);
    uint64_t *restrict set = term->set, bits = 0;
    const uint32_t *documents = term->documents;
    for (size_t index = 0, last = 0, count = term->count; index < count; index++) {
        size_t document = documents[index], word = document / 64;
        set[word] = bits = (bits & -(uint64_t)(word == last)) | bit_of(document);
        last = word;
    }
    for (size_t word = 0, rank = 0; word <= words; rank += bit_count(set[word++]))
        term->ranks[word] = (uint32_t)rank;
    return OK;
}

INLINE Status finish(ScoredTerm *term) {
    // No score is negative, so their bits are in the same order as they are, and compare in vectors.
    int32_t most = 0, least = INT32_MAX;
    for (size_t index = 0; index < term->count; index++) {
        int32_t bits;
        memcpy(&bits, term->scores + index, sizeof bits);
        most = bits > most ? bits : most;
        least = bits < least ? bits : least;
    }
    memcpy(&term->best, &most, sizeof most);
    term->has_zeros = least <= 0;
    return term->count > term->size / COMMON ? add_set(term) : OK;
}

VECTOR_PATH static Status finish_with_vectors(ScoredTerm *term) { return finish(term); }

Status finish_term(ScoredTerm *term) { return vectors_chosen ? finish_with_vectors(term) : finish(term); }

void add_documents(const ScoredTerm *term, uint64_t *restrict set) {
    if (term->set && !term->has_zeros) {
        for (size_t word = 0, words = words_for(term->size); word < words; word++)
            set[word] |= term->set[word];
        return;
    }
    for (size_t index = 0; index < term->count; index++)
        set[term->documents[index] / 64] |= (uint64_t)(term->scores[index] > 0) << term->documents[index] % 64;
}

void free_term(ScoredTerm *term) {
    if (!term)
        return;
    void *arrays[] = {term->owed, term->positions, term->set, term->ranks};
    for (size_t number = 0; number < sizeof arrays / sizeof *arrays; number++)
        free(arrays[number]);
    free(term);
}

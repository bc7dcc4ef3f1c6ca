#include "search/document_sets.h"

#include "vectors.h"

enum { WORDS_AT_ONCE = 32, UNASKED = 4 };

INLINE size_t count_bits(const uint64_t *set, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += bit_count(set[word]);
    return count;
}

VECTOR_PATH static size_t count_with_vectors(const uint64_t *set, size_t words) { return count_bits(set, words); }

size_t count_documents(const uint64_t *set, size_t size) {
    return vectors_chosen ? count_with_vectors(set, words_for(size)) : count_bits(set, words_for(size));
}

size_t intersect_documents(const uint64_t *set, const uint64_t *other, size_t size, bool inside, uint64_t *kept) {
    uint64_t flip = inside ? 0 : UINT64_MAX;
    for (size_t word = 0, words = words_for(size); word < words; word++)
        kept[word] = set[word] & (other[word] ^ flip);
    return count_documents(kept, size);
}

Status list_documents(const uint64_t *set, size_t size, int64_t *documents, size_t count) {
    REQUIRE(count == count_documents(set, size), BAD_ARGUMENT);
    FOR_EACH_DOCUMENT(document, set, words_for(size)) { *documents++ = (int64_t)document; }
    return OK;
}

Status mark_documents(uint64_t *set, size_t size, const int64_t *documents, size_t count, bool present) {
    for (size_t at = 0; at < count; at++) {
        uint64_t document = (uint64_t)documents[at];
        REQUIRE(document < size, BAD_ARGUMENT);
        set[document / 64] = (set[document / 64] & ~bit_of(document)) | (present ? bit_of(document) : 0);
    }
    return OK;
}

INLINE Status filter(const uint64_t *set, Codes codes, size_t width, Bytes table, uint64_t *kept) {
    codes.width = width;
    for (size_t word = 0; word < words_for(codes.count); word++) {
        uint64_t passing = 0;
        for (uint64_t bits = set[word]; bits; bits &= bits - 1) {
            uint32_t code = code_at(codes, word * 64 + lowest_bit(bits));
            REQUIRE(code < table.size, OUT_OF_BOUNDS);
            passing |= (uint64_t)(table.data[code] != 0) << lowest_bit(bits);
        }
        kept[word] = passing;
    }
    return OK;
}

Status filter_documents(const uint64_t *set, const Codes *codes, const uint8_t *table, size_t table_size,
                        uint64_t *kept) {
    REQUIRE(is_code_width(codes->width) && set_fits(set, codes->count), BAD_ARGUMENT);
    Bytes entries = {table, table_size};
    return codes->width == 1 ? filter(set, *codes, 1, entries, kept) : filter(set, *codes, codes->width, entries, kept);
}

// A word's first few documents are written whether it has them or not, since how many it has cannot be predicted.
INLINE size_t list_some(const uint64_t *set, size_t words, uint32_t *documents) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++) {
        uint64_t bits = set[word];
        uint32_t *next = documents + count;
        count += bit_count(bits);
        do {
            for (size_t at = 0; at < UNASKED; at++, bits &= bits - 1)
                *next++ = (uint32_t)(word * 64 + lowest_bit(bits | (uint64_t)1 << 63));
        } while (bits);
    }
    return count;
}

INLINE Status tally(const uint64_t *set, Codes codes, const Codes *numbers, int64_t *restrict counts, size_t count) {
    Codes table = numbers ? (Codes){numbers->data, numbers->count, 4} : (Codes){0};
    uint32_t documents[WORDS_AT_ONCE * 64 + UNASKED];
    for (size_t first = 0, words = words_for(codes.count); first < words; first += WORDS_AT_ONCE) {
        size_t found = list_some(set + first, words - first < WORDS_AT_ONCE ? words - first : WORDS_AT_ONCE, documents);
        for (size_t at = 0; at < found; at++) {
            // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): one was written for each bit
            uint32_t code = code_at(codes, first * 64 + documents[at]);
            if (numbers) {
                REQUIRE(code < table.count, OUT_OF_BOUNDS);
                code = code_at(table, code);
            }
            REQUIRE(code < count, OUT_OF_BOUNDS);
            counts[code]++;
        }
    }
    return OK;
}

VECTOR_PATH static Status tally_with_vectors(const uint64_t *set, Codes codes, const Codes *numbers, int64_t *counts,
                                             size_t count) {
    return codes.width == 1 ? tally(set, (Codes){codes.data, codes.count, 1}, numbers, counts, count)
                            : tally(set, codes, numbers, counts, count);
}

Status count_codes(const uint64_t *set, const Codes *codes, const Codes *numbers, int64_t *counts, size_t count) {
    REQUIRE(is_code_width(codes->width) && set_fits(set, codes->count), BAD_ARGUMENT);
    REQUIRE(!numbers || numbers->width == 4, BAD_ARGUMENT);
    return vectors_chosen ? tally_with_vectors(set, *codes, numbers, counts, count)
                          : tally(set, *codes, numbers, counts, count);
}

#include "api/nearest.h"

#include "search/document_sets.h"
#include "vectors.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { SCALE_SIZE = 4, ROW_TAIL = 8, STRIDE = 32, READ_AHEAD = 2048, CACHE_LINE = 64 };

typedef struct {
    const QueryVector *query;
    const uint32_t *owners;
    const uint64_t *allowed;
    size_t documents;
    float *similarities;
    uint32_t *words;
} Comparison;

INLINE int32_t scalar_product(const int16_t *query, const int8_t *row, size_t count) {
    int32_t sum = 0;
    for (size_t at = 0; at < count; at++)
        sum += query[at] * row[at];
    return sum;
}

#ifdef __x86_64__
VECTOR_PATH INLINE __m256i sixteen_products(const int16_t *query, const int8_t *row) {
    __m256i widened = _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)row));
    return _mm256_madd_epi16(widened, _mm256_loadu_si256((const void *)query));
}

VECTOR_PATH static int32_t vector_product(const int16_t *query, const int8_t *row, size_t count) {
    __m256i sums = _mm256_setzero_si256();
    size_t at = 0;
    for (; count - at >= STRIDE; at += STRIDE) {
        __m256i low = sixteen_products(query + at, row + at), high = sixteen_products(query + at + 16, row + at + 16);
        sums = _mm256_add_epi32(sums, _mm256_add_epi32(low, high));
    }
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    __m128i two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return _mm_cvtsi128_si32(two) + _mm_extract_epi32(two, 1) + scalar_product(query + at, row + at, count - at);
}
#elif defined(__aarch64__)
INLINE int32x4_t add_sixteen_products(int32x4_t sums, const int16_t *query, const int8_t *row) {
    int8x16_t bytes = vld1q_s8(row);
    int16x8_t low = vmovl_s8(vget_low_s8(bytes)), high = vmovl_high_s8(bytes);
    int16x8_t first = vld1q_s16(query), second = vld1q_s16(query + 8);
    int32x4_t one = vmlal_high_s16(vmull_s16(vget_low_s16(low), vget_low_s16(first)), low, first);
    int32x4_t other = vmlal_high_s16(vmull_s16(vget_low_s16(high), vget_low_s16(second)), high, second);
    return vaddq_s32(sums, vaddq_s32(one, other));
}

static int32_t vector_product(const int16_t *query, const int8_t *row, size_t count) {
    int32x4_t sums = vdupq_n_s32(0);
    size_t at = 0;
    for (; count - at >= STRIDE; at += STRIDE)
        sums = add_sixteen_products(add_sixteen_products(sums, query + at, row + at), query + at + 16, row + at + 16);
    return vaddvq_s32(sums) + scalar_product(query + at, row + at, count - at);
}
#else
#define vector_product scalar_product
#endif

static Status compare_block(const Comparison *work, RowBlock block, size_t row_count) {
    size_t dimensions = work->query->dimensions, width = dimensions + ROW_TAIL, count = block.size / width;
    REQUIRE(block.size % width == 0, MALFORMED);
    REQUIRE(within(block.first, count, row_count), OUT_OF_BOUNDS);
    bool is_vector = vectors_chosen;
    for (size_t number = 0; number < count; number++) {
        uint32_t document = work->owners[block.first + number];
        REQUIRE(document < work->documents, OUT_OF_BOUNDS);
        if (!set_has(work->allowed, document))
            continue;
        const uint8_t *row = block.data + number * width;
        for (size_t at = number * width + READ_AHEAD; at < (number + 1) * width + READ_AHEAD && at < block.size;
             at += CACHE_LINE)
            __builtin_prefetch(block.data + at);
        int32_t product = is_vector ? vector_product(work->query->values, (const int8_t *)row, dimensions)
                                    : scalar_product(work->query->values, (const int8_t *)row, dimensions);
        float scale;
        memcpy(&scale, row + dimensions, sizeof scale);
        REQUIRE(scale >= 0 && scale <= 1, MALFORMED);
        float similarity = (float)product * scale * work->query->scale, best = work->similarities[document];
        uint32_t word = load_u32(row + dimensions + SCALE_SIZE);
        if (similarity > best || (similarity == best && word < work->words[document])) {
            work->similarities[document] = similarity;
            work->words[document] = word;
        }
    }
    return OK;
}

Status compare_rows(const QueryVector *query, const RowBlock *blocks, size_t block_count, const uint32_t *owners,
                    size_t row_count, const uint64_t *allowed, size_t documents, float *similarities, uint32_t *words) {
    REQUIRE(query->dimensions <= MOST_DIMENSIONS, BAD_ARGUMENT);
    for (size_t at = 0; at < query->dimensions; at++)
        REQUIRE(query->values[at] >= -QUERY_LEVELS && query->values[at] <= QUERY_LEVELS, BAD_ARGUMENT);
    Comparison work = {.query = query, .owners = owners, .allowed = allowed, .documents = documents};
    work.similarities = similarities;
    work.words = words;
    for (size_t number = 0; number < block_count; number++)
        TRY(compare_block(&work, blocks[number], row_count));
    return OK;
}

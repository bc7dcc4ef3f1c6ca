#include "api/nearest.h"
#include "input.h"

void fuzz(Input *input) {
    size_t dimensions = some_number(input, 70), block_count = some_number(input, 2);
    size_t row_count = some_number(input, 7), documents = some_number(input, 70);
    int16_t *values = room(dimensions * sizeof *values);
    uint32_t *owners = room(row_count * sizeof *owners), *words = room(documents * sizeof *words);
    uint64_t *allowed = room((documents + 63) / 64 * sizeof *allowed);
    float *similarities = room(documents * sizeof *similarities);
    RowBlock *blocks = room(block_count * sizeof *blocks);
    for (size_t at = 0; at < row_count; at++)
        owners[at] = some_number(input, 71);
    for (size_t at = 0; at < (documents + 63) / 64; at++)
        allowed[at] = ~some_number(input, UINT64_MAX);
    for (size_t at = 0; at < documents; at++)
        similarities[at] = -2;
    for (size_t at = 0; at < block_count; at++) {
        size_t first = some_number(input, some_number(input, 1) ? SIZE_MAX : 7);
        size_t size = some_number(input, 3) * (dimensions + 8) + some_number(input, 1);
        Bytes given = some_bytes(input, size);
        uint8_t *data = room(size);
        for (size_t byte = 0; given.size && byte < size; byte++)
            data[byte] = given.data[byte % given.size];
        blocks[at] = (RowBlock){data, size, first};
    }
    for (size_t at = 0; at < dimensions; at++)
        values[at] = (int16_t)((int)some_number(input, 2 * QUERY_LEVELS + 1) - QUERY_LEVELS);
    QueryVector query = {values, dimensions, 1.0F / QUERY_LEVELS};
    if (compare_rows(&query, blocks, block_count, owners, row_count, allowed, documents, similarities, words) == OK) {
        observe(similarities, documents * sizeof *similarities);
        observe(words, documents * sizeof *words);
    }
}

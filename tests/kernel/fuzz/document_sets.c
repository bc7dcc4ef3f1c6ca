#include "api/document_sets.h"
#include "input.h"

void fuzz(Input *input) {
    size_t size = some_number(input, 255), bytes = (size + 63) / 64 * 8, width = some_number(input, 8);
    uint64_t *set = room(bytes), *kept = room(bytes);
    Bytes bits = some_bytes(input, bytes), table = some_bytes(input, 255);
    memcpy(set, bits.data, bits.size);
    int64_t marked = (int64_t)some_number(input, 255) - 2;
    (void)mark_documents(set, size, &marked, 1, some_number(input, 1));

    size_t count = count_documents(set, size) + (some_number(input, 7) == 7);
    int64_t *documents = room(count * sizeof *documents), *counts = room(table.size * sizeof *counts);
    if (list_documents(set, size, documents, count) == OK)
        observe(documents, count * sizeof *documents);

    Bytes given = some_bytes(input, size * width);
    Codes codes = {memcpy(room(size * width), given.data, given.size), size, width};
    if (filter_documents(set, &codes, table.data, table.size, kept) == OK)
        observe(kept, bytes);
    uint64_t *rest = room(bytes);
    size_t inside = intersect_documents(set, kept, size, true, rest);
    EXPECT(inside + intersect_documents(set, kept, size, false, rest) == count_documents(set, size));
    Codes numbers = {table.data, table.size / 4, 4};
    if (count_codes(set, &codes, some_number(input, 1) ? &numbers : NULL, counts, table.size) == OK)
        observe(counts, table.size * sizeof *counts);
}

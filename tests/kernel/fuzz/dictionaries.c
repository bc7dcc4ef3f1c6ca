#include "api/dictionaries.h"
#include "input.h"

void fuzz(Input *input) {
    size_t most = some_number(input, 3), count = 0;
    bool with_suffixes = some_number(input, 1);
    Bytes term = some_bytes(input, 3), block = remaining_bytes(input);
    TermEntry *entries = room(most * sizeof *entries);
    if (find_term(block.data, block.size, term.data, term.size, with_suffixes, entries, most, &count) == OK)
        observe(entries, most * sizeof *entries);
    EXPECT(count <= block.size);
    int64_t *numbers = room(most * sizeof *numbers);
    if (find_row(block.data, block.size, term.data, term.size, numbers, most) == OK)
        observe(numbers, most * sizeof *numbers);
}

#include "api/cues.h"
#include "input.h"

void fuzz(Input *input) {
    CuePatterns *patterns = room(sizeof *patterns);
    patterns->first_steps = some_number(input, UINT64_MAX);
    patterns->last_steps = some_number(input, UINT64_MAX);
    for (size_t code = 0; code < 256; code++) {
        patterns->enter[code] = code < 4 ? some_number(input, UINT64_MAX) : patterns->enter[code % 4];
        patterns->stay[code] = code < 3 ? some_number(input, UINT64_MAX) : patterns->stay[code % 3];
    }
    Bytes text = remaining_bytes(input);
    uint32_t *ends = room(text.size * sizeof *ends);
    size_t count = 0;
    EXPECT(find_cues(patterns, text.data, text.size, ends, &count) == OK && count <= text.size);
    observe(ends, count * sizeof *ends);
}

// Shift-And (Baeza-Yates and Gonnet): one word holds the state of every pattern.
#include "api/cues.h"

#include "slices.h"

Status find_cues(const CuePatterns *patterns, const uint8_t *text, size_t size, uint32_t *ends, size_t *count) {
    REQUIRE(size <= UINT32_MAX, BAD_ARGUMENT);
    uint64_t state = 0, first_steps = patterns->first_steps, last_steps = patterns->last_steps;
    size_t found = 0;
    for (size_t at = 0; at < size; at++) {
        uint64_t enter = patterns->enter[text[at]], entered = (state << 1 | first_steps) & enter;
        state = entered | (state & patterns->stay[text[at]]);
        if (__builtin_expect((entered & last_steps) != 0, 0))
            ends[found++] = (uint32_t)at;
    }
    *count = found;
    return OK;
}

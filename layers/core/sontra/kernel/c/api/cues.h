// Finding where any of several short patterns of bytes ends, so that dearer searches need look only there.
#pragma once

#include "status.h"

// The patterns' steps lie end to end, a bit each. For each byte, `enter` has the steps that it may take, and `stay`
// those after which it may come any number of times.
typedef struct {
    uint64_t enter[256], stay[256];
    uint64_t first_steps, last_steps;
} CuePatterns;

// The offset of every byte that takes a pattern's last step. `ends` has room for `size` of them.
EXPORT Status find_cues(const CuePatterns *patterns, const uint8_t *text, size_t size, uint32_t *ends, size_t *count);

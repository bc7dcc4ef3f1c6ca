"""A quick search for the places where a dear pattern could match."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sontra.kernel.library import failure, ffi, lib

BEYOND_ASCII = bytes(range(0x80, 0x100))


class Step(NamedTuple):
    """One of the bytes `first`, and then any number of the bytes `more`."""

    first: bytes
    more: bytes = b""


class Cues:
    def __init__(self, *patterns: Sequence[Step]) -> None:
        """They may have 64 steps in all."""
        enter, stay, firsts, lasts, step = [0] * 256, [0] * 256, 0, 0, 1
        for pattern in patterns:
            firsts |= step
            for first, more in pattern:
                for table, codes in (enter, first), (stay, more):
                    for code in codes:
                        table[code] |= step
                step <<= 1
            lasts |= step >> 1
        self._patterns = ffi.new("CuePatterns *", (enter, stay, firsts, lasts))

    def ends(self, text: bytes) -> NDArray[np.uint32]:
        """The offset of every byte that begins a pattern's last step. Matches may overlap."""
        # Only the pages that are written to take memory.
        ends, count = np.empty(len(text), np.uint32), ffi.new("size_t *")
        if status := lib.find_cues(self._patterns, text, len(text), ffi.from_buffer("uint32_t[]", ends), count):
            raise failure(status)
        return ends[: count[0]].copy()

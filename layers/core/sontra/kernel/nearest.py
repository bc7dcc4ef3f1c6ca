"""Comparing a query's vector with the quantised vectors of a segment's passages."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sontra.kernel.document_sets import DocumentSet
from sontra.kernel.library import failure, ffi, lib

MOST_DIMENSIONS: int = lib.MOST_DIMENSIONS
UNSEEN = -2.0
"""Less than any cosine."""


class QueryVector:
    def __init__(self, vector: NDArray[np.float32]) -> None:
        most = float(np.abs(vector).max(initial=0))
        levels = np.rint(vector * (lib.QUERY_LEVELS / most)) if 0 < most < math.inf else np.zeros(len(vector))
        length = math.sqrt(np.square(levels.astype(np.int64)).sum())
        self.dimensions = len(vector)
        self._values = ffi.from_buffer("int16_t[]", levels.astype(np.int16))
        self.pointer = ffi.new("QueryVector *", (self._values, len(vector), length and 1 / length))


class RowBlock:
    """Rows, with the number of the first among their owners. It is made once, since a query takes hundreds."""

    __slots__ = ("_data", "packed", "size")

    def __init__(self, data: bytes, first: int) -> None:
        self._data, self.size = ffi.from_buffer("uint8_t[]", data), len(data)
        self.packed = bytes(ffi.buffer(ffi.new("RowBlock *", (self._data, len(data), first))))


def compare_rows(
    query: QueryVector, blocks: Sequence[RowBlock], owners: NDArray[np.uint32], allowed: DocumentSet
) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
    """For each document, the cosine with its nearest row, or `UNSEEN`; and that row's word.

    `owners` give each row's document.
    """
    similarities, words = np.full(allowed.size, UNSEEN, np.float32), np.zeros(allowed.size, np.uint32)
    held = ffi.new("RowBlock[]", len(blocks))
    ffi.memmove(held, b"".join([block.packed for block in blocks]), ffi.sizeof(held))
    documents = ffi.from_buffer("uint32_t[]", np.ascontiguousarray(owners, np.uint32))
    results = ffi.from_buffer("float[]", similarities), ffi.from_buffer("uint32_t[]", words)
    rows = held, len(held), documents, len(documents)
    if status := lib.compare_rows(query.pointer, *rows, allowed.pointer, allowed.size, *results):
        raise failure(status)
    return similarities, words

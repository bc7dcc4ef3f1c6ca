"""A quantised vector: a signed byte for each dimension, and the scale that gives those unit length."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sontra.index.sequences import Floats

SCALE_BYTES = 4
_LEVELS = 127

Rows = NDArray[np.uint8]
"""One vector in each."""


def quantised(vectors: Floats) -> Rows:
    most = np.abs(vectors).max(axis=1, keepdims=True)
    levels = np.rint(vectors * (_LEVELS / np.where(most > 0, most, 1)))
    scales = 1 / np.maximum(np.linalg.norm(levels, axis=1, keepdims=True), 1)
    return np.hstack([levels.astype(np.int8).view(np.uint8), scales.astype("<f4").view(np.uint8)])


def restored(rows: Rows) -> Floats:
    vectors = rows[:, :-SCALE_BYTES].view(np.int8).astype(np.float32)
    vectors *= np.ascontiguousarray(rows[:, -SCALE_BYTES:]).view("<f4")
    return vectors


def with_words(rows: Rows, words: NDArray[Any]) -> bytes:
    """As the kernel reads them: each with the number of its passage's first word."""
    return np.hstack([rows, words.astype("<u4").reshape(-1, 1).view(np.uint8)]).tobytes()

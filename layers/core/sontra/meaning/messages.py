"""What the `embed` function is asked, and what it answers."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sontra.settings import Meaning

Kind = Literal["query", "passage"]
Vectors = NDArray[np.float32]
"""A row for each text."""


class EmbedRequest(Struct, frozen=True):
    """It describes the model, so the function reads no settings and never answers with another one."""

    meaning: Meaning
    kind: Kind
    texts: Sequence[str]
    guessed: Sequence[int] = ()
    """For a single query: where the syllables start whose accents the model may know better."""


class EmbedReply(Struct, frozen=True):
    vectors: bytes
    """Rows of float32, each of length 1."""


def unit_rows(vectors: Vectors) -> Vectors:
    units: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))
    return units

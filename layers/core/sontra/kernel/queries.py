"""A query and the factors on its scores, as the kernel takes them. c/api/ranker.h gives the fields of each tuple."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sontra.kernel.document_sets import Codes
from sontra.kernel.library import ffi, lib

Range = tuple[int, int]
"""The first and the count."""
_ARRAYS = tuple(
    ffi.typeof(f"{name}[]")
    for name in ("uint32_t", "QueryRange", "QueryMatcher", "QueryDisMax", "QueryRange", "QueryPair", "QueryWord")
)


class QueryParts(NamedTuple):
    words: list[int]
    phrases: list[Range]
    matchers: list[tuple[int, float, float, int, bool]]
    dismaxes: list[tuple[Range, float, float, bool, bool]]
    groups: list[Range]
    pairs: list[tuple[int, int, int, float]]
    window: list[tuple[int, float]]


class Query:
    def __init__(
        self,
        parts: QueryParts,
        terms: int,
        required: int,
        excluded: Range,
        proximity: tuple[float, int, int, int],
        match_all: bool,
    ) -> None:
        self.terms, self.width = terms, len(parts.dismaxes) + len(parts.pairs) + 1
        """The width is the number of a score's parts before its factors."""
        self._arrays = list(map(ffi.new, _ARRAYS, parts))
        fields = (*self._arrays, *map(len, self._arrays), terms, required, excluded, proximity, match_all)
        self.pointer = ffi.new("Query *", fields)


class FactorKind(IntEnum):
    BY_CODE = lib.FACTOR_BY_CODE
    BY_DOCUMENT = lib.FACTOR_BY_DOCUMENT
    LISTING = lib.FACTOR_LISTING
    LEADING = lib.FACTOR_LEADING
    COVERAGE = lib.FACTOR_COVERAGE


class Factor:
    def __init__(
        self, kind: FactorKind, table: NDArray[np.float32], most: float, codes: NDArray[Any] | None = None
    ) -> None:
        """`most` is the highest value that it takes. Without codes, every document's is 0."""
        self._table = ffi.from_buffer("float[]", np.ascontiguousarray(table, np.float32))
        self._codes = None if codes is None else Codes(codes)
        own = self._codes.pointer[0] if self._codes else ()
        self.struct = ffi.new("Factor *", (kind, own, self._table, len(table), most))[0]

    @classmethod
    def by_code(cls, table: NDArray[np.float32], codes: NDArray[Any]) -> "Factor":
        return cls(FactorKind.BY_CODE, table, float(table[: int(codes.max(initial=0)) + 1].max()), codes)

"""One query in one segment: its hits, the best of them, their scores' parts and their best passages."""

import struct
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sontra.kernel.document_sets import DocumentSet, numbers
from sontra.kernel.library import failure, ffi, lib
from sontra.kernel.queries import Factor, Query
from sontra.kernel.scored_terms import Norms, ScoredTerm

_RANKED_HIT = struct.Struct("=fI")


class Budget(Protocol):
    def roughly_left(self) -> float:
        """Seconds of this thread's processor time."""

    def check(self) -> None:
        """Raises if none are left."""


class Ranker:
    """For one thread. Only `matching` may be called before `hits`, and the others take only documents that are hits."""

    def __init__(
        self,
        query: Query,
        norms: Norms,
        terms: Sequence[ScoredTerm],
        has_suffixes: bool,
        factors: Sequence[Factor],
        budget: Budget,
    ) -> None:
        if len(terms) != query.terms:
            raise failure(lib.BAD_ARGUMENT)
        self._size, self._budget = norms.documents, budget
        self._width = query.width + len(factors) + 1
        own_terms = ffi.new("ScoredTerm *[]", [term.pointer for term in terms])
        own_factors, opened = ffi.new("Factor[]", [factor.struct for factor in factors]), ffi.new("Ranker **")
        self._borrowed = query, norms, terms, factors, own_terms, own_factors
        status = lib.open_ranker(
            query.pointer, norms.pointer, own_terms, has_suffixes, own_factors, len(factors), opened
        )
        self._check(status)
        self._ranker = ffi.gc(opened[0], lib.close_ranker)

    def matching(self, matcher: int) -> DocumentSet:
        found = DocumentSet(self._size)
        self._check(lib.find_matching(self._ranker, matcher, self._seconds(), found.pointer))
        return found

    def hits(self) -> DocumentSet:
        found = DocumentSet(self._size)
        self._check(lib.find_hits(self._ranker, self._seconds(), found.pointer))
        return found

    def best(self, hits: DocumentSet, depth: int, threshold: float = 0.0) -> list[tuple[float, int]]:
        """Scores and documents, best first. Those under the threshold may be left out."""
        best, count = ffi.new("RankedHit[]", depth), ffi.new("size_t *")
        self._check(lib.rank_hits(self._ranker, self._own(hits), threshold, self._seconds(), best, depth, count))
        return list(_RANKED_HIT.iter_unpack(ffi.buffer(best, count[0] * _RANKED_HIT.size)))

    def parts(self, documents: NDArray[np.int64]) -> NDArray[np.float32]:
        """A row for each document: each dismax, each pair, the best passage, each factor, and last the score."""
        parts = np.empty((len(documents), self._width), np.float32)
        self._check(lib.score_hits(self._ranker, numbers(documents), len(documents), self._seconds(), _floats(parts)))
        return parts

    def only_listings(self, hits: DocumentSet, least: float) -> bool:
        found = ffi.new("bool *")
        self._check(lib.only_listings(self._ranker, self._own(hits), least, self._seconds(), found))
        return bool(found[0])

    def match_weights(self, documents: NDArray[np.int64]) -> NDArray[np.float32]:
        """The weight of the query's words that each has without link text."""
        weights, wanted = np.empty(len(documents), np.float32), numbers(documents)
        self._check(lib.weigh_matches(self._ranker, wanted, len(documents), self._seconds(), _floats(weights)))
        return weights

    def field_amounts(self, term: int, document: int) -> list[float]:
        """What each field adds to the term's frequency."""
        amounts = ffi.new("float[]", lib.FIELD_COUNT)
        self._check(lib.field_amounts(self._ranker, term, document, amounts))
        return list(amounts)

    def passages(self, marks: Sequence[tuple[int, float]], documents: Sequence[int]) -> list[int]:
        """For each document, the position of the window with most of the marks' weight that may be shown.

        The marks are phrases with their weights. Then come the starts of sections, and the edges of hidden text.
        """
        positions, count = ffi.new("int64_t[]", len(documents)), len(documents)
        self._check(lib.best_passages(self._ranker, marks, len(marks), documents, count, self._seconds(), positions))
        found: list[int] = ffi.unpack(positions, count)
        return found

    def _own(self, hits: DocumentSet) -> Any:
        if hits.size != self._size:
            raise failure(lib.BAD_ARGUMENT)
        return hits.pointer

    def _seconds(self) -> float:
        if (seconds := self._budget.roughly_left()) <= 0:
            self._budget.check()
        return seconds

    def _check(self, status: int) -> None:
        if status:
            if status == lib.OUT_OF_TIME:
                self._budget.check()
            raise failure(status)


def _floats(values: NDArray[np.float32]) -> Any:
    return ffi.from_buffer("float[]", values)

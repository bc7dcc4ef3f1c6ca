"""A segment's hits for a query, and their order. The kernel matches and scores them."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from functools import lru_cache, reduce
from operator import and_
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sontra.index.sequences import Ints
from sontra.kernel.document_sets import DocumentSet
from sontra.kernel.queries import Factor, FactorKind
from sontra.kernel.ranker import Ranker
from sontra.search import weights
from sontra.search.execute.explanation import Explanation
from sontra.search.execute.filtering import SegmentFilter
from sontra.search.execute.priors import Factors, SegmentPriors, named_years
from sontra.search.messages import Order, ShardQuery

_UNDATED = float(1 << 52)
_LEADING = 1000
_NAMED_LISTING = 0.9
"""A listing with a lower factor does not lead. Each word may come from another teaser, so having all proves little."""
_ALL_THE_WORDS = Factor(FactorKind.LEADING, np.array([_LEADING, _NAMED_LISTING], np.float32), _LEADING)
_UNCOVERED = np.array([1 - weights.COVERAGE], np.float32)


class Ranking(Struct):
    total: int = 0
    best: list[tuple[Order, float, int]] = []
    """(order, minus the score, document), ascending."""
    facet_counts: dict[str, dict[str, int]] = {}
    explain: Callable[[Collection[int]], dict[int, Explanation]] | None = None
    """It waits until the documents that will be shown are known."""
    only_listings: bool = False


def word_factors(query: ShardQuery) -> Factors:
    """Those that depend on which of the query's words a hit has."""
    factors = {"all the words": _ALL_THE_WORDS} if query.leading else {}
    if query.window:
        most = 1 - weights.COVERAGE + weights.COVERAGE * sum(dismax.share for dismax in query.scored)
        factors["coverage"] = _coverage(most)
    return factors


@lru_cache(maxsize=64)
def _coverage(most: float) -> Factor:
    """Shares add up to 1, but for rounding, so there are few of these."""
    return Factor(FactorKind.COVERAGE, _UNCOVERED, most)


def document_factors(query: ShardQuery, doc_filter: SegmentFilter, priors: SegmentPriors) -> Factors:
    if query.scoring.plain:
        return doc_filter.boost_factors()
    ages = priors.for_age(named_years(query)) if priors.has_ages and not query.dates else {}
    return {**doc_filter.boost_factors(), **priors.rank, **doc_filter.kind_factors(), **priors.listing, **ages}


class Hits:
    def __init__(self, ranker: Ranker, doc_filter: SegmentFilter, query: ShardQuery) -> None:
        self._ranker, self._doc_filter, self._query = ranker, doc_filter, query
        self.unselected = doc_filter.passing(ranker.hits())
        """The hits before the facets' selections."""
        self.selected = doc_filter.fields.selected(self.unselected) if query.fields else {}
        """Which of those pass each."""
        self.documents = reduce(and_, self.selected.values(), self.unselected)

    def only(self, documents: DocumentSet) -> "Hits":
        hits = copy(self)
        hits.documents = documents
        return hits

    def are_listings(self) -> bool:
        """Whether all are listings that the query does not name."""
        return self._ranker.only_listings(self.documents, _NAMED_LISTING)

    def best(self, depth: int, threshold: float) -> list[tuple[Order, float, int]]:
        """Documents that score under the threshold may be left out: other segments have enough better ones."""
        if self._query.fields and self._query.fields.order:
            fields = self._doc_filter.fields
            found = self._by_keys(fields.sort_keys, depth)
            return [(fields.order_of(keys), negated, document) for keys, negated, document in found]
        if self._query.sort != "relevance":
            return [(keys[0], negated, document) for keys, negated, document in self._by_keys(self._dates, depth)]
        return [(0.0, -score, document) for score, document in self._ranker.best(self.documents, depth, threshold)]

    def _dates(self, documents: Ints) -> list[NDArray[Any]]:
        column = self._doc_filter.dates
        dates = np.asarray(column.values)
        return [np.append(_UNDATED, -dates if self._query.sort == "date" else dates)[column.codes[documents]]]

    def _by_keys(
        self, keys_of: Callable[[Ints], Sequence[NDArray[Any]]], depth: int
    ) -> list[tuple[tuple[Any, ...], float, int]]:
        """The first hits by their keys, and then by score. Ties for the last places are ranked, not all scored."""
        documents = self.documents.listed()
        keys = keys_of(documents)
        rows, tied = _split_at(keys, depth)
        places = depth - len(rows)
        if len(tied) > places:
            best = self._ranker.best(DocumentSet.of(self.documents.size, documents[tied]), places)
            tied = documents.searchsorted([document for _, document in best])
        rows = np.concatenate([rows, tied])
        orders = zip(*(key[rows].tolist() for key in keys), strict=True)
        scores = self._ranker.parts(documents[rows])[:, -1]
        return sorted(zip(orders, (-scores).tolist(), documents[rows].tolist(), strict=True))


def _split_at(keys: Sequence[NDArray[Any]], depth: int) -> tuple[Ints, Ints]:
    """The rows that the keys alone put among the first, and those that are left for the remaining places."""
    left = np.arange(len(keys[0]))
    first = left[:0]
    for key in keys:
        if len(left) > (places := depth - len(first)):
            own = key if len(left) == len(key) else key[left]
            last = np.partition(own, places - 1)[places - 1]
            first, left = np.concatenate([first, left[own < last]]), left[own == last]
    return first, left

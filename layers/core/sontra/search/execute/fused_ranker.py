"""Scores by words and by meaning together. All else that is done with a segment's hits need not know of meaning."""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce

import numpy as np

from sontra.index.sequences import Floats, Ints, find
from sontra.index.vectors.reader import Nearest
from sontra.kernel.document_sets import DocumentSet
from sontra.kernel.ranker import Ranker
from sontra.search.messages import Similarity


class FusedRanker(Ranker):
    """Adds each near document's gain to its score, and makes hits of those that are near enough."""

    @cached_property
    def by_words(self) -> DocumentSet:
        return super().hits()

    def fuse(self, nearest: Nearest, similarity: Similarity, factors: Sequence[str]) -> None:
        """Before anything but `matching` and `by_words`. `factors` are named in their order."""
        by_words = self.by_words
        has_words = by_words.flags()[nearest.documents]
        kept = (nearest.similarities > similarity.floor) & (has_words | (nearest.similarities >= similarity.least))
        self._near = near = Nearest._make(column[kept] for column in nearest)
        has_words = has_words[kept]
        self._near_set = DocumentSet.of(by_words.size, near.documents)
        self._parts = super().parts(near.documents)
        own = self._parts[:, -1 - len(factors) : -1]
        self._parts[~has_words, : -1 - len(factors)] = self._parts[~has_words, -1] = 0
        self._added = (near.similarities - np.float32(similarity.floor)) * np.float32(similarity.weight)
        if "coverage" in factors:
            # Having few of the words takes nothing from the gain.
            coverage = own[:, factors.index("coverage")]
            coverage[~has_words] = 1
            self._added /= coverage
        gains = reduce(np.multiply, own.T, self._added)
        chosen = ~has_words | (gains > self._parts[:, -1])
        self.nearest_passages = dict(zip(near.documents[chosen].tolist(), near.words[chosen].tolist(), strict=True))
        """For each document that owes most of its score to meaning, the word at which its nearest passage begins."""
        self._parts[:, -1] += gains

    def hits(self) -> DocumentSet:
        return self.by_words.with_added(self._near.documents)

    def best(self, hits: DocumentSet, depth: int, threshold: float = 0.0) -> list[tuple[float, int]]:
        among = (hits & self._near_set).listed()
        scores = self._parts[self._near.documents.searchsorted(among), -1]
        first = (-scores).argsort(kind="stable")[:depth]
        near = list(zip(scores[first].tolist(), among[first].tolist(), strict=True))
        if near and len(near) == depth:
            threshold = max(threshold, near[-1][0])
        others = super().best(rest, depth, threshold) if (rest := hits - self._near_set) else []
        return sorted([*near, *others], key=lambda hit: (-hit[0], hit[1]))[:depth]

    def parts(self, documents: Ints) -> Floats:
        parts, (at, is_near) = super().parts(documents), find(self._near.documents, documents)
        parts[is_near] = self._parts[at[is_near]]
        return parts

    def added(self) -> Mapping[int, float]:
        """For each near document, what its explanation adds before the factors."""
        return dict(zip(self._near.documents.tolist(), self._added.tolist(), strict=True))

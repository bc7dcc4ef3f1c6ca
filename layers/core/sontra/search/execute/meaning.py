"""A query with a vector in one segment: the documents near it, beside those that its words find."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial, reduce
from itertools import chain
from operator import and_

import numpy as np

from sontra.index.cache import Cache, Namespace
from sontra.index.parts import Part, ShardCopy
from sontra.index.reading import Reading, together
from sontra.index.segment.fields import DOCUMENT_SHIFT, POSITION_BITS, Field
from sontra.index.segment.reader import Segment
from sontra.index.vectors.reader import NONE_NEAR, Clusters, Nearest, open_clusters, united
from sontra.kernel.document_sets import DocumentSet
from sontra.kernel.nearest import QueryVector
from sontra.kernel.ranker import Ranker
from sontra.search.execute.explanation import Explanation
from sontra.search.execute.fused_ranker import FusedRanker
from sontra.search.execute.hits import Contender
from sontra.search.execute.segment import QueryContext, SegmentSearch
from sontra.search.messages import Candidate, ShardAnswer

_NEAREST: Namespace[tuple[Clusters, bytes, bytes], Nearest] = Namespace()
"""The router asks twice with each vector, and again for each page."""


class MeaningSearch(SegmentSearch):
    _ranker: FusedRanker
    _RANKER = FusedRanker

    def __init__(
        self, cache: Cache, shard_copy: ShardCopy, part: Part, segment: Segment, context: QueryContext
    ) -> None:
        super().__init__(cache, shard_copy, part, segment, context)
        assert context.query.meaning
        self._similarity, self._nearest = context.query.meaning, NONE_NEAR
        self._clusters: Clusters | None = None
        table = segment.head.vectors.get(self._similarity.model)
        self._table = table if table and table.dimensions * 4 == len(self._similarity.vector) else None
        self.terms.needs_no_words |= self._table is not None

    def readings(self) -> list[Reading[None]]:
        return [*super().readings(), self._read_centroids()]

    def _read_centroids(self) -> Reading[None]:
        if self._table:
            self._clusters = yield from open_clusters(self._cache, self.segment.name, self._table)

    def open(self) -> Reading[None]:
        """The clusters take a fourth step, once the filters are known."""
        super().open()
        by_words = Ranker.hits(self._ranker)
        if self._clusters is not None:
            searches = [self._find_nearest(self._clusters, some) for some in self._eligible(by_words) if some]
            self._nearest = united((yield from together(searches)))
        self._ranker.fuse(by_words, self._nearest, self._similarity, list(self._factors))

    def _eligible(self, by_words: DocumentSet) -> Iterator[DocumentSet]:
        """The documents that could be hits; then those that each facet counts without its own selection.

        Where words are required, all that have them are hits by words.
        """
        documents = by_words
        if not (self._query.required or self._query.match_all):
            first, count = self._context.numbered.excluded
            excluded = map(self._ranker.matching, range(first, first + count))
            documents = reduce(DocumentSet.__sub__, excluded, DocumentSet.where(np.ones(by_words.size, bool)))
        documents = self._doc_filter.passing(documents)
        fields, selected = self._context.filters.fields.query, self._doc_filter.fields.selected(documents)
        for left_out in dict.fromkeys(["", *map(fields.left_out, fields.facets)]):
            yield reduce(and_, (passing for name, passing in selected.items() if name != left_out), documents)

    def _find_nearest(self, clusters: Clusters, allowed: DocumentSet) -> Reading[Nearest]:
        key = clusters, self._similarity.vector, allowed.digest()
        if (found := self._cache.get(_NEAREST, key)) is None:
            self._context.budget.check()
            vector = QueryVector(np.frombuffer(self._similarity.vector, "<f4"))
            found = yield from clusters.nearest(self._cache, vector, allowed)
            self._cache.put(_NEAREST, key, found, len(key[1]) + sum(column.nbytes for column in found))
        return found

    def surveyed(self, count: int) -> tuple[int, list[float]]:
        """The number of hits, and the best similarities."""
        hits = self._found()
        return len(hits.documents) if hits else 0, np.sort(self._nearest.similarities)[-count:].tolist()

    def rank(self, depth: int, threshold: float) -> None:
        super().rank(depth, threshold)
        if self.ranking.explain:
            self.ranking.explain = partial(self._explained, self.ranking.explain)

    def _explained(
        self, by_words: Callable[[Collection[int]], dict[int, Explanation]], documents: Collection[int]
    ) -> dict[int, Explanation]:
        explanations = by_words(documents)
        for document, added in self._ranker.added().items():
            if document in explanations:
                explanations[document] = {"+ meaning": round(added, 6), **explanations[document]}
        return explanations

    def passages(self, documents: list[int]) -> list[int]:
        nearest, by_words = self._ranker.nearest_passages, super().passages(documents)
        return [
            document << DOCUMENT_SHIFT | Field.BODY << POSITION_BITS | nearest[document] if document in nearest else own
            for document, own in zip(documents, by_words, strict=True)
        ]

    def candidates(self, winners: Sequence[Contender]) -> list[Candidate]:
        found = super().candidates(winners)
        for winner, candidate in zip(winners, found, strict=True):
            candidate.hit.by_meaning = winner.document in self._ranker.nearest_passages
        return found


def add_survey(answer: ShardAnswer, searches: Sequence[SegmentSearch], count: int) -> None:
    own = [search.surveyed(count) for search in searches if isinstance(search, MeaningSearch)]
    answer.total = sum(total for total, _ in own)
    answer.similarities = sorted(chain.from_iterable(similarities for _, similarities in own), reverse=True)[:count]

"""Reading a query's terms in one segment, each decoded and scored. Later queries find them in the cache."""

from collections.abc import Sequence
from typing import Any

from sontra.index.blocks import to_bytes
from sontra.index.cache import Cache, Namespace
from sontra.index.reading import Reading, read_places, together
from sontra.index.segment.fields import NOSNIPPET_EDGE, SECTION_START
from sontra.index.segment.postings import StoredTerm, look_up
from sontra.index.segment.reader import Columns, Segment
from sontra.kernel.scored_terms import ABSENT, Norms, ScoredTerm, decode_term
from sontra.search.cpu_budget import CpuBudget
from sontra.search.execute.numbering import Need
from sontra.search.execute.priors import SegmentPriors
from sontra.search.messages import Scoring

_MARKERS = (SECTION_START, NOSNIPPET_EDGE)


class Scorable:
    """What scores a segment's documents, whatever the query."""

    def __init__(self, columns: Columns, scoring: Scoring) -> None:
        rows = columns.row_starts.tolist()
        self.norms = Norms(
            columns.size, columns.lengths, rows, scoring.bases, scoring.slopes, scoring.k1, scoring.plain
        )
        self.priors = SegmentPriors(columns)
        self.terms: Namespace[Need, ScoredTerm] = Namespace()


_SCORABLES: Namespace[tuple[str, str | None, bool, Scoring], Scorable] = Namespace()


class TermReader:
    def __init__(self, cache: Cache, segment: Segment, scoring: Scoring, budget: CpuBudget, link_text: bool) -> None:
        self._cache, self._segment, self._scoring, self._budget = cache, segment, scoring, budget
        self._link_text = link_text and not scoring.plain
        self.columns: Columns
        self.scorable: Scorable
        self.terms: list[ScoredTerm]

    def load(self, needs: Sequence[Need], match_all: bool) -> Reading[bool]:
        """Two steps: dictionaries and columns, then postings and positions. Says whether there may be hits."""
        cache, segment, signals = self._cache, self._segment, self._segment.info.signals
        key = (segment.name, signals.name if signals else None, self._link_text, self._scoring)
        scorable = cache.get(_SCORABLES, key)
        terms: list[Any] = cache.get_all(scorable.terms, needs) if scorable else [None] * len(needs)
        missing = [at for at, term in enumerate(terms) if term is None] if None in terms else []
        found = (yield from self._look_up([needs[at] for at in missing])) if missing else []
        self.columns = segment.loaded_columns or (yield from segment.columns())
        if not scorable:
            scorable = Scorable(self.columns, self._scoring)
            cache.put(_SCORABLES, key, scorable, self.columns.lengths.nbytes)
        self.scorable, self.terms = scorable, terms
        present = []
        for at, stored in zip(missing, found, strict=True):
            if stored.postings:
                present.append((at, stored))
            else:
                terms[at] = ABSENT
        may_have_hits = match_all or _has_word(needs, terms)
        if may_have_hits and present:
            yield from self._decode(needs, present)
        if missing:
            cache.put_all(scorable.terms, [(needs[at], terms[at], terms[at].size) for at in missing if terms[at]])
        return may_have_hits

    def _look_up(self, needs: Sequence[Need]) -> Reading[Any]:
        dictionaries = self._segment.dictionaries()[: 1 + self._link_text]
        lookup = look_up(self._cache, dictionaries, [(term, suffixes) for term, _, suffixes in needs])
        return lookup if self._segment.loaded_columns else self._with_columns(lookup)

    def _with_columns(self, lookup: Reading[Any]) -> Reading[Any]:
        return (yield from together([lookup, self._segment.columns()]))[0]

    def _decode(self, needs: Sequence[Need], present: Sequence[tuple[int, StoredTerm]]) -> Reading[None]:
        slices = [one.postings + one.suffixed + one.positions * needs[at][1] for at, one in present]
        places = [place for own in slices for place, _, _ in own]
        blocks = iter((yield from read_places(self._cache, places, bytes, growth=1)))
        last, data = None, b""
        for (at, stored), own in zip(present, slices, strict=True):
            self._budget.check()
            unpacked = []
            for place, first, count in own:
                block = next(blocks)
                if place != last:  # a stem and its words often share a block
                    last, data = place, to_bytes(block)
                unpacked.append((data, first, count))
            rows, name = len(stored.postings) + len(stored.suffixed), self._segment.name
            self.terms[at] = decode_term(
                self.scorable.norms, unpacked[:rows], len(stored.postings), unpacked[rows:], name
            )


def _has_word(needs: Sequence[Need], terms: Sequence[ScoredTerm | None]) -> bool:
    return any(term is not ABSENT and need[0] not in _MARKERS for need, term in zip(needs, terms, strict=True))

"""Reading a query's terms in one segment, each decoded and scored. Later queries find them in the cache."""

from collections.abc import Sequence
from typing import Any

from sontra.index.blocks import to_bytes
from sontra.index.cache import Cache, Namespace
from sontra.index.reading import Place, Reading, read_places, together
from sontra.index.segment.fields import NOSNIPPET_EDGE, SECTION_START
from sontra.index.segment.postings import TermInfo, look_up
from sontra.index.segment.reader import Columns, Segment
from sontra.kernel.scored_terms import ABSENT, Norms, ScoredTerm, Slice, decode_term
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
        self._last: tuple[Place | None, bytes] = None, b""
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
        self.scorable, self.terms, present = scorable, terms, []
        for at, (own, suffixed) in zip(missing, found, strict=True):
            if own:
                present.append((at, own, suffixed))
            else:
                terms[at] = ABSENT
                cache.put(scorable.terms, needs[at], ABSENT, 0)
        if not (match_all or _has_word(needs, terms)):
            return False
        if present:
            yield from self._decode(needs, present)
        return True

    def _look_up(self, needs: Sequence[Need]) -> Reading[Any]:
        dictionaries = self._segment.dictionaries()[: 1 + self._link_text]
        lookup = look_up(self._cache, dictionaries, [(term, suffixes) for term, _, suffixes in needs])
        return lookup if self._segment.loaded_columns else self._with_columns(lookup)

    def _with_columns(self, lookup: Reading[Any]) -> Reading[Any]:
        return (yield from together([lookup, self._segment.columns()]))[0]

    def _decode(
        self, needs: Sequence[Need], present: Sequence[tuple[int, list[TermInfo], list[TermInfo]]]
    ) -> Reading[None]:
        places: list[Place] = []
        for at, own, suffixed in present:
            places += [entry.postings for entry in own + suffixed]
            places += [entry.positions for entry in own] if needs[at][1] else ()
        blocks = dict(zip(places, (yield from read_places(self._cache, places, bytes, growth=1)), strict=True))
        for at, own, suffixed in present:
            self._budget.check()
            postings = self._postings(own + suffixed, blocks)
            positions = [
                (to_bytes(blocks[entry.positions]), entry.first_position, entry.position_count)
                for entry in (own if needs[at][1] else ())
            ]
            self.terms[at] = term = decode_term(self.scorable.norms, postings, len(own), positions, self._segment.name)
            self._cache.put(self.scorable.terms, needs[at], term, term.size)
        self._last = None, b""

    def _postings(self, entries: Sequence[TermInfo], blocks: dict[Place, bytes]) -> list[Slice]:
        slices = []
        for entry in entries:
            if entry.postings != self._last[0]:  # a stem and its words often share a block
                self._last = entry.postings, to_bytes(blocks[entry.postings])
            slices.append((self._last[1], entry.first_posting, entry.posting_count))
        return slices


def _has_word(needs: Sequence[Need], terms: Sequence[ScoredTerm | None]) -> bool:
    return any(term is not ABSENT and need[0] not in _MARKERS for need, term in zip(needs, terms, strict=True))

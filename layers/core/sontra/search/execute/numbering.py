"""A query with its terms, phrases and matchers numbered, as the kernel takes it. It serves every segment."""

from collections.abc import Sequence

from sontra.kernel.queries import Query, QueryParts, Range
from sontra.search import weights
from sontra.search.messages import DisMax, Matcher, ShardQuery
from sontra.text.chunks import GAP
from sontra.text.english import SUFFIX_MARK

_PROXIMITY = (weights.NEAR, weights.NEAR_WORDS, weights.WINDOW_WORDS, weights.NEAR_OCCURRENCES)


Need = tuple[str, bool, bool]
"""What is decoded: a term; whether its positions; whether how much of its score is owed to words with a suffix."""


class NumberedQuery:
    def __init__(self, query: ShardQuery, marks: Sequence[Matcher]) -> None:
        """`marks` are what passages will be chosen by."""
        self.terms: dict[str, int] = {}
        self._phrases: dict[tuple[str, ...], int] = {}
        self._positional = set(query.window)
        self._unsuffixed: set[str] = set()
        self._parts = parts = QueryParts([], [], [], [], [], [], [])
        if query.probes:
            self._matchers(query.probes)  # so a probe's number is its matcher's
        parts.dismaxes.extend(map(self._dismax, query.scored))
        if query.required or query.leading:
            # Words rule documents out more cheaply than phrases do.
            parts.groups.extend(map(self._matchers, (*sorted(query.required, key=_phrase_count), *query.leading)))
        for pair in query.pairs:
            parts.pairs.append((self._term(pair.rarer), self._term(pair.other), pair.offset, pair.weight))
            self._positional.update((pair.rarer, pair.other))
        parts.window.extend([(self._term(term), weight) for term, weight in query.window.items()])
        if query.explain:
            self._positional.update(one.matchers[0].terms[0] for one in query.scored if len(one.matchers) == 1)
        self.marks = []
        for mark in marks:
            self._positional.add(mark.terms[0])
            self.marks.append((self._phrase(mark.terms), mark.weight))
        self.excluded = excluded = self._matchers(query.excluded) if query.excluded else (0, 0)
        self.query = Query(parts, len(self.terms), len(query.required), excluded, _PROXIMITY, query.match_all)
        if not query.scoring.plain:
            # A stem with positions is then decoded in one way only, and is not cached twice.
            self._unsuffixed |= self._positional
        self.needs: list[Need] = [(term, term in self._positional, term in self._unsuffixed) for term in self.terms]

    def _term(self, term: str) -> int:
        return self.terms.setdefault(term, len(self.terms))

    def _phrase(self, terms: tuple[str, ...]) -> int:
        if (number := self._phrases.get(terms)) is None:
            number, words = len(self._phrases), self._parts.words
            self._phrases[terms] = number
            self._parts.phrases.append((len(words), len(terms)))
            for term in terms:
                words.append(self.terms.setdefault(term, len(self.terms)))
            if len(terms) > 1:
                self._positional.update(terms)
        return number

    def _matchers(self, matchers: Sequence[Matcher]) -> Range:
        for one in matchers:
            suffixed = -1
            if one.typed_share and one.suffix:
                suffixed = self._term(one.terms[0] + SUFFIX_MARK + one.suffix)
            elif one.typed_share:
                self._unsuffixed.add(one.terms[0])
            self._parts.matchers.append(
                (self._phrase(one.terms), one.weight, one.typed_share, suffixed, one.title_only)
            )
        return len(self._parts.matchers) - len(matchers), len(matchers)

    def _dismax(self, dismax: DisMax) -> tuple[Range, float, float, bool, bool]:
        is_whole = bool(dismax.matchers) and dismax.matchers[0].terms[0].startswith(GAP)
        return self._matchers(dismax.matchers), dismax.share, dismax.share * weights.COVERAGE, dismax.suffices, is_whole


def _phrase_count(matchers: Sequence[Matcher]) -> int:
    return sum(len(matcher.terms) > 1 for matcher in matchers)

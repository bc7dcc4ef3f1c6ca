"""Choosing among one document's passages, by BM25 with the weights that the router gave the query's words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from msgspec.structs import replace

from sontra.search.execute.highlighting import Highlighter
from sontra.search.execute.snippets import BREAK
from sontra.search.messages import ShardQuery
from sontra.search.texts.messages import Excerpt
from sontra.search.texts.shown import USUAL_PASSAGE
from sontra.text.chunks import IN_TEXT
from sontra.text.words import analyse_cached

_K1, _B = 1.2, 0.4
_READ = 1000
"""Of a longer document's passages, only so many around its snippet are looked at."""
_PROBE = 30


_Chunk = tuple[int, list[tuple[int, str]]]
"""How many words it has, and where the query's terms are among them."""


class _Sought(NamedTuple):
    group: int
    """Only the best of a group counts."""
    weight: float
    others: list[tuple[int, str]]
    """The terms that must stand at these offsets from the first."""


class PassageChooser:
    def __init__(self, query: ShardQuery) -> None:
        self._sought = _sought_in(query)
        self._chunks: dict[str, _Chunk] = {}
        self._highlighter = Highlighter(query.scored)

    def best(self, passages: Sequence[Excerpt], snippet: str, most: int) -> list[Excerpt]:
        """The best first. The one that the snippet is from is always among them: it may have matched by meaning."""
        if not passages:
            return []
        matched = _source_of(snippet, passages)
        numbers = {*self._shortlist(passages, matched or 0, most), matched or 0}
        scores = {number: self._score(_with_heading(passages[number])) for number in numbers}
        kept = [number for number in numbers if scores[number] or number == matched] or [0]
        kept.sort(key=lambda number: (-scores[number], number))
        return [replace(passages[number], score=scores[number], has_snippet=number == matched) for number in kept]

    def _shortlist(self, passages: Sequence[Excerpt], middle: int, most: int) -> Sequence[int]:
        """Those with the most of the marked words that few others have. Marking is far quicker than scoring."""
        first = max(middle - _READ // 2, 0)
        numbers = range(first, min(first + _READ, len(passages)))
        if len(numbers) <= most:
            return numbers
        texts = [_with_heading(passages[number]) for number in numbers]
        marked = zip(texts, self._highlighter.spans(texts), strict=True)
        words = [{text[start:end].lower() for start, end in spans} for text, spans in marked]
        spread = Counter(word for some in words for word in some)
        rarity = [sum(sorted(spread[word] ** -0.5 for word in some)) for some in words]
        return nlargest(most, numbers, key=lambda number: rarity[number - first])

    def _score(self, text: str) -> float:
        positions, norm = self._positions(text), _K1 * (1 - _B + _B * len(text) / USUAL_PASSAGE)
        best: dict[int, float] = {}
        for term, starts in positions.items():
            for group, weight, others in self._sought[term]:
                found = starts
                for offset, other in others:
                    following = positions.get(other, ())
                    found = [start for start in found if start + offset in following]
                if found:
                    best[group] = max(best.get(group, 0.0), weight * len(found) / (len(found) + norm))
        return sum(sorted(best.values()))

    def _positions(self, text: str) -> dict[str, list[int]]:
        """Of the query's terms."""
        positions, at, known = defaultdict(list), 0, self._chunks
        for chunk in IN_TEXT.findall(text):
            size, terms = known.get(chunk) or self._analysed(chunk)
            for offset, term in terms:
                positions[term].append(at + offset)
            at += size
        return positions

    def _analysed(self, chunk: str) -> _Chunk:
        words, compounds = analyse_cached(chunk)
        terms = {(at, term) for at, word in enumerate(words) for term in (word.term, word.exact, *word.subwords)}
        terms.update((compound.first, compound.term) for compound in compounds)
        self._chunks[chunk] = len(words), [pair for pair in terms if pair[1] in self._sought]
        return self._chunks[chunk]


def _sought_in(query: ShardQuery) -> dict[str, list[_Sought]]:
    """Every term of the query, with what begins with it."""
    sought: dict[str, list[_Sought]] = {}
    runs = [
        (group, matcher.weight, list(enumerate(matcher.terms)))
        for group, dismax in enumerate(query.scored)
        for matcher in dismax.matchers
        if not matcher.title_only
    ]
    for group, pair in enumerate(query.pairs, len(query.scored)):
        runs.append((group, pair.weight, [(0, pair.rarer), (pair.offset, pair.other)]))
    for group, weight, terms in runs:
        for _, term in terms:
            sought.setdefault(term, [])
        sought[terms[0][1]].append(_Sought(group, weight, terms[1:]))
    return sought


def _with_heading(passage: Excerpt) -> str:
    heading = passage.headings[-1] if passage.headings else ""
    return passage.text if heading in passage.text else f"{heading}\n{passage.text}"


def _source_of(snippet: str, passages: Sequence[Excerpt]) -> int | None:
    """It is sought in bits, as it has gaps and may run on into the next passage. The earlier bits count for more."""
    snippet = snippet.replace(BREAK, " ").strip("… ")
    probes = [snippet[at : at + _PROBE] for at in range(0, max(len(snippet) - _PROBE, 0) + 1, _PROBE // 2) if snippet]
    texts = (passage.text.replace("\n", " ").replace("\t", " ") for passage in passages)
    shared = [sum(1 / number for number, probe in enumerate(probes, 1) if probe in text) for text in texts]
    return shared.index(most) if (most := max(shared)) else None

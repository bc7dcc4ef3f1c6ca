"""Choosing among one document's passages, by BM25 with the weights that the router gave the query's words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest

from msgspec.structs import replace

from sontra.search.execute.highlighting import Highlighter
from sontra.search.messages import ShardQuery
from sontra.search.texts.messages import Excerpt
from sontra.text.terms import analyse_text

_K1, _B = 1.2, 0.4
_SCORED = 12
_READ = 1000
"""Of a longer document's passages, only so many around its snippet are looked at."""
_PROBE = 30


class PassageChooser:
    def __init__(self, query: ShardQuery) -> None:
        self._dismaxes, self._pairs = query.scored, query.pairs
        self._highlighter = Highlighter(query.scored)

    def best(self, passages: Sequence[Excerpt], snippet: str) -> list[Excerpt]:
        """The best first. The one that the snippet is from is as good as any: it may have matched by meaning."""
        if not passages:
            return []
        matched = _source_of(snippet, passages)
        numbers = self._shortlist(passages, matched or 0)
        texts = [_with_heading(passages[number]) for number in numbers]
        usual = sum(map(len, texts)) / len(texts)
        scores = {number: self._score(text, usual) for number, text in zip(numbers, texts, strict=True)}
        best = max(scores.values())
        shares = {number: score / best for number, score in scores.items() if score}
        if matched is not None or not shares:
            shares[matched or 0] = 1.0
        order = sorted(shares, key=lambda number: (-shares[number], -scores.get(number, 0), number))
        return [replace(passages[number], relevance=shares[number]) for number in order]

    def _shortlist(self, passages: Sequence[Excerpt], middle: int) -> Sequence[int]:
        """Those with the most of the marked words that few others have. Marking is far quicker than scoring."""
        first = max(middle - _READ // 2, 0)
        numbers = range(first, min(first + _READ, len(passages)))
        if len(numbers) <= _SCORED:
            return numbers
        texts = [_with_heading(passages[number]) for number in numbers]
        marked = zip(texts, self._highlighter.spans(texts), strict=True)
        words = [{text[start:end].lower() for start, end in spans} for text, spans in marked]
        spread = Counter(word for some in words for word in some)
        rarity = [sum(sorted(spread[word] ** -0.5 for word in some)) for some in words]
        return nlargest(_SCORED, numbers, key=lambda number: rarity[number - first])

    def _score(self, text: str, usual_length: float) -> float:
        positions, norm = _positions(text), _K1 * (1 - _B + _B * len(text) / usual_length)

        def saturated(terms: tuple[str, ...], step: int = 1) -> float:
            starts = positions.get(terms[0], set())
            for number, term in enumerate(terms[1:], 1):
                starts = {start for start in starts if start + number * step in positions.get(term, ())}
            return len(starts) / (len(starts) + norm)

        adjacent = sum(pair.weight * saturated((pair.rarer, pair.other), pair.offset) for pair in self._pairs)
        return adjacent + sum(
            max((one.weight * saturated(one.terms) for one in dismax.matchers if not one.title_only), default=0.0)
            for dismax in self._dismaxes
        )


def _with_heading(passage: Excerpt) -> str:
    heading = passage.headings[-1] if passage.headings else ""
    return passage.text if heading in passage.text else f"{heading}\n{passage.text}".replace("\0", " ")


def _positions(text: str) -> dict[str, set[int]]:
    words, compounds = analyse_text(text)
    positions = defaultdict(set)
    for position, word in enumerate(words):
        for term in (word.term, word.exact, *word.subwords):
            positions[term].add(position)
    for compound in compounds:
        positions[compound.term].add(compound.first)
    return positions


def _source_of(snippet: str, passages: Sequence[Excerpt]) -> int | None:
    """The passage that has most of the snippet. A snippet joins lines and marks its cuts, so it is sought in bits."""
    snippet = snippet.strip("… ")
    probes = [snippet[at : at + _PROBE] for at in range(0, max(len(snippet) - _PROBE, 0) + 1, _PROBE // 2) if snippet]
    shared = [sum(probe in passage.text for probe in probes) for passage in passages]
    return shared.index(most) if (most := max(shared)) else None

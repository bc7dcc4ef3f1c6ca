"""Marking the query's words in snippets."""

from collections.abc import Sequence
from functools import cache, lru_cache

from sontra.kernel.snippets import Snippets, Spans, pack_tokens, pack_word
from sontra.search.messages import DisMax
from sontra.text.chunks import GAP, TO_SPACES
from sontra.text.numbers import AMOUNT, TELEPHONE, find_numbers
from sontra.text.words import analyse, word_forms

_NO_WORDS = (GAP, AMOUNT, TELEPHONE)
_COMMON_SIGNS = "…·¶“”‘—–"
"""They part words as a space does. With a space in their place, far fewer chunks are new to the analyser."""


@lru_cache(maxsize=1 << 16)
def _tokens_of(chunk: bytes) -> bytes:
    text = chunk.decode(errors="replace")
    if chunk.isalnum():
        _, term, exact, subwords, _ = word_forms(text)
        return pack_word(len(text), term, exact, subwords)
    words, compounds = analyse(text)
    others = [(part, part, word.start, word.end) for word in words for part in word.subwords]
    for one in compounds:
        others.append((one.term, one.term, words[one.first].start, words[one.first + one.size - 1].end))
    return pack_tokens(text, [(word.term, word.exact, word.start, word.end) for word in words], others)


@cache
def snippet_kernel() -> Snippets:
    """With the analyser of pages and queries."""
    return Snippets(TO_SPACES, _COMMON_SIGNS, _tokens_of)


class Highlighter:
    def __init__(self, dismaxes: Sequence[DisMax]) -> None:
        self._phrases: set[tuple[str, ...]] = set()
        self._fallback: set[tuple[str, ...]] = set()
        self._numbers: set[str] = set()
        for dismax in dismaxes:
            for matcher in dismax.matchers:
                self._add(matcher.terms, dismax.highlight_last)

    def _add(self, terms: tuple[str, ...], last: bool) -> None:
        if len(terms) == 1 and not terms[0].startswith(_NO_WORDS):
            (self._fallback if last else self._phrases).add(terms)
        elif numbers := [term for term in terms if term.startswith((AMOUNT, TELEPHONE))]:
            # They are no words, so what stands beside them is marked by itself.
            self._numbers.update(numbers)
            self._phrases.update((term,) for term in terms if not term.startswith(_NO_WORDS))
        elif GAP not in "".join(terms):
            self._phrases.add(terms)

    def spans(self, texts: Sequence[str]) -> list[Spans]:
        """Each text's start and end offsets in code points, ascending and apart."""
        found = snippet_kernel().mark(texts, self._phrases)
        if self._numbers:
            found = list(map(self._with_numbers, texts, found))
        if self._fallback and not all(found):
            last = iter(snippet_kernel().mark([t for t, s in zip(texts, found, strict=True) if not s], self._fallback))
            found = [spans or next(last) for spans in found]
        return found

    def _with_numbers(self, text: str, spans: Spans) -> Spans:
        numbers = [(one.start, one.end) for one in find_numbers(text, vietnamese=True) if one.term in self._numbers]
        merged: Spans = []
        for start, end in sorted(spans + numbers):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(merged[-1][1], end))
            else:
                merged.append((start, end))
        return merged

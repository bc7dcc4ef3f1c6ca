"""Changing some words of a query, and leaving the rest as it was typed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from sontra.index.lexicon.bigram_model import BigramModel
from sontra.search.messages import Matcher
from sontra.search.query.parser import Clause
from sontra.text.syllables import slips, sound
from sontra.text.terms import analyse_text
from sontra.text.words import Word, cased_like


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Correction(NamedTuple):
    edits: tuple[Edit, ...]
    needs: tuple[Matcher, ...]
    """Some document must match each."""
    rival: Matcher | None = None
    """And more than match this."""


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The edits do not overlap. Each keeps the case of what it replaces."""
    for start, end, word in sorted(edits, reverse=True):
        text = text[:start] + cased_like(text[start:end], word) + text[end:]
    return text


def placed_words(clause: Clause) -> list[Word]:
    """Its words, with offsets into the whole query."""
    return [
        replace(word, start=word.start + clause.start, end=word.end + clause.start) for word in clause.analysis.words
    ]


def adjacent_runs(text: str, words: Sequence[Word]) -> list[list[Word]]:
    """The words, parted wherever more than space is between two."""
    runs: list[list[Word]] = []
    for word in words:
        if runs and text[runs[-1][-1].end : word.start].isspace():
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def phrase_matcher(*words: str) -> Matcher:
    return Matcher(tuple(word.exact for word in analyse_text(" ".join(words)).words))


def word_matcher(word: Word) -> Matcher:
    """Not the other words with its stem: "animal" does not show that any document still has "animation"."""
    return Matcher((word.exact,), suffix=word.suffix, typed_share=float(word.exact == word.term))


def pair_edits(pair: Sequence[Word], meant: Sequence[str]) -> tuple[Edit, ...]:
    """Both words are claimed, so that no other correction takes away the neighbour that this one rests on."""
    return tuple(
        Edit(word.start, word.end, word.text if _is_already(word, syllable) else syllable)
        for word, syllable in zip(pair, meant, strict=True)
    )


def _is_already(word: Word, syllable: str) -> bool:
    """Perhaps in another accepted spelling, as hoà is hòa."""
    return sound(word.text) == sound(syllable) and not (
        any(slips(word.text, syllable)) or lacks_accents(word, syllable)
    )


def lacks_accents(word: Word, syllable: str) -> bool:
    return word.text.isascii() and not syllable.isascii()


def accent_edits(words: Sequence[Word], restored: Sequence[str], model: BigramModel) -> Iterator[tuple[Edit, Matcher]]:
    """For each word that gains accents: the edit, and a probe for the commoner of the pairs that it is then in."""
    for at, (word, syllable) in enumerate(zip(words, restored, strict=False)):
        pairs = list(pairwise(restored[max(at - 1, 0) : at + 2]))
        if pairs and lacks_accents(word, syllable):
            pair = max(pairs, key=lambda pair: model.uses(*map(model.only, pair)))
            yield Edit(word.start, word.end, syllable), phrase_matcher(*pair)

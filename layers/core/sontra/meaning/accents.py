"""Vietnamese accents from a model's own vocabulary, for syllables of a query that the collection cannot settle.

Tokens are numbered from the commonest, and those that are used together have similar rows. Between them, the two
make a rough model of the language.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from sontra.meaning.messages import Vectors, unit_rows
from sontra.text.vietnamese import fold
from sontra.text.words import cased_like

_WORD = re.compile(r"[^\W_]+")
_LETTERS = {"a": "aăâ", "e": "eê", "o": "oôơ", "u": "uư", "d": "dđ"}
_TONES = "\u0300\u0301\u0303\u0309\u0323"
_REMEMBERED = 512

_COHERENCE = 20.0
"""What a cosine of 1 with a neighbour is worth, in the logarithm of a reading's frequency."""
_PLAIN = 3.0
"""Against a reading without accents, which owes much of its frequency to other languages."""
_GIVEN = 2.0
"""For the collection's commonest reading."""


class _Readings(NamedTuple):
    texts: list[str]
    scores: Vectors
    rows: Vectors


class Accents:
    """`tokens` gives a word's own tokens, and `rows` their rows among the model's `size`."""

    def __init__(self, tokens: Callable[[str], list[int]], rows: Callable[[list[int]], Vectors], size: int) -> None:
        self._tokens, self._rows, self._size = tokens, rows, size
        self._readings = lru_cache(_REMEMBERED)(self._readings_of)

    def restored(self, text: str, guessed: Collection[int]) -> str:
        """Only the words that start at `guessed` may change."""
        if not guessed:
            return text
        words = list(_WORD.finditer(text))
        readings = [self._readings(word[0].lower(), word.start() in guessed) for word in words]
        chosen = {word.start(): new for word, new in zip(words, _likeliest(readings), strict=True)}
        return _WORD.sub(lambda old: cased_like(old[0], chosen[at]) if (at := old.start()) in guessed else old[0], text)

    def _readings_of(self, given: str, is_open: bool) -> _Readings:
        others = {text: self._tokens(text) for text in _accented(fold(given))} if is_open else {}
        # Spellings share a token where the model drops accents or knows neither.
        uses = Counter(own[0] for own in others.values() if len(own) == 1)
        found = {text: own for text, own in others.items() if len(own) == 1 and uses[own[0]] == 1}
        ranks = {given: self._size} | {text: own[0] for text, own in found.items()}
        found = {given: self._tokens(given) or [0]} | found
        scores = [(-_PLAIN if text.isascii() else _GIVEN * (text == given)) - math.log1p(ranks[text]) for text in found]
        rows = np.stack([self._rows(own).mean(axis=0) for own in found.values()])
        return _Readings(list(found), np.array(scores, np.float32), unit_rows(rows))


def _likeliest(words: list[_Readings]) -> list[str]:
    """By the Viterbi algorithm."""
    scores, paths = words[0].scores, [[text] for text in words[0].texts]
    for left, right in pairwise(words):
        joined = scores[:, None] + np.float32(_COHERENCE) * left.rows @ right.rows.T
        scores = joined.max(axis=0) + right.scores
        paths = [[*paths[best], text] for best, text in zip(joined.argmax(axis=0), right.texts, strict=True)]
    return paths[scores.argmax()]


def _accented(plain: str) -> Iterator[str]:
    """Every way to mark its letters. The vocabulary has only those that are written."""
    for letters in product(*(_LETTERS.get(letter, letter) for letter in plain)):
        yield (word := "".join(letters))
        for end, tone in product((at for at, letter in enumerate(plain, 1) if letter in "aeiouy"), _TONES):
            yield unicodedata.normalize("NFC", word[:end] + tone + word[end:])

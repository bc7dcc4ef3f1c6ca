"""Counting the syllables of Vietnamese text, and the runs of them that no punctuation or other word breaks."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, groupby
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sontra.index.lexicon.counts import Counts
from sontra.index.lexicon.layout import Bigram, Unigram
from sontra.index.lexicon.shown_text import ShownTexts
from sontra.index.sequences import Ints, find, numbered
from sontra.kernel.chunk_table import ChunkTable
from sontra.text.syllables import sound
from sontra.text.vietnamese import one_spelling

_ONLY_VIETNAMESE = b"\xe1\xbb"
"""Begins the letters from ề to ỹ. Many Vietnamese pages declare another language."""
_ONE_AT_LEAST_IN = 100
"""Bytes. A Vietnamese name does not make a page Vietnamese."""
_TO_STOPS = bytes(ord(".") if chr(code) in string.punctuation + "\n\t\0" else code for code in range(256))
_SIGNS = re.compile(rb"\xe2[\x80-\xbf]{2}|\xc2[\xa1-\xbf]")
_SPACES = string.whitespace.encode()
_BATCH = 1 << 18
_SHIFT = 32
_LOW = (1 << _SHIFT) - 1
_LONGEST_PHRASE = 6
_COMMON_ONCE_IN = 100_000
"""Syllables. It also bounds how many phrases of each length are common."""


def _is_vietnamese(text: bytes) -> bool:
    return text.count(_ONLY_VIETNAMESE) * _ONE_AT_LEAST_IN > len(text)


class _Spellings(dict[bytes, int]):
    """A number for each syllable as it is written in lower case, and 0 for everything else."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count(1).__next__, {"": 0})

    def __missing__(self, chunk: bytes) -> int:
        word = unicodedata.normalize("NFC", chunk.decode()).lower()
        self[chunk] = self.numbers[word if sound(word) else ""]
        return self[chunk]


class SyllableStream:
    """All Vietnamese text, at two bytes a syllable."""

    def __init__(self) -> None:
        self.spellings = _Spellings()
        self.batches: list[NDArray[Any]] = []

    def add(self, shown: ShownTexts) -> None:
        texts = [
            text
            for text, language in zip(shown.texts, shown.languages, strict=True)
            if language == "vi" or (_ONLY_VIETNAMESE[0] in text and _is_vietnamese(text))
        ]
        if texts:
            stopped = _SIGNS.sub(b".", b".".join([*texts, b""]).replace(b"\xc2\xa0", b" ")).translate(_TO_STOPS)
            table = ChunkTable(_SPACES)
            chunks, _ = table.number(stopped.replace(b".", b" . "))
            numbers = list(map(self.spellings.__getitem__, table.chunks()))
            self.batches.append(np.array(numbers, np.min_scalar_type(len(self.spellings.numbers)))[chunks])


class Ngrams:
    """Spellings of one syllable, such as hòa and hoà, count together under the commonest."""

    def __init__(self, stream: SyllableStream) -> None:
        self._batches, written = stream.batches, list(stream.spellings.numbers)
        uses = np.zeros(len(written), np.int64)
        for batch in self._batches:
            uses += np.bincount(batch, minlength=len(written))
        usual = {one_spelling(word): word for _, word in sorted(zip(uses.tolist(), written, strict=True))}
        self._syllables = sorted(usual.values())
        numbers = dict(zip(self._syllables, count(), strict=False))
        self._numbers = numbered(numbers, [usual[one_spelling(word)] for word in written])
        self._uses = np.bincount(self._numbers, uses).astype(np.int64)
        self.total = int(uses[1:].sum())
        self._bigrams = _count_adjacent(self._numbers[batch] for batch in self._batches)

    def unigrams(self) -> Iterator[tuple[str, tuple[Unigram, ...]]]:
        """By their sounds, in order."""
        rows = sorted(
            (sound(text), (text, uses)) for text, uses in zip(self._syllables, self._uses.tolist(), strict=True)
        )
        return ((key, tuple(row for _, row in own)) for key, own in groupby(rows, itemgetter(0)) if key)

    def bigrams(self) -> Iterator[tuple[str, tuple[Bigram, ...]]]:
        """By their two sounds, in order."""
        (keys, counts), texts = self._bigrams, self._syllables
        sounds = [sound(text) for text in texts]
        ranks = np.unique(sounds, return_inverse=True)[1]
        order = np.lexsort((ranks[keys & _LOW], ranks[keys >> _SHIFT]))
        rows = (
            (f"{sounds[key >> _SHIFT]} {sounds[key & _LOW]}", (texts[key >> _SHIFT], texts[key & _LOW], uses))
            for some in np.array_split(order, len(order) // _BATCH + 1)
            for key, uses in zip(keys[some].tolist(), counts[some].tolist(), strict=True)
        )
        return ((key, tuple(row for _, row in own)) for key, own in groupby(rows, itemgetter(0)))

    def common_phrases(self) -> Iterator[tuple[tuple[str, ...], int]]:
        """With their uses. As in Apriori, a phrase is counted only where both its shorter phrases are common."""
        phrases: list[tuple[str, ...]] = [(text,) for text in self._syllables]
        batches = [self._numbers.astype(np.int32)[batch] for batch in self._batches]
        keys, counts = self._bigrams
        for _ in range(_LONGEST_PHRASE - 1):
            common = counts >= 2 + self.total // _COMMON_ONCE_IN
            keys = keys[common]
            phrases = [(), *(phrases[key >> _SHIFT] + phrases[key & _LOW][-1:] for key in keys.tolist())]
            yield from zip(phrases[1:], counts[common].tolist(), strict=True)
            for batch in batches:
                starts, adjacent = _adjacent(batch)
                at, found = find(keys, adjacent)
                batch.fill(0)
                batch[starts[found]] = at[found] + 1
            keys, counts = _count_adjacent(iter(batches))


def _adjacent(numbers: NDArray[Any]) -> tuple[Ints, Ints]:
    """Where two numbers other than 0 follow each other, and the two as one key."""
    starts = np.logical_and(numbers[:-1], numbers[1:]).nonzero()[0]
    return starts, numbers[starts].astype(np.int64) << _SHIFT | numbers[starts + 1]


def _count_adjacent(batches: Iterator[NDArray[Any]]) -> tuple[Ints, Ints]:
    counts = Counts()
    for batch in batches:
        counts.add(*np.unique(_adjacent(batch)[1], return_counts=True))
    return counts.sums()

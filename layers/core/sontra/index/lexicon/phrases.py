"""A collection's common Vietnamese phrases, by their initials."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from sontra.text.syllables import FUNCTION_WORDS
from sontra.text.vietnamese import fold

_COHESION = 0.4
"""The share of its outer pairs' uses that a term has, as their geometric mean."""


class Phrases:
    def __init__(self, common: Iterable[tuple[tuple[str, ...], int]], titles: bytearray) -> None:
        """`titles` are in lower case."""
        self.uses, self._titles = {" ".join(syllables): uses for syllables, uses in common}, titles

    def by_initials(self) -> dict[str, Counter[str]]:
        found: dict[str, Counter[str]] = defaultdict(Counter)
        initial = cache(lambda syllable: fold(syllable[0]) if syllable != "và" else "")
        for phrase, uses in self.uses.items():
            syllables = phrase.split()
            if syllables[0] not in FUNCTION_WORDS and syllables[-1] not in FUNCTION_WORDS:
                found["".join(map(initial, syllables))][phrase] = uses
        return found

    def is_subject(self, phrase: str) -> bool:
        """Some title has it, and it is one term, as thời khóa biểu is, and not the halves of two."""
        syllables = phrase.split()
        first, last = self.uses[" ".join(syllables[:2])], self.uses[" ".join(syllables[-2:])]
        return self.uses[phrase] >= _COHESION * (first * last) ** 0.5 and phrase.encode() in self._titles

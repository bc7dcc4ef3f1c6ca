"""A collection's abbreviations: those that it defines, and the initials of its common phrases."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from sontra.index.lexicon.layout import Expansion, expansion_key
from sontra.index.lexicon.phrases import Phrases
from sontra.index.lexicon.shown_text import ShownTexts
from sontra.index.segment.layout import StoredFields
from sontra.index.sequences import Ints, distinct
from sontra.kernel.chunk_table import ChunkTable
from sontra.text.definitions import defining_lines, definitions, translated_names
from sontra.text.english import STOP_WORDS
from sontra.text.exact_match import address_term
from sontra.text.terms import analyse_text, terms_of
from sontra.text.vietnamese import fold, is_syllable

_NOT_CAPITALS = bytes(code for code in range(256) if not bytes([code]).isupper())
_STROKED_D = "Đ".encode()
_VOWEL = re.compile("[aeiouy]")
_MOST_MEANINGS = 3
_MOST_WITNESSES = 3
_WITNESS_REACH = 5
_SPELT_INITIALS_FROM = 3
_LEAST_SHARE = 0.3
"""Of the commonest meaning's uses, that another needs."""
_CAPITALISED_SHARE = 0.3
"""If fewer of a word's documents have it in capitals, it is an ordinary word too."""


class Abbreviations:
    def __init__(self) -> None:
        self._defined: dict[str, Counter[str]] = defaultdict(Counter)
        """Documents, by short form and long form."""
        self._translated: dict[str, Counter[str]] = defaultdict(Counter)
        self._witnesses: dict[tuple[str, str], list[tuple[str, ...]]] = defaultdict(list)
        self._capitalised: Counter[bytes] = Counter()
        self._titles = bytearray()

    def add(self, shown: ShownTexts) -> None:
        self._titles += b"".join(_title(one.title) for one in shown.fields if not one.title.isascii())
        joined = b"\n\n".join([b"", *shown.texts, b""])
        ends = (np.fromiter(map(len, shown.texts), np.int64, len(shown.texts)) + 2).cumsum()
        self._capitalised.update(_in_capitals(joined, ends))
        lines: dict[int, list[bytes]] = {number: [] for number, one in enumerate(shown.fields) if one.abbreviations}
        stretches = defining_lines(joined)
        for (start, end), owner in zip(stretches, ends.searchsorted([s for s, _ in stretches]).tolist(), strict=True):
            lines.setdefault(owner, []).append(joined[start:end])
        for number, own in lines.items():
            self._add_document(b"\n\n".join(own).decode(), shown.texts[number], shown.fields[number])

    def _add_document(self, lines: str, text: bytes, fields: StoredFields) -> None:
        """`lines` are those of its text that could define anything."""
        if translated := list(translated_names(lines)):
            self._add_meanings(self._translated, translated, text, fields.address)
        if defined := [*definitions(lines), *(fields.abbreviations if fields.snippet_limit != 0 else ())]:
            self._add_meanings(self._defined, defined, text, fields.address)

    def _add_meanings(
        self, meanings: dict[str, Counter[str]], found: list[tuple[str, str]], text: bytes, address: str | None
    ) -> None:
        for (short, long), written in {(a.lower(), b.lower()): a for a, b in found}.items():
            meanings[short][long] += 1
            witness = (address_term(address),) if address else _terms_around(written, text.decode())
            self._witnesses[short, long] = sorted({*self._witnesses[short, long], witness})[:_MOST_WITNESSES]

    def expansions(
        self, phrases: Iterable[tuple[tuple[str, ...], int]], documents: Callable[[str], int]
    ) -> list[tuple[str, tuple[Expansion, ...]]]:
        """By their keys, in order. `documents` says how many have a term."""
        found: dict[str, set[Expansion]] = defaultdict(set)
        defined = list(self._of_definitions(documents))
        taken = {fold(expansion.typed) for expansion in defined}
        guessed = self._of_initials(Phrases(phrases, self._titles), documents)
        for expansion in (*defined, *(one for one in guessed if one.typed not in taken)):
            found[expansion_key(terms_of(expansion.typed))].add(expansion)
        return [(key, tuple(sorted(found[key]))) for key in sorted(found)]

    def _of_definitions(self, documents: Callable[[str], int]) -> Iterator[Expansion]:
        for short, long_forms in (self._translated | self._defined).items():
            letters, terms = "".join(filter(str.isalnum, short)), terms_of(short)
            is_word = self._is_ordinary_word(short, documents)
            for long in _commonest(long_forms) if len(letters) > 1 and terms else ():
                if terms_of(long) not in ([], terms):
                    witnesses = tuple(filter(None, self._witnesses[short, long])) or (tuple(terms),)
                    yield Expansion(short, long, is_word, witnesses)
                    # An index has no case, so the short form would find every use of the ordinary word.
                    if not is_word and short in self._defined:
                        yield Expansion(long, short, False, witnesses)
                    if _is_free(letters, documents):
                        yield Expansion(letters, long, False, witnesses)

    def _is_ordinary_word(self, short: str, documents: Callable[[str], int]) -> bool:
        """As IT, WHO and CAN may be."""
        words = analyse_text(short).words
        if len(words) != 1 or not (short.isalpha() and _VOWEL.search(fold(short))):
            return False
        if not short.isascii():
            return is_syllable(fold(short))
        return short in STOP_WORDS or not self._is_capitalised(short, documents(words[0].term))

    def _is_capitalised(self, letters: str, documents: int) -> bool:
        return self._capitalised[letters.upper().encode()] >= _CAPITALISED_SHARE * documents

    def _of_initials(self, phrases: Phrases, documents: Callable[[str], int]) -> Iterator[Expansion]:
        for initials, meanings in phrases.by_initials().items():
            if _is_free(initials, documents):
                yield from (Expansion(initials, phrase) for phrase in _commonest(meanings))
            elif len(initials) >= _SPELT_INITIALS_FROM and not (is_syllable(initials) or initials in STOP_WORDS):
                # Pages use the letters without defining them. They may be foreign, so more is asked of the phrase.
                spelt, phrase = max(map(documents, terms_of(initials))), _commonest(meanings)[0]
                if self._is_capitalised(initials, spelt) and meanings[phrase] >= spelt and phrases.is_subject(phrase):
                    yield Expansion(initials, phrase)


def _title(title: str) -> bytes:
    line = title.partition("\n")[0]
    return b"" if line.isascii() else f"{line}\n".lower().encode()


def _in_capitals(joined: bytes, ends: Ints) -> dict[bytes, int]:
    """How many of the texts, which end at `ends`, have each run of capitals, with Đ as D."""
    table, codes = ChunkTable(_NOT_CAPITALS), np.frombuffer(joined, np.uint8)
    leads = (codes == _STROKED_D[0]).nonzero()[0]
    if len(stroked := leads[codes[leads + 1] == _STROKED_D[1]]):
        codes = np.delete(codes, stroked)
        codes[stroked - np.arange(len(stroked))] = ord("D")
        joined, ends = codes.tobytes(), ends - stroked.searchsorted(ends)
    numbers, starts = table.number(joined)
    counts = np.bincount(distinct(ends.searchsorted(starts) << 32 | numbers) & 0xFFFFFFFF)
    return dict(zip(table.chunks(), counts.tolist(), strict=True))


def _terms_around(short: str, text: str) -> tuple[str, ...]:
    """What stands for a document that has no address: a few of its words, from the first line with the short form."""
    before, _, after = text.partition(short)
    before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    piece = " ".join(before.rsplit(" ", _WITNESS_REACH + 1)[-_WITNESS_REACH - 1 :])
    piece += short + " ".join(after.split(" ", _WITNESS_REACH + 1)[: _WITNESS_REACH + 1])
    return tuple(word.exact for word in analyse_text(piece).words) if short in text else ()


def _is_free(letters: str, documents: Callable[[str], int]) -> bool:
    """No page spells them, and they are not a word that a page merely lacks."""
    return not (is_syllable(fold(letters)) or letters in STOP_WORDS or any(map(documents, terms_of(letters))))


def _commonest(meanings: Counter[str]) -> list[str]:
    ranked = sorted(meanings, key=lambda meaning: (-meanings[meaning], meaning))[:_MOST_MEANINGS]
    return [meaning for meaning in ranked if meanings[meaning] >= _LEAST_SHARE * meanings[ranked[0]]]

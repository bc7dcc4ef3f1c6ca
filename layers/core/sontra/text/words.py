"""The words of one chunk, and the terms that they are indexed under."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from sontra.kernel.word_finder import INVISIBLE, NAME, PAIR, find_words
from sontra.text.chunks import GAP
from sontra.text.english import SUFFIX_MARK, stem, suffix_of
from sontra.text.vietnamese import fold, one_spelling

ANALYSER = 2
"""Stored in every segment. It rises whenever the same text would give other terms, and upkeep then rebuilds the parts.

They are searched meanwhile, so a new analyser may add terms but must keep the older ones and their positions.
"""
SUFFIXES_SINCE = 2

LONGEST_TERM = 80
REMEMBERED_WORDS = 1 << 17

_SUBWORDS = re.compile(r"[A-Z]?[a-z]++|[0-9]++|[A-Z]{2,}+s(?![a-z])|[A-Z]+(?![a-z])")
LIGATURE = re.compile("[ßẞœŒæÆðÐ]")
"""Those that no normal form takes apart; and eth, which is typed for đ as the capitals look the same."""
_LIGATURES = str.maketrans({"ß": "ss", "œ": "oe", "æ": "ae", "ð": "đ"})
_TIDY = str.maketrans("’\u2010\u2011", "'--", INVISIBLE)


class Word(Struct, frozen=True, gc=False):
    """What takes one position."""

    start: int
    end: int
    text: str
    """In lower case, as suggestions show it."""
    term: str
    """Without accents, and stemmed."""
    exact: str
    """With its accents. The same as `term` where it has none."""
    subwords: tuple[str, ...] = ()
    """Terms that share its position: of its parts, as in closePeriod or sha256, or of it without ligatures."""
    suffix: str = ""
    """What the stem has lost of it, other than number and tense."""

    @property
    def suffixed(self) -> str:
        """The term that tells it from other words with its stem, if it has a suffix."""
        return self.suffix and self.term + SUFFIX_MARK + self.suffix


class Compound(Struct, frozen=True, gc=False):
    """Several words that are also one term: an identifier, a dotted name, two Han characters."""

    first: int
    size: int
    text: str
    term: str


class ChunkAnalysis(NamedTuple):
    words: tuple[Word, ...]
    compounds: tuple[Compound, ...] = ()


def analyse(chunk: str) -> ChunkAnalysis:
    if chunk.isascii() and chunk.isalnum():
        return ChunkAnalysis((Word(0, len(chunk), *word_forms(chunk)),))
    word_spans, compound_spans = find_words(chunk)
    words = tuple(Word(start, end, *word_forms(chunk[start:end])) for start, end in word_spans.tolist())
    compounds, is_kept = [], False
    for kind, start, end, first, size in compound_spans.tolist():
        if kind == PAIR:
            text, term = "", words[first].term + words[first + 1].term
        else:
            text, term = name_forms(chunk[start:end])
            # The pieces of a name that is too long are left out with it.
            is_kept = bool(text) if kind == NAME else is_kept
        if term and (kind == PAIR or is_kept):
            compounds.append(Compound(first, size, text, term))
    return ChunkAnalysis(words, tuple(compounds))


analyse_cached = lru_cache(maxsize=1 << 16)(analyse)


def _lower(written: str) -> str:
    if written.isascii():
        return written.lower()
    return unicodedata.normalize("NFKC", written if written.isalpha() else written.translate(_TIDY)).lower()


@lru_cache(maxsize=REMEMBERED_WORDS)
def word_forms(written: str) -> tuple[str, str, str, tuple[str, ...], str]:
    """The fields of its `Word`, from `text` on."""
    if written.isascii() and written.isalnum():
        term = stem(text := written[:LONGEST_TERM].lower())
        is_simple = written.isalpha() and (written == text or written.istitle() or written.isupper())
        return text, term, term, () if is_simple else _subwords(written, term), suffix_of(text, term)
    if written.startswith(GAP):
        term = written[:LONGEST_TERM] if written != GAP else ""
        return "", term, term, (), ""
    text = _lower(written)[:LONGEST_TERM].removesuffix("'s")
    bare = text.replace("'", "")
    folded = fold(caseless := bare.casefold())
    term = stem(folded) if folded[-1:].isascii() else folded  # every English ending is ASCII
    exact = term if folded == caseless else one_spelling(bare)
    subwords = word_forms(without_ligatures(text))[1:3] if LIGATURE.search(written) else _subwords(written, term)
    return text, term, exact, subwords, suffix_of(folded, term)


def without_ligatures(lower: str) -> str:
    return lower.translate(_LIGATURES)


def _subwords(written: str, term: str) -> tuple[str, ...]:
    if (written.isalpha() and written[1:].islower()) or not written.isascii() or len(written) > LONGEST_TERM:
        return ()
    subwords = _SUBWORDS.findall(written.partition("'")[0])
    if len(subwords) < 2 and written.isalnum():
        return ()
    if len(subwords) > 6 and not written.isalpha():  # a hash or a key, not a name
        return ()
    terms = dict.fromkeys(map(_subword_term, subwords))
    return tuple([subword for subword in terms if subword and subword != term])


@lru_cache(maxsize=1 << 14)
def _subword_term(subword: str) -> str:
    """A single character has none."""
    return stem(subword.lower()) if len(subword) > 1 else ""


def name_forms(written: str) -> tuple[str, str]:
    """The text and term of its `Compound`. Both are empty if it is too long."""
    text = _lower(written).removesuffix("'s")
    if len(text) > LONGEST_TERM:
        return "", ""
    folded = fold(text)
    # Prose hyphenates at will, so e-mail is also the word email.
    return text, folded if "_" in text or "." in text else stem(folded.replace("-", ""))


def cased_like(typed: str, word: str) -> str:
    return word.upper() if typed.isupper() else word.capitalize() if typed.istitle() else word

"""Other ways to write what a query holds: 5 kg and 5kg, USDA and U.S.D.A., dragonfruit and dragon fruit.

Unlike synonyms they are the same words, so they apply in phrases and exclusions too.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import accumulate, chain, islice, pairwise, product
from operator import attrgetter

from msgspec import Struct

from sontra.text.chunks import IN_TEXT
from sontra.text.english import STOP_WORDS, stem
from sontra.text.numbers import AMOUNT, Number, find_numbers
from sontra.text.terms import analyse_text
from sontra.text.vietnamese import fold, is_syllable
from sontra.text.words import LIGATURE, LONGEST_TERM, Word, analyse_cached, without_ligatures

Terms = tuple[str, ...]

_MOST_VARIANTS = 64
_MOST_PHRASES = 48
_LONGEST_PHRASE = 32
_MOST_RESPACED_WORDS = 4
"""Each costs some reading of the lexicon, and a longer query has other words to go by."""
_LONGEST_SPLIT = 24
_MOST_INITIALS = 6
_TELEPHONE_GROUPS = range(1, 8)
_LOCAL_GROUPS = {7: ((3, 4), (4, 3), (3, 2, 2)), 8: ((4, 4), (2, 2, 2, 2))}
"""How a telephone number without its area code is grouped, by its length."""
_CODE_DIGITS, _CODE_GROUPS = range(6, 13), (2, 3, 4)

_LETTER = r"[^\W\d_]"
_UNIT = re.compile(rf"\s?({_LETTER}{{1,4}}[23]?)(?!\w)")
_LOCAL_NUMBER = re.compile(r"(?<![\w.,])(?<![0-9] )[2-9](?:[-. ]?[0-9]){6,7}(?![-. ,]?[0-9]|\w)")
_DIGIT = re.compile("[0-9]")
_DIGITS = re.compile(r"(?<!\w)[0-9]+")
_GROUPED_CODE = re.compile(r"(?<![\w.,/-])[0-9]{2,4}(?:[-. ][0-9]{2,4}){2,5}(?![-.,/]?\w)")
_CODE_AND_NUMBER = re.compile(rf"(?<!\w)({_LETTER}{{1,4}})([0-9]+)(?!\w)")
_INITIALS = re.compile(rf"(?<![\w.]){_LETTER}(?:\.{_LETTER})+(?!\.?\w)")
_SHORTENED = re.compile(rf"(?<![\w.]){_LETTER}{{1,4}}\.{_LETTER}{{1,4}}(?!\.?\w)")
_AMPERSAND = re.compile(rf"(?<!\w)(?:{_LETTER}+&{_LETTER}+|{_LETTER}{{1,2}} (?:&|and) {_LETTER})(?!\w)")
_REFERENCE = re.compile(r"(?<![\w/])[0-9]+(?:/[^\W_]+(?:-[^\W_]+){0,3}){1,3}(?![\w/])")
_REFERENCE_AS_NAME = re.compile(r"(?<![\w-])[0-9]{1,4}-(?:19|20)[0-9]{2}(?:-[^\W\d_][^\W_]*){1,3}(?![\w-])")
"""As a file's name or an address has it: 15-2020-ND-CP."""
_START, _END = attrgetter("start"), attrgetter("end")
_NO_VOWEL = re.compile("[^aeiouy]{2,}")


class Kind(Enum):
    SPELLING = auto()
    WHOLE = auto()
    """Its words mean more together, as typed, than apart: a telephone number, 15/2020/NĐ-CP."""
    INDIVISIBLE = auto()
    """Its words mean nothing apart: 1,750,000, R&D."""
    GUESS = auto()
    """It counts only where the collection has its terms."""
    RESPACED = auto()
    """A guess with a space more or less."""


class Variant(Struct, frozen=True, gc=False):
    first: int
    size: int
    """It stands for so many words, from `first`."""
    kind: Kind
    spellings: tuple[Terms, ...]
    in_phrases: tuple[Terms, ...]
    """The same, with a term for every position that it takes."""


def find_variants(text: str, vietnamese: bool) -> tuple[Variant, ...]:
    """`vietnamese` says whether any of the collection is."""
    return tuple(islice(_Finder(text, vietnamese).variants(), _MOST_VARIANTS))


def phrases_with(typed: Terms, variants: Sequence[Variant]) -> list[Terms]:
    """The phrase as typed, and with its variants in every combination."""
    found = [(typed, len(typed))]
    # From the right, so that what is put in moves nothing that is still to be replaced.
    for one in sorted(variants, key=lambda one: -one.first) * (len(typed) <= _LONGEST_PHRASE):
        first, end = one.first, one.first + one.size
        open_ones = [terms for terms, untouched in found if end <= untouched]
        found += [(terms[:first] + other + terms[end:], first) for terms in open_ones for other in one.in_phrases]
        del found[_MOST_PHRASES:]
    return list(dict.fromkeys(terms for terms, _ in found))


class _Finder:
    def __init__(self, text: str, vietnamese: bool) -> None:
        self._text, self._vietnamese = text, vietnamese
        self._words = analyse_text(text).words

    def variants(self) -> Iterator[Variant]:
        if _DIGIT.search(self._text):
            yield from self._numbers()
            yield from self._codes()
            yield from self._regrouped() if len(self._text.split()) <= _MOST_RESPACED_WORDS else ()
        if "." in self._text:
            yield from self._without_stops()
        if "&" in self._text or " and " in self._text:
            yield from self._ampersands()
        yield from self._with_stops()
        for word in () if self._text.isascii() else self._words:
            if LIGATURE.search(word.text):
                yield self._variant(word.start, word.end, Kind.SPELLING, [_terms(without_ligatures(word.text))])
        if len(self._words) <= _MOST_RESPACED_WORDS:
            yield from self._respaced()

    def _variant(
        self, start: int, end: int, kind: Kind, spellings: Iterable[Terms], in_phrases: Iterable[Terms] = ()
    ) -> Variant:
        """For the words that this stretch of the text touches."""
        first, last = bisect_right(self._words, start, key=_END), bisect_left(self._words, end, key=_START)
        typed = tuple(word.exact for word in self._words[first:last])
        others = tuple(terms for terms in dict.fromkeys(spellings) if terms != typed)
        return Variant(first, last - first, kind, others, tuple(in_phrases) or others)

    def _numbers(self) -> Iterator[Variant]:
        # Of the places where a telephone number could end, a query means the last.
        numbers = {number.start: number for number in find_numbers(self._text, self._vietnamese)}
        for number in numbers.values():
            if number.term.startswith(AMOUNT):
                yield from self._amount(number.start, number.end, number.term.removeprefix(AMOUNT), Kind.INDIVISIBLE)
            else:
                yield self._telephone(number)
        for found in _DIGITS.finditer(self._text):
            if not any(one.start <= found.start() < one.end and one.groups > 1 for one in numbers.values()):
                # Four digits are mostly a year.
                yield from self._amount(*found.span(), found[0], Kind.SPELLING if found[0][4:] else Kind.GUESS)
        yield from map(self._local_number, _LOCAL_NUMBER.finditer(self._text))

    def _local_number(self, found: re.Match[str]) -> Variant:
        digits = "".join(filter(str.isdigit, found[0]))
        edges = (accumulate(sizes, initial=0) for sizes in _LOCAL_GROUPS[len(digits)])
        grouped = (tuple(digits[start:end] for start, end in pairwise(some)) for some in edges)
        return self._variant(*found.span(), Kind.GUESS, [(digits,), *grouped])

    def _telephone(self, number: Number) -> Variant:
        kind = Kind.WHOLE if number.groups > 1 else Kind.SPELLING
        in_phrases = ((number.term,) * groups for groups in _TELEPHONE_GROUPS)
        return self._variant(number.start, number.end, kind, [(number.term,)], in_phrases)

    def _amount(self, start: int, end: int, digits: str, kind: Kind) -> Iterator[Variant]:
        """With and without separators, and with its unit joined to it or apart."""
        grouped = (AMOUNT + digits,) * -(-len(digits) // 3) if digits[3:] and digits[0] != "0" else ()
        joined = self._text[end : end + 1].isalpha()
        if grouped and not joined:
            plain = [(digits,)] * (kind is Kind.INDIVISIBLE)
            yield self._variant(start, end, kind, [*plain, grouped[:1]], [*plain, grouped])
        if (unit := _UNIT.match(self._text, end)) and (joined or unit[1].lower() not in STOP_WORDS):
            spellings = [_terms(digits + unit[1]), _terms(f"{digits} {unit[1]}")]
            if grouped:
                spellings += [grouped[1:] + _terms(digits[-3:] + unit[1]), grouped + _terms(unit[1])]
            indivisible = joined and kind is Kind.INDIVISIBLE
            yield self._variant(start, unit.end(), kind if indivisible else Kind.SPELLING, spellings)

    def _codes(self) -> Iterator[Variant]:
        for found in _CODE_AND_NUMBER.finditer(self._text):
            yield self._variant(*found.span(), Kind.RESPACED, [_terms(f"{found[1]} {found[2]}")])
        for found in chain(_REFERENCE.finditer(self._text), _REFERENCE_AS_NAME.finditer(self._text)):
            pieces = product(*map(_with_and_without_zero, re.split("[-/]", found[0], maxsplit=3)))
            yield self._variant(*found.span(), Kind.WHOLE, [_terms("/".join(some)) for some in pieces])

    def _regrouped(self) -> Iterator[Variant]:
        """Tariff, account and catalogue numbers are written in groups, or in one."""
        for word in self._words:
            if word.text.isdigit() and len(word.text) in _CODE_DIGITS:
                # Threes alone are part of an amount, a network address or a row of numbers.
                groupings = (groups for groups in _groupings(word.text) if set(map(len, groups)) != {3})
                yield self._variant(word.start, word.end, Kind.GUESS, groupings)
        for found in _GROUPED_CODE.finditer(self._text):
            if len(digits := "".join(filter(str.isdigit, found[0]))) in _CODE_DIGITS:
                yield self._variant(*found.span(), Kind.GUESS, [(digits,)])

    def _without_stops(self) -> Iterator[Variant]:
        for found in _INITIALS.finditer(self._text):
            yield self._variant(*found.span(), Kind.INDIVISIBLE, [_terms(found[0].replace(".", ""))])
        for found in _SHORTENED.finditer(self._text):
            left, right = found[0].split(".")
            if (left + right)[2:] and ((left.istitle() and right.istitle()) or _NO_VOWEL.fullmatch(left + right)):
                is_degree = len(left + right) == 3 and right.istitle()  # Ph.D, but not St.John or fs.c
                yield self._variant(
                    *found.span(), Kind.INDIVISIBLE if is_degree else Kind.WHOLE, [_terms(left + right)]
                )

    def _ampersands(self) -> Iterator[Variant]:
        for found in _AMPERSAND.finditer(self._text):
            left, *_, right = re.split("[ &]", found[0])
            kind = Kind.INDIVISIBLE if "&" in found[0] and max(len(left), len(right)) <= 2 else Kind.WHOLE
            spellings = [_terms(f"{left} {between} {right}") for between in ("", "and", "và")[: 2 + self._vietnamese]]
            yield self._variant(*found.span(), kind, spellings + [_terms(left + right)] * bool((left + right)[2:]))

    def _with_stops(self) -> Iterator[Variant]:
        is_short = len(self._words) <= _MOST_RESPACED_WORDS
        for number, word in enumerate(self._words):
            written = self._text[word.start : word.end]
            if len(word.text) <= _MOST_INITIALS and ((is_short and word.text not in STOP_WORDS) or written.isupper()):
                for whole, pieces in _dotted(word.text, written):
                    yield Variant(number, 1, Kind.GUESS, (whole,), (pieces,))

    def _respaced(self) -> Iterator[Variant]:
        for number, (left, right) in enumerate(pairwise(self._words)):
            if left.text in STOP_WORDS:
                continue
            joined = fold(left.text + right.text)
            if self._text[left.end : right.start] in (" ", ".", ". ") and _could_join(left, right, joined):
                spellings = ((stem(joined[:LONGEST_TERM]),),)
                yield Variant(number, 2, Kind.RESPACED, spellings, spellings)
        for number, word in enumerate(self._words):
            yield from _splits(number, word.text, self._vietnamese)


def _terms(text: str) -> Terms:
    return tuple(word.exact for chunk in IN_TEXT.findall(text) for word in analyse_cached(chunk).words)


def _groupings(digits: str) -> Iterator[Terms]:
    if not digits:
        yield ()
    for size in (size for size in _CODE_GROUPS if size <= len(digits)):
        yield from ((digits[:size], *rest) for rest in _groupings(digits[size:]))


def _with_and_without_zero(piece: str) -> list[str]:
    digit = piece.removeprefix("0")
    return [digit, f"0{digit}"] if len(digit) == 1 and digit.isdigit() else [piece]


@lru_cache(maxsize=1 << 14)
def _dotted(word: str, written: str) -> tuple[tuple[Terms, Terms], ...]:
    """U.K for UK, Ph.D for PhD, and for phd P.hd too. Each is given as one term, and as its words."""
    if not (word.isalpha() and 2 <= len(word) <= _MOST_INITIALS):
        return ()
    cuts = [at for at in range(1, len(written)) if written[:at].istitle() and written[at:].istitle()]
    if not cuts and len(written) == 3 and _NO_VOWEL.fullmatch(fold(written.lower())):
        cuts = [1, 2]
    forms = dict.fromkeys([".".join(word), *(f"{word[:at]}.{word[at:]}" for at in cuts)])
    return tuple(((fold(form),), _terms(form.replace(".", " ") if word.isascii() else form)) for form in forms)


@lru_cache(maxsize=1 << 14)
def _splits(number: int, word: str, vietnamese: bool) -> tuple[Variant, ...]:
    if not word.isalpha() or len(word) > _LONGEST_SPLIT or is_syllable(fold(word)):
        return ()
    splits = dict.fromkeys([*_halves(word), *(_syllables(word, 3) if vietnamese else ())])
    # Plain letters in lower case have no other term than their stem.
    spellings = [(tuple(map(stem, split.split())) if word.isascii() else _terms(split),) for split in splits]
    return tuple([Variant(number, 1, Kind.RESPACED, one, one) for one in spellings])


def _could_join(left: Word, right: Word, joined: str) -> bool:
    both_words = min(len(left.text), len(right.text)) > 1 and joined.isalpha() and joined.isascii()
    return both_words and not is_syllable(joined)


def _halves(word: str) -> Iterator[str]:
    """Each is long enough to be a word by more than chance, or is initials, as in tphcm."""
    for at in range(2, len(word) - 1):
        if _could_be_half(word[:at]) and _could_be_half(word[at:]):
            yield f"{word[:at]} {word[at:]}"


def _could_be_half(half: str) -> bool:
    return (len(half) > 2 and half not in STOP_WORDS) or _NO_VOWEL.fullmatch(half) is not None


def _syllables(word: str, most: int) -> Iterator[str]:
    if is_syllable(fold(word)):
        yield word
    for at in range(2, len(word) - 1) if most > 1 else ():
        if is_syllable(fold(word[:at])):
            yield from (f"{word[:at]} {rest}" for rest in _syllables(word[at:], most - 1))

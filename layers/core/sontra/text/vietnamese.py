"""Vietnamese spelling: accents, where the tone mark sits, and what a syllable looks like."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_TONES = re.compile("[\u0300\u0301\u0303\u0309\u0323]")
# Letters with a stroke have no decomposition. Eth is often typed for đ, as the capitals look the same.
_STROKES = tuple(zip("đðĐÐøØłŁ", "ddDDoOlL", strict=True))
_STROKED = re.compile("[" + "".join(dict(_STROKES)) + "]")
_ACCENTS = re.compile("[\u0300-\u036f]+")
_SYLLABLE = re.compile(r"(?:ngh?|[cgknpt]h|tr|gi|qu|[bcdghklmnprstvx])?[aeiouy]{1,3}(?:ch|n[gh]|[cmnpt])?")
_LONGEST_SYLLABLE = 12
"""Characters, with its marks apart."""
_EITHER_I_OR_Y = re.compile(r"(?:[hklmstv]|qu)y")


def fold(text: str) -> str:
    """The text without accents."""
    if text.isascii():
        return text
    text = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    if text.isascii():
        return text
    for stroked, plain in _STROKES if _STROKED.search(text) else ():
        text = text.replace(stroked, plain)
    return unicodedata.normalize("NFC", text)


def is_syllable(folded: str) -> bool:
    return _SYLLABLE.fullmatch(folded) is not None


def one_spelling(word: str) -> str:
    """The same string for every accepted spelling of a lower-case syllable: hòa and hoà, kỹ and kĩ."""
    return _one_spelling(word) if len(word) <= _LONGEST_SYLLABLE else word


@lru_cache(maxsize=1 << 13)
def _one_spelling(word: str) -> str:
    if not is_syllable(fold(word)):
        return word
    letters = unicodedata.normalize("NFD", word.replace("ð", "đ"))
    bare = unicodedata.normalize("NFC", _TONES.sub("", letters))
    if _EITHER_I_OR_Y.fullmatch(bare):
        bare = bare[:-1] + "i"
    return bare + "".join(_TONES.findall(letters))


_TELEX_LETTERS = {"dd": "đ", "aa": "â", "aw": "ă", "ee": "ê", "oo": "ô", "uow": "ươ", "ow": "ơ", "uw": "ư"}
_TELEX_TONES = dict(zip("fsxrj", "\u0300\u0301\u0303\u0309\u0323", strict=True))


def from_telex(keys: str) -> str | None:
    """The syllable that these keys give in the Telex input method (vieejt: việt), with its tone mark last."""
    tone = re.search("(?<=[aeiouyw])[cghmnpt]*([fsxrj])", keys)
    word = keys[: tone.start(1)] + keys[tone.end() :] if tone else keys
    for typed, letter in _TELEX_LETTERS.items():
        word = word.replace(typed, letter)
    word += _TELEX_TONES[tone[1]] if tone else ""
    return word if word != keys and is_syllable(fold(word)) else None


_VNI_KEYS = re.compile("[a-z]+[1-9][a-z1-9]*")
_VNI_TONES = dict(zip("21435", "\u0300\u0301\u0303\u0309\u0323", strict=True))
# For each key, the letters that it changes. The first that the syllable has is meant.
_VNI_LETTERS = {
    "6": {"e": "ê", "o": "ô", "a": "â"},
    "7": {"quo": "quơ", "uo": "ươ", "u": "ư", "o": "ơ"},
    "8": {"a": "ă"},
    "9": {"d": "đ"},
}


def from_vni(keys: str) -> str | None:
    """The same for the VNI input method, whose digits follow their letter or the syllable (vie6t5, viet65: việt)."""
    word, digits = re.sub("[1-9]", "", keys), set(re.findall("[1-9]", keys))
    tones = [tone for key, tone in _VNI_TONES.items() if key in digits]
    if not _VNI_KEYS.fullmatch(keys) or not is_syllable(word) or len(tones) > 1:
        return None
    for key in sorted(digits & _VNI_LETTERS.keys()):
        if not (typed := next((letters for letters in _VNI_LETTERS[key] if letters in word), None)):
            return None
        word = word.replace(typed, _VNI_LETTERS[key][typed], 1)
    return word + "".join(tones)


_QUESTIONS = (
    "gì, nào, đâu, mấy, là ai, ai là, ai đã, do ai, của ai, bởi ai, cho ai, ở đâu, từ đâu, do đâu, là gì, "
    "điều gì, cái gì, khi nào, lúc nào, thế nào, như thế nào, bao nhiêu, bao lâu, bao giờ, bao xa, "
    "tại sao, vì sao, ra sao, làm sao"
)
# Without its accents, đâu is also đầu and dầu, and mấy is máy.
_ASKING = {spelling for asked in _QUESTIONS.split(", ") for spelling in (asked, fold(asked))} - {"dau", "may", "tu dau"}


def question_words(words: Sequence[str]) -> set[int]:
    """Which of a query's words only make it a question. They are rare in answers, so they would weigh most."""
    found: set[int] = set()
    for size in (1, 2, 3):
        for first in range(len(words) - size + 1):
            if " ".join(words[first : first + size]) in _ASKING:
                found.update(range(first, first + size))
    return found

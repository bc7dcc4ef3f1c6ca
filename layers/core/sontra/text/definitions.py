"""Finding where a text defines an abbreviation: "ký túc xá (KTX)", "WAL (write-ahead log)" or a glossary's line."""

import re
import string
from collections.abc import Iterator, Sequence
from functools import lru_cache

from sontra.kernel.cues import BEYOND_ASCII, Cues, Step
from sontra.text.vietnamese import fold

_SHORT = r"[A-ZĐƯ](?:[a-z]{0,2}[.&-]?[A-ZĐƯ0-9]){1,9}"
# These two patterns begin with the bracket, which a search skips to at once.
_SHORT_INSIDE = re.compile(rf"""\((?<![a-z_]\((?![A-ZĐ]))(?:[^\W\d_]++:? ){{0,6}}["“]?({_SHORT})[s.]?["”]?[),;]""")
_LONG_INSIDE = re.compile(r"""\((?:(?<=[A-ZĐƯ] \()|(?<=[A-Z]s \())["“]?([\w ,&-]{5,120})["”]?\)""")
_SHORT_ALONE = re.compile(
    r"""[A-ZĐƯ][A-ZĐƯ&](?<![\w.&]..)(?<=(?P<first>.).)
    (?P<led>(?<=\[..)|(?<=[-–—:=]\ ..)|(?<=(?:or|as|ay|ắt|là)\ ..))?+
    [A-ZĐƯ&]{0,8}+(?:\.[A-ZĐƯ]{1,4})?+(?!\w)
    (?:(?=(?P<separator>\ ?[:=]\ |\ [-–—]\ |[ \n](?![a-z]))(?P<after>(?i:(?P=first)|[à-ỹ])(?![A-Z])[^\n]{4,120}))
      |(?(led)|(?!)))""",
    re.VERBOSE,
)
"""Only where a long form may begin after it or end before it, since a manual is full of words in capitals."""
_LEAD_IN = re.compile(r"(?: \[|: | [-–—=] |,? (?:or|known as|hay|(?:viết|gọi) tắt(?: là)?) )\Z")
_LINE_START = re.compile(r"(?m)^\W{0,2}(?:\d+\W{1,2})?\Z")
_ORGANISATION = re.compile(
    r"""(?:Tổ\ chức|Trung\ tâm|Ngân\ hàng|Hiệp\ (?:hội|định)|Liên\ (?:minh|đoàn|hợp)|(?:Ủy|Uỷ)\ ban|Cơ\ quan|Tập\ đoàn
    |(?:Tổng\ c|C)(?:ông\ ty|ục)|Chương\ trình|Diễn\ đàn|Đại\ học|Học\ viện|Hội|Viện|Quỹ|Bộ)(?:\ \w+){2,10}\Z""",
    re.VERBOSE,
)
_FOREIGN_INSIDE = re.compile(r"\(([A-Z]{2,8})\)")
_SHORT_BEFORE = re.compile(rf"(?<!\w)({_SHORT})s? $")
_WORD = re.compile(r"\w+")
_STOPS = re.compile(r"[^\w ,&'’-]")
_REACH = 160
_MOST_WORDS = 12
_SURE_FROM = 3
"""Fewer letters fit the words beside them too often by chance."""
_JOINING = frozenset({"a", "an", "and", "for", "in", "of", "on", "the", "to", "và", "của", "về", "các", "cho"})
"""An abbreviation may pass over these."""


def _cues() -> Cues:
    """Looser forms of the patterns above, on UTF-8. Đ and Ư count at their second byte, and steps skip the first."""
    letters, digits = string.ascii_letters.encode(), string.digits.encode()
    capital = string.ascii_uppercase.encode() + b"\x90\xaf"
    not_small = bytes(range(256)).translate(None, string.ascii_lowercase.encode())

    def step(first: bytes, more: bytes = b"") -> Step:
        return Step(first, more + b"\xc4\xc6")

    short = [step(capital), step(capital + b"&", capital + b"&.")]
    sure = [step(capital), step(capital + b"&"), step(capital + b"&.")]
    line_start = step(b"\n", not_small.translate(None, letters + b"\n"))
    return Cues(
        [
            step(b"(", letters + b': "' + BEYOND_ASCII),
            step(capital, letters + b".&-"),
            step(capital + digits, letters + digits + b'.&-"' + BEYOND_ASCII),
            step(b"),;"),
        ],
        [step(capital, b"s"), step(b" "), step(b"(", letters + digits + b'_ ,&-"' + BEYOND_ASCII), step(b")")],
        [*short, step(b":="), step(b" ")],
        [*short, step(b" "), step(b":=-\xe2")],
        [line_start, *short, step(b" "), step(not_small)],
        [line_start, *short, step(b"\n")],
        [step(b" "), step(b"["), *sure],
        [step(b"-:=\x93\x94\xa0"), step(b" "), *sure],
        [step(b" h\xba"), step(b"oa\xaf"), step(b"rsyt"), step(b" "), *sure],
    )


_CUES = _cues()


def defining_lines(text: bytes) -> list[tuple[int, int]]:
    """The (start, end) of the only stretches of UTF-8 text that could define anything. It must begin and end a line."""
    stretches: list[tuple[int, int]] = []
    for at in _CUES.ends(text).tolist():
        if not stretches or at >= stretches[-1][1]:
            # A cue that ends its line is a glossary's term, and the next line is its meaning.
            start, end = text.rfind(b"\n", 0, at) + 1, text.find(b"\n", at + 1)
            if stretches and start <= stretches[-1][1]:
                start = stretches.pop()[0]
            stretches.append((start, end if end >= 0 else len(text)))
    return stretches


def definitions(text: str) -> Iterator[tuple[str, str]]:
    """(short form, long form), where the long form's words give the short form's letters."""
    yield from _in_brackets(text)
    for match in _SHORT_ALONE.finditer(text):
        if long_form := _defined_after(text, match) or _defined_before(text, match):
            yield match[0], long_form


def translated_names(text: str) -> Iterator[tuple[str, str]]:
    """(short form, name), where a body with a Vietnamese name goes by foreign letters: Ngân hàng Thế giới (WB)."""
    for match in () if text.isascii() else _FOREIGN_INSIDE.finditer(text):
        if name := _ORGANISATION.search(_clause_before(text, match.start())):
            yield match[1], name[0].lower()


def _in_brackets(text: str) -> Iterator[tuple[str, str]]:
    for match in _SHORT_INSIDE.finditer(text):
        if long_form := _long_form(match[1], _clause_before(text, match.start())):
            yield match[1], long_form
    for match in _LONG_INSIDE.finditer(text):
        short = _SHORT_BEFORE.search(text, max(match.start() - 32, 0), match.start())
        if short and (long_form := _long_form(short[1], match[1])):
            yield short[1], long_form


def _defined_after(text: str, short: re.Match[str]) -> str:
    """As in "KTX: ký túc xá", or a glossary's row or term. Without brackets, each word gives only its initial."""
    if not short["after"]:
        return ""
    if short["separator"].isspace() and not _LINE_START.search(text, max(short.start() - 8, 0), short.start()):
        return ""
    letters, words = _letters(short[0]), _WORD.findall(_STOPS.split(short["after"])[0].lower())
    sizes = range(len(letters), min(len(words) + 1, _MOST_WORDS)) if len(letters) >= _SURE_FROM else [len(words)]
    return next((" ".join(words[:size]) for size in sizes if _are_initials(letters, words[:size])), "")


def _defined_before(text: str, short: re.Match[str]) -> str:
    """As in "ký túc xá, viết tắt là KTX" or "intensive care unit, or ICU"."""
    start = short.start()
    if len(short[0]) < _SURE_FROM or not (lead_in := _LEAD_IN.search(text, max(start - 16, 0), start)):
        return ""
    letters, words = _letters(short[0]), _WORD.findall(_clause_before(text, lead_in.start()).lower())
    endings = (words[-size:] for size in range(len(letters), min(len(letters) + 3, len(words) + 1)))
    return next((" ".join(own) for own in endings if _are_initials(letters, own)), "")


def _clause_before(text: str, end: int) -> str:
    return _STOPS.split(text[max(end - _REACH, 0) : end].rstrip(' "”'))[-1]


def _letters(short: str) -> str:
    return "".join(_WORD.findall(fold(short).lower()))


def _long_form(short: str, text: str) -> str:
    """The longest ending of the text that the short form abbreviates. One word must be long: electrocardiogram."""
    letters, words = _letters(short), _WORD.findall(text.lower())[-_MOST_WORDS:]
    for first in (number for number, word in enumerate(words) if _given(letters, word)):
        own = words[first:]
        is_enough = len(own) > 1 or (own[0].isalpha() and _SURE_FROM <= len(letters) <= len(own[0]) // 4)
        if is_enough and _stands_apart(letters, own) and _abbreviates(letters, own):
            return " ".join(own)
    return ""


def _stands_apart(letters: str, words: Sequence[str]) -> bool:
    return not _JOINING & {words[0], words[-1]} and letters not in map(fold, words)


def _are_initials(letters: str, words: Sequence[str]) -> bool:
    if len(words) < len(letters) or not letters.endswith(fold(words[-1][0])):
        return False
    every, weighty = (fold("".join(word[0] for word in words if word not in left)) for left in ((), _JOINING))
    return letters in (every, weighty) and _stands_apart(letters, words)


def _abbreviates(letters: str, words: Sequence[str]) -> bool:
    """Each word gives its initial, and perhaps more of its letters, in order."""
    reached = {0}
    for word in words:
        passed = reached if word in _JOINING else set()
        reached = passed | {at + size for at in reached for size in range(1, _given(letters[at:], word) + 1)}
        if not reached:
            return False
    return len(letters) in reached


@lru_cache(maxsize=1 << 12)
def _given(letters: str, word: str) -> int:
    """How many of the first letters the word could give. The X of XML is that of "extensible"."""
    word = fold(word)
    word = word[1:] if word.startswith("ex") and letters.startswith("x") else word
    if word[:1] != letters[:1]:
        return 0
    rest = iter(word)
    return next((size for size, letter in enumerate(letters) if letter not in rest), len(letters))

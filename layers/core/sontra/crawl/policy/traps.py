"""Telling a site that makes up pages for ever from one that has many.

Neither an address nor a count can tell them apart, but what the pages say can. A page is repetitive when, but for
the numbers of its own address, it says what a page on the way to it said. Each such page adds to the cost of the
trail behind its links, a page with something new clears it, and links are not followed past a budget.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from sontra.ledger.urls import Trail
from sontra.records import Document

BUDGET = 20_000
_SAME_BYTES = BUDGET // 2
_REPETITIVE = BUDGET // 25
_LISTING = 1
"""The cost of a repetitive page that leads to new addresses of another shape, as a list of bare links does."""
_REMEMBERED = 3
_EXHAUSTED_AFTER = 40
_MOST_TEXTS = 200_000
_LONGEST_OUTLINED = 50_000
_NEAR = 10

_NUMBER = re.compile(r"[-\d](?<!\w.)(?<!\d[.,].)(?:(?<=-)\d)?+(?<!-)\d{0,17}(?!\w|[.,]\d)")
"""A whole number by itself. Looking behind only after the first character lets a search skip to one."""
_YEAR = re.compile(r"\d{4}")
_REFERENCE = re.compile(r"(?<![\w:.-])(?=[\w:.-]*\d)[\w:.-]{8,}")
# When a page was served, and how long that took.
STAMP = re.compile(r"\d(?<!\d\d)(?:\d?:\d\d:\d\d|\d*\.\d+ ?(?:s|secs?|seconds|ms|giây))\b")
_TOKEN = re.compile(r"[\w-]*\d[\w-]*|(?<==)[^&]*")
_CALENDAR = re.compile(
    r"calendar|\blich\b|[?&/_-](?:year|month|week|day|date|thang|ngay)[=/]|(?<!\d)[12]\d{3}[-/][01]?\d(?!\d)"
    r"|(?<!\d)[12]\d{3}[01]\d[0-3]\d(?!\d)",
    re.IGNORECASE,
)
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?|tháng (?:mười )?\w+"
)
_DATED = re.compile(rf"\b(?:{_MONTH})\b.{{1,8}}\b\d{{4}}\b", re.IGNORECASE)
# Days, weeks and years, but not other figures: a daily table of prices says something new each day.
_DATE_PARTS = re.compile(
    rf"\b(?:{_MONTH}|(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun|thứ \w+|chủ nhật"
    r"|\d\d?\.\d\d?\.\d{4}|(?<!\d[.,])(?:[0-5]?\d(?:st|nd|rd|th)?|[12]\d{3})(?![.,]\d))\b",
    re.IGNORECASE,
)


class Likeness(NamedTuple):
    """Digests of a page, each ignoring more than the one before."""

    body: int
    """Of its bytes, without its own address."""
    exact: int
    """Of what it says. Where it looks replaced, without what an error page says of the request: address, time, id."""
    text: int
    """Of its lines in any order, and without its dates if it may be a calendar's."""
    outline: int
    """Of that without the numbers of its own address."""


def likeness_of(url: str, body: bytes, documents: Sequence[Document], replaced: bool) -> Likeness:
    exact = text = outline = "\n".join([documents[0].title, documents[0].text, *(one.id for one in documents[1:])])
    tail = url.split("/", 3)[3]
    if "?" in tail:
        # Every way of sorting one list has an address of its own.
        text = outline = "\n".join(sorted(exact.split("\n")))
    numbers = [int(number[:18]) for number in re.findall(r"\d+", tail)]
    if numbers and len(exact) <= _LONGEST_OUTLINED:
        text = STAMP.sub("", text)
        outline = _without_numbers_near(text, numbers)
        if _CALENDAR.search(tail) or (_YEAR.search(exact) and _DATED.search(exact)):
            undated = _DATE_PARTS.sub("", STAMP.sub("", exact))
            text = outline = " ".join(re.findall(r"\w+", _without_numbers_near(undated, numbers)))
    if replaced and len(exact) <= _LONGEST_OUTLINED:
        exact = _REFERENCE.sub("", _without_address(exact.encode(), tail).decode(errors="replace"))
    return Likeness(crc32(_without_address(body, tail)), *(crc32(said.encode()) for said in (exact, text, outline)))


def _without_address(said: bytes, tail: str) -> bytes:
    """A page that answers for any address often repeats the one that it was asked for."""
    path, _, query = f"/{tail}".partition("?")
    for piece in dict.fromkeys((query, query.replace("&", "&amp;"), path, unquote(path))):
        said = said.replace(piece.encode(), b"") if len(piece) > 1 else said
    return said


class Traps:
    """One source's trap detector. Trails stop chains, and counting repeats by URL shape stops traps that branch."""

    def __init__(self) -> None:
        self._texts: set[int] = set()
        self._repeats: Counter[str] = Counter()

    def onward(self, url: str, trail: Trail, likeness: Likeness, new_links: Sequence[str]) -> Trail | None:
        """The trail that a page's new links inherit, or None if they are not to be followed."""
        shape = shape_of(url)
        self._count_repeat(shape, likeness.text)
        repetitive, exhausted = likeness.outline in trail.outlines, self._repeats[shape] >= _EXHAUSTED_AFTER
        cost = 0
        if likeness.body in trail.bodies:
            cost = trail.cost + _SAME_BYTES
        elif (repetitive or exhausted) and any(self._promising(link, shape) for link in new_links):
            cost = trail.cost + _LISTING
        elif exhausted:
            return None
        elif repetitive:
            cost = trail.cost + _REPETITIVE
        if cost > BUDGET:
            return None
        return Trail(
            (*trail.outlines, likeness.outline)[-_REMEMBERED:], (*trail.bodies, likeness.body)[-_REMEMBERED:], cost
        )

    def _count_repeat(self, shape: str, text: int) -> None:
        if text in self._texts:
            self._repeats[shape] += 1
            return
        self._repeats.pop(shape, None)
        if len(self._texts) >= _MOST_TEXTS:
            self._texts.clear()
        self._texts.add(text)

    def _promising(self, link: str, own_shape: str) -> bool:
        shape = shape_of(link)
        is_date = _CALENDAR.search(link.split("/", 3)[3])
        return shape != own_shape and self._repeats[shape] < _EXHAUSTED_AFTER and not is_date


def shape_of(url: str) -> str:
    """An address without what varies between pages of one kind: numbers, ids and the values of parameters."""
    _, _, host, tail = url.split("/", 3)
    path, _, query = _TOKEN.sub("#", tail).partition("?")
    return f"{host}/{path}{'?' * bool(query)}"


def _without_numbers_near(text: str, numbers: list[int]) -> str:
    def kept(found: re.Match[str]) -> str:
        return "" if any(abs(abs(int(found[0])) - number) <= _NEAR for number in numbers) else found[0]

    return _NUMBER.sub(kept, text)

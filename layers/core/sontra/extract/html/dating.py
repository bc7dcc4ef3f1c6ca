"""A page's date: the one that it shows by its headline or calls its own, or else the one that it declares."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from operator import itemgetter
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sontra.extract.datelines import Role, role_of, time_in
from sontra.extract.dates import header_moment, is_time_of_serving, moment_or_none, wall_clock
from sontra.extract.html.head import Head
from sontra.extract.html.nosnippet import is_bracketed
from sontra.extract.html.placement import Placement, line_around
from sontra.extract.labels import language_of, one_line
from sontra.extract.results import Fetched
from sontra.extract.written_dates import Order, WrittenDate, implied_order, proven_order, usual_order, written_dates

_MARKED = "time,[itemprop^=date]"
_CANDIDATES = f'{_MARKED},:lexbor-contains("20"),:lexbor-contains("199")'
_YEARS = re.compile(r"20\d\d(?!\d)"), re.compile(r"199\d(?!\d)")
"""Apart, since a pattern that begins with fixed characters is searched many times faster."""
_YEAR = re.compile(r"(?:199|20\d)\d(?!\d)")
_NAMED_DATE = re.compile(r"(?<!up)(?<!candi)(?<!vali)date|time|publish|posted|created|byline|meta|ngay", re.IGNORECASE)
_NAMED_PUBLISHED = re.compile(r"publish|pubdate|datemodified|entry-date|post-?date", re.IGNORECASE)
_NAMED_OTHER = re.compile(r"(?:start|end)-?date|dt(?:start|end)|deadline|expir|event-?date", re.IGNORECASE)
_CODE = ("pre", "code", "kbd", "samp", "tt", "textarea", "option")
_MOST_CANDIDATES = 40
_LINE_CHARACTERS = 250
_SAMPLE_CHARACTERS = 2000
_DAY = timedelta(days=1)


class _Shown(NamedTuple):
    node: LexborNode
    role: Role
    line: str
    written: WrittenDate | None
    stated: datetime | None
    """What its element says in an attribute."""


def page_date(body: LexborNode | None, head: Head, language: str, fetched: Fetched) -> int | None:
    """`body` is without its navigation, and `language` is the whole tag that the page declares, such as `en-GB`."""
    declared = [moment for moment in head.dates() if not is_time_of_serving(moment, fetched.headers)]
    moment = (_shown_date(body, head, language, declared, fetched) if body else None) or next(iter(declared), None)
    return wall_clock(moment) if moment else None


def _shown_date(
    body: LexborNode, head: Head, language: str, declared: list[datetime], fetched: Fetched
) -> datetime | None:
    text = body.text()
    selector = _CANDIDATES if any(year.search(text) for year in _YEARS) else _MARKED
    nodes = list({node.mem_id: node for node in body.css(selector)}.values())
    half = _MOST_CANDIDATES // 2
    shown = [one for node in nodes[:half] + nodes[half:][-half:] for one in _shown_in(node)]
    if not (datelines := [one for one in shown if one.role]):
        return None
    order = proven_order([one.written for one in shown if one.written]) or usual_order(_language(text, language))
    place = Placement(body, f"{head.title} {head.first('og:title')}", [one.node for one in datelines])
    served = header_moment(fetched.headers.get("date", ""))
    for one in _best_first(datelines, place, declared):
        moment = _moment(one, (one.written and implied_order(one.written, one.line, fetched.url)) or order, declared)
        if moment and not (served and _is_clock_or_future(one, moment, place, served)):
            return moment
    return None


def _language(text: str, declared: str) -> str:
    text = one_line(text, _SAMPLE_CHARACTERS)
    if not (language := language_of(declared, text)):
        # It needs numpy, which would otherwise slow the start of every extraction process.
        from sontra.text.language import guess_language

        language = guess_language(text)
    return declared if declared.lower().startswith(language) and language else language


def _best_first(datelines: list[_Shown], place: Placement, declared: list[datetime]) -> Iterator[_Shown]:
    """Near the headline, what is seen comes before mere markup, and the article's own before what follows it."""
    own = [one for one in datelines if not place.is_about_another(one.node)]
    near = [
        ((not one.node.text(strip=True), place.has_left_article(one.node), distance), one)
        for one in own
        if (distance := place.distance_from_headline(one.node)) is not None
    ]
    yield from (one for _, one in sorted(near, key=itemgetter(0)))
    yield from (one for one in own if _agrees(one, declared))
    if not declared:
        yield from (one for one in own if one.role == Role.LABELLED)
        times = [one for one in own if one.node.tag == "time" and not place.is_above_headline(one.node)]
        yield from times[:1] if len(times) <= 2 else ()


def _shown_in(node: LexborNode) -> Iterator[_Shown]:
    tag = node.tag
    if tag in _CODE:
        return
    attributes = node.attributes
    value = attributes.get("datetime") or (attributes.get("content") if "itemprop" in attributes else None)
    if not (value or tag == "time" or _YEAR.search(node.text(deep=False))):
        return
    parent = node.parent.attrs.get("class") if node.parent else ""
    names = f"{attributes.get('class')} {attributes.get('itemprop')} {'pubdate' * ('pubdate' in attributes)}"
    if _NAMED_OTHER.search(names) or is_bracketed(node.text(deep=tag == "time" or bool(value))):
        return
    is_set_apart = tag == "time" or bool(_NAMED_DATE.search(f"{names} {parent}"))
    least = Role.LABELLED if _NAMED_PUBLISHED.search(names) else Role.MENTION
    stated = moment_or_none(value)
    pieces = [node] if tag == "time" or value else [one for one in node.iter(include_text=True) if _has_year(one)]
    for piece in pieces[:3]:
        before, own, after = (unicodedata.normalize("NFC", part) for part in line_around(piece))
        line = f"{before} {own} {after}"
        if len(line) > _LINE_CHARACTERS and is_set_apart and len(own) < _LINE_CHARACTERS and not before:
            line = f" {own}"
        if len(line) > _LINE_CHARACTERS or is_bracketed(line):
            continue
        start, end = len(before) + 1, len(before) + 1 + len(own)
        dates = list(written_dates(line))
        is_range = len(dates) == 2 and re.fullmatch(
            r" ?(?:[-–—~]|to|đến(?: ngày)?) ?", line[dates[0].end : dates[1].start]
        )
        written: list[WrittenDate | None] = [one for one in dates if one.start < end and one.end > start]
        for found in written or [None] * bool(stated):
            role = role_of(line, found or WrittenDate(start, end, None, None), is_set_apart)
            yield _Shown(
                piece if piece.is_element_node else node,
                Role.MENTION if is_range else max(role, least),
                line,
                found,
                stated,
            )


def _has_year(node: LexborNode) -> bool:
    return node.is_text_node and bool(_YEAR.search(node.text_content or ""))


def _moment(shown: _Shown, order: Order, declared: list[datetime]) -> datetime | None:
    """The day that is written, at the time that markup or the line gives. Markup also settles 01/02/2026."""
    if shown.written is None:
        return shown.stated
    known = [shown.stated, *declared] if shown.stated else declared
    readings = [day for day in (shown.written.day(order), shown.written.day_first, shown.written.month_first) if day]
    if same := next((one for day in readings for one in known if one.date() == day), None):
        return same
    day = next((day for day in readings if _is_near(day, known)), None) or shown.written.day(order)
    return datetime.combine(day, time_in(shown.line)) if day else None


def _agrees(shown: _Shown, declared: list[datetime]) -> bool:
    days = (shown.written.day_first, shown.written.month_first) if shown.written else ()
    return any(day and _is_near(day, declared) for day in days)


def _is_near(day: date, moments: list[datetime]) -> bool:
    """The same day, in some zone."""
    return any(abs(one.date() - day) <= _DAY for one in moments)


def _is_clock_or_future(shown: _Shown, moment: datetime, place: Placement, served: datetime) -> bool:
    is_today = _is_near(moment.date(), [served])
    if not is_today:
        return moment.date() > served.date()
    return shown.role == Role.BARE and place.is_outside_article(shown.node)

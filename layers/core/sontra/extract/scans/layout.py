"""Recognised lines as a file's content: its paragraphs, the opening that has its title, and its date."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time
from statistics import median

from msgspec.structs import replace

from sontra.extract.formats.content import Block, Content
from sontra.extract.formats.hyphens import rejoined
from sontra.extract.formats.plain import paragraphs
from sontra.extract.written_dates import written_dates
from sontra.records import ScannedLine, ScannedPage
from sontra.text.vietnamese import fold

_MUCH_LARGER = 1.5
_HYPHEN_AT_END = re.compile(r"(?<=[a-z])-\n(?=[a-z])")
_DATED_ROWS = 12
_PLACE_AND_DAY = re.compile(r"^.{2,30}[,.] ?ngay\W*(\d\d?)\W*th[a-z]{2,4}\W*(\d\d?)\W*n[a-z]{2,3}\W*(\d{4})\W*$")
_DATE_LABEL = re.compile(r"(?:dated?|ngay|[\w. ]{2,30},(?: ngay)?)?\W*")
_SAME_LINE = 85


def paragraphs_of(lines: Sequence[ScannedLine], own: str = "") -> list[str]:
    """`own` is the page's real text, such as a stamp. It comes last, in place of what was recognised of it."""
    if not lines:
        return paragraphs(own)
    if exact := [line for line in map(_plain, own.splitlines()) if line]:
        from rapidfuzz.fuzz import ratio

        lines = [line for line in lines if not any(ratio(_plain(line.text), one) >= _SAME_LINE for one in exact)]

    [text], _ = rejoined([_HYPHEN_AT_END.sub("\x02", "\n".join(line.text for line in lines))])
    return [*paragraphs(text), *paragraphs(own)]


def image_content(sheets: int, recognised: Sequence[ScannedPage]) -> Content:
    lines = {page.number: page.lines for page in recognised}
    blocks = [
        Block(text, anchor=f"page={number + 1}" if number and not at else "")
        for number in sorted(lines)
        for at, text in enumerate(paragraphs_of(lines[number]))
    ]
    unread = [number for number in range(sheets) if number not in lines]
    return with_opening(Content(blocks, opening=[], scans=unread, needs_ocr=bool(unread)), lines.get(0, ()))


def with_opening(content: Content, first_page: Sequence[ScannedLine]) -> Content:
    """With the title and the date that the first page shows."""
    if not first_page:
        return content
    opening = _opening(first_page)
    return replace(content, opening=opening, date=_date_in(opening) or content.date)


def _opening(lines: Sequence[ScannedLine]) -> list[Block]:
    """From the top down. What stands side by side, as in a letterhead, is a row with tabs between its cells."""
    usual = median(line.height for line in lines)
    rows: list[list[ScannedLine]] = []
    for line in sorted(lines, key=lambda line: line.middle):
        if rows and line.middle - rows[-1][0].middle < usual / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [
        Block(
            "\t".join(line.text for line in sorted(row, key=lambda line: line.left)),
            is_prominent=len(row) == 1 and row[0].height >= _MUCH_LARGER * usual and len(row[0].text) > 3,
        )
        for row in rows
    ]


def _date_in(opening: Sequence[Block]) -> int | None:
    """The day that heads a letter or notice. The file's own date says only when it was scanned."""
    for cell in (cell for block in opening[:_DATED_ROWS] for cell in block.text.split("\t")):
        if found := _PLACE_AND_DAY.search(_plain(cell)):
            cell = "{}/{}/{}".format(*found.groups())
        for written in written_dates(cell):
            is_alone = _DATE_LABEL.fullmatch(_plain(cell[: written.start])) and not cell[written.end :].strip(" .")
            if is_alone and (day := written.day("day first" if found or not cell.isascii() else "")):
                return int(datetime.combine(day, time(), UTC).timestamp())
    return None


def _plain(text: str) -> str:
    return " ".join(fold(text.lower()).split())

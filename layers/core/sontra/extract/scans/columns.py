"""Columns of running text that Tesseract has read across, as it does when they are short. Tables stay in rows."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from sontra.records import ScannedLine

_FEWEST_ROWS, _FEWEST_WORDS = 3, 4
_RUNNING_ON = 0.5
"""The share of a column's later lines that begin in lower case. A table's cells begin with a capital or a figure."""
_FARTHEST = 5
"""From one line of a column to the next, in heights of a word."""


class Cell(NamedTuple):
    """A stretch of a line between wide gaps."""

    line: ScannedLine
    right: int


Row = Sequence[Cell]


def in_reading_order(rows: Sequence[Row]) -> Iterator[ScannedLine]:
    at = 0
    while at < len(rows):
        columns, count = _columns_from(rows[at:]) if len(rows[at]) > 1 else ([], 0)
        if columns and all(map(_is_running_text, columns)):
            yield from (line for column in columns for line in column)
            at += count
        else:
            yield _across(rows[at])
            at += 1


def _columns_from(rows: Sequence[Row]) -> tuple[list[list[ScannedLine]], int]:
    """The lines under each cell of the first row, for as many rows as leave the gaps between them open."""
    first = rows[0]
    columns = [[cell.line] for cell in first]
    gaps = [cell.line.left - 2 * cell.line.height for cell in first[1:]]
    for count, row in enumerate(rows[1:], 1):
        places = [sum(gap < cell.line.left for gap in gaps) for cell in row]
        is_near = 0 < row[0].line.middle - rows[count - 1][0].line.middle < _FARTHEST * first[0].line.height
        is_across = any(cell.line.left <= gap < cell.right for cell in row for gap in gaps)
        if is_across or not is_near or len(set(places)) < len(row):
            return columns, count
        for place, cell in zip(places, row, strict=True):
            columns[place].append(cell.line)
    return columns, len(rows)


def _is_running_text(column: Sequence[ScannedLine]) -> bool:
    if len(column) < _FEWEST_ROWS or median(len(line.text.split()) for line in column) < _FEWEST_WORDS:
        return False
    return sum(line.text[0].islower() for line in column[1:]) >= _RUNNING_ON * (len(column) - 1)


def _across(row: Row) -> ScannedLine:
    first = row[0].line
    return ScannedLine("\t".join(cell.line.text for cell in row), first.left, first.middle, first.height)

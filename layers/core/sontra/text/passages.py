"""Cutting a document into the passages that are embedded.

Cuts depend only on nearby text, so an edit changes few passages.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sontra.records import Document, Heading

CUTTING = 1
"""Part of a model's identity. Raise it when the same document gives other passages."""
MOST_PASSAGES = 2000
"""Of one document, which is about 300 pages."""

Span = tuple[int, int]
"""From and to, in code points."""

# With its title, a passage of the usual size fills the 128 tokens that small models are trained on.
_USUAL = 420
_ENOUGH = 250
_LEAST = 80
_LABEL = 120
_LINE = re.compile(r"\S(?:.*\S)?")
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*|(?<=[.!?…;])\s+|(?<=[。！？])\s*", r"(?<=[,:])\s+", r"\s+")]


class Passage(NamedTuple):
    start: int
    end: int
    text: str
    """What is embedded: the document's title, the section's heading, and the passage."""


def passages_of(document: Document) -> list[Passage]:
    """A document without text has one empty passage, for its title and description."""
    title, headings = document.title[:_LABEL], document.headings
    offsets, passages = [heading.offset for heading in headings], []
    for start, end in islice(cut_passages(document.text, headings), MOST_PASSAGES):
        text, after = document.text[start:end], bisect_right(offsets, start)
        labels = dict.fromkeys([title, headings[after - 1].text[:_LABEL] if after else ""])
        passages.append(Passage(start, end, "\n".join([*(one for one in labels if not text.startswith(one)), text])))
    summary = f"{title}\n{document.description[:_USUAL]}".strip()
    return passages or [Passage(0, 0, summary)] * bool(summary)


def cut_passages(text: str, headings: Sequence[Heading] = ()) -> Iterator[Span]:
    """Short lines are joined and long ones are cut evenly, between sentences where that is possible."""
    for start, end in _runs(text, {heading.offset for heading in headings}):
        while (pieces := math.ceil((end - start) / _USUAL)) > 1:
            stop, following = _break_near(text, start + (end - start) // pieces, (end - start) // pieces // 3)
            yield start, stop
            start = following
        yield start, end


def _runs(text: str, sections: set[int]) -> Iterator[Span]:
    """Whole lines. A section begins a new run, unless what came before it is too little to stand alone."""
    start = end = -1
    for line in _LINE.finditer(text):
        if start >= 0 and end - start >= (_LEAST if line.start() in sections else _ENOUGH):
            yield start, end
            start = -1
        start, end = line.start() if start < 0 else start, line.end()
    if start >= 0:
        yield start, end


def _break_near(text: str, place: int, reach: int) -> Span:
    """The gap of the strongest kind within reach."""
    for pattern in _BREAKS:
        if gaps := [gap.span() for gap in pattern.finditer(text, place - reach, place + reach)]:
            return min(gaps, key=lambda gap: abs(gap[0] - place))
    return place, place

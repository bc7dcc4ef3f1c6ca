"""Giving hits their snippets, highlights and sections."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from urllib.parse import quote

from sontra.index.segment.fields import POSITION_BITS
from sontra.index.segment.layout import StoredFields, TextBlock
from sontra.kernel.snippets import AROUND, LENGTH, ROWS, START, Passage
from sontra.search.execute.highlighting import Highlighter, snippet_kernel
from sontra.search.execute.hits import BestPassage
from sontra.search.results import Hit

BREAK = " · "
"""Stands between cells, and between lines that would otherwise read as one sentence."""

Source = tuple[Hit, StoredFields, BestPassage]

_SHEETS = frozenset(("xlsx", "xls", "ods", "csv", "tsv"))
_ROWS_IN_A_PASSAGE = 12
_IN_FRAGMENTS = "/?:@!$&'()*+,;=%"
_PLAIN_FRAGMENT = re.compile(r"[\w.-]*", re.ASCII)


def add_snippets(sources: Sequence[Source], highlighter: Highlighter) -> None:
    """A hit by words whose best passage has nothing to highlight shows its description, if it has one."""
    passages = [
        _best_row(fields, block, position, highlighter)
        if hit.filetype in _SHEETS
        else _passage(AROUND, fields, block, position)
        for hit, fields, (block, position) in sources
    ]
    texts, described = snippet_kernel().cut(passages), []
    for (hit, fields, passage), text, spans in zip(sources, texts, highlighter.spans(texts), strict=True):
        hit.snippet, hit.highlights = text, spans
        is_apt = bool(spans or (hit.by_meaning and text))
        if not is_apt and fields.description:
            described.append((hit, _start_of(fields.description, fields)))
        elif is_apt and passage[0].anchors:
            _add_section(hit, fields, *passage)
    if described:
        texts = snippet_kernel().cut([passage for _, passage in described])
        for (hit, _), text, spans in zip(described, texts, highlighter.spans(texts), strict=True):
            hit.snippet, hit.highlights = text, spans


def _length(fields: StoredFields) -> int:
    return LENGTH if fields.snippet_limit is None else min(fields.snippet_limit, LENGTH)


def _passage(kind: int, fields: StoredFields, block: TextBlock, position: int) -> Passage:
    following, offsets = bisect_right(block.positions, position) or 1, block.offsets
    end = offsets[following] if following < len(offsets) else len(block.text)
    word = max(position - block.positions[following - 1], 0)
    return block.text, kind, _length(fields), offsets[following - 1], end, word, block.nosnippet


def _start_of(text: str, fields: StoredFields) -> Passage:
    return text.encode(), START, _length(fields), 0, 0, 0, ()


def _best_row(fields: StoredFields, block: TextBlock, position: int, highlighter: Highlighter) -> Passage:
    """The row of a sheet that has most of the query's words. The best passage may begin in a row above it."""
    rows = snippet_kernel().cut([_passage(ROWS, fields, block, position)])[0].split("\n")[:_ROWS_IN_A_PASSAGE]
    found = zip(rows, highlighter.spans(rows), strict=True)
    row, spans = max(found, key=lambda one: len({one[0][first:last].lower() for first, last in one[1]}))
    if spans and spans[0][1] < _length(fields):
        return _start_of(row, fields)
    return _passage(AROUND, fields, block, position)


def _add_section(hit: Hit, fields: StoredFields, block: TextBlock, position: int) -> None:
    number = bisect_right(block.section_positions, position) - 1
    if hit.url and number >= 0 and block.section_positions[number] >> POSITION_BITS == position >> POSITION_BITS:
        hit.section_url = at_anchor(hit.url, block.anchors[number])
        hit.section = (block.headings[number] if fields.snippet_limit is None else "") or None


def at_anchor(url: str, anchor: str) -> str:
    fragment = anchor if _PLAIN_FRAGMENT.fullmatch(anchor) else quote(anchor, safe=_IN_FRAGMENTS)
    return f"{url.partition('#')[0]}#{fragment}"

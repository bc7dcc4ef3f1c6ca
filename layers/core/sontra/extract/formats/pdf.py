"""PDF. Each page gets the anchor that viewers open it by, and bookmarks become headings."""

import ctypes
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby

import pypdfium2
from pypdfium2 import raw

from sontra import limits
from sontra.extract.dates import date_or_none
from sontra.extract.formats.content import Block, Content
from sontra.extract.formats.hyphens import rejoined
from sontra.extract.formats.pdf_forms import field_values
from sontra.extract.formats.pdf_hidden import shown_text
from sontra.extract.formats.pdf_text import sized_lines, text_of
from sontra.extract.results import Unreadable
from sontra.extract.scans.layout import paragraphs_of, with_opening
from sontra.extract.scans.noticing import Noticer, has_covers
from sontra.records import ScannedPage

_DATE = re.compile(r"(?:D:)?(\d{8})")
_LARGER, _MUCH_LARGER = 1.1, 1.3


def read(body: bytes, recognised: Sequence[ScannedPage] = ()) -> Content:
    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("encrypted", "the PDF is encrypted, and needs a password") from error
        raise Unreadable("broken", "the PDF is broken or incomplete") from error
    about = pdf.get_metadata_dict()
    date = _DATE.match(about["ModDate"] or about["CreationDate"])
    content = Content([], about["Title"], about["Subject"], about["Keywords"], date=date_or_none(date and date[1]))
    bookmarks = _bookmarks(pdf)
    # The list of layers may be inside a compressed stream of objects.
    may_have_layers = b"/OCProperties" in body or b"/ObjStm" in body
    if pdf.get_formtype() != raw.FORMTYPE_NONE:
        pdf.init_forms()
    texts, values, noticer = [], [], Noticer()
    lines = {page.number: page.lines for page in recognised}
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:
            characters, stretches, has_hidden, objects = shown_text(page, may_have_layers)
            texts.append(text_of(characters, stretches))
            if not index:
                content.opening = _opening(list(sized_lines(characters, stretches)), bookmarks.get(0, {}))
            if finding := noticer.finding(page, objects, texts[-1]):
                content.scans += [] if index in lines else [index]
                content.needs_ocr |= finding != "picture" and index not in lines
                has_hidden |= has_covers(page, objects)
                texts[-1] = "" if finding == "garbled" and lines.get(index) else texts[-1]
                # A signature's stamp is no title.
                content.opening = content.opening if index else []
            fields, has_hidden_fields = field_values(pdf, page)
            values.append(fields)
            content.has_hidden |= has_hidden or has_hidden_fields
            content.links += _links(pdf, page)
    texts, other_readings = rejoined(texts)
    content.keywords = ", ".join(filter(None, (content.keywords, *other_readings)))
    for index, (text, fields) in enumerate(zip(texts, values, strict=True)):
        shown = [*paragraphs_of(lines.get(index, ()), text), *fields]
        content.blocks += _blocks(shown, index, bookmarks.get(index, {}))
    return with_opening(content, lines.get(0, ()))


def _opening(lines: Sequence[tuple[str, float]], levels: dict[str, int]) -> list[Block]:
    """The first page's lines. Type much larger than the rest is a title, whatever stands above it."""
    sizes = sorted(size for text, size in lines for _ in text)
    usual = sizes[len(sizes) // 4] if sizes else 0
    largest = max((size for text, size in lines if len(_letters(text)) > 3), default=0)
    blocks: list[Block] = []
    for size, same in groupby(lines, lambda line: line[1]):
        texts = [text for text, _ in same]
        is_prominent = size == largest and size >= _LARGER * usual
        if is_prominent and size >= _MUCH_LARGER * usual and not any(block.is_prominent for block in blocks):
            blocks, texts = [], texts if texts[0].isupper() else [" ".join(texts)]
        blocks += [Block(text, levels.get(_letters(text) or " ", 0), is_prominent=is_prominent) for text in texts]
    return blocks


def _bookmarks(pdf: pypdfium2.PdfDocument) -> dict[int, dict[str, int]]:
    """For each page, the level of each title."""
    found: dict[int, dict[str, int]] = {}
    for bookmark in pdf.get_toc():
        if destination := bookmark.get_dest():
            found.setdefault(destination.get_index(), {})[_letters(bookmark.get_title())] = min(bookmark.level + 1, 6)
    return found


def _letters(title: str) -> str:
    return "".join(filter(str.isalpha, title.lower()))


def _blocks(texts: Sequence[str], index: int, levels: dict[str, int]) -> list[Block]:
    anchor = f"page={index + 1}"
    blocks: list[Block] = []
    for paragraph in texts:
        level = levels.pop(_letters(paragraph), 0) if levels and _letters(paragraph) else 0
        blocks.append(Block(paragraph, level, anchor if level or (index and not blocks) else ""))
    return blocks


def _links(pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    address = ctypes.create_string_buffer(limits.URL_BYTES)
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and 1 < raw.FPDFAction_GetURIPath(pdf, action, address, len(address)) <= len(address):
            yield address.value.decode(errors="replace")

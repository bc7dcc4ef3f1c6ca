"""A PDF page's text without what cannot be seen: in layers that are off, cropped away, invisible or covered.

PDFium says nothing of a layer's state, or of what covers what, so a page that gives cause is drawn to find out.
"""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from sontra.extract.formats.pdf_objects import (
    Box,
    Colour,
    Handle,
    PageObject,
    Rendering,
    activate,
    area,
    colour_of,
    flattened,
    overlap,
    overlaps_any,
)

_DARK = 48
_LEAST_CONTRAST, _INK_CONTRAST = 4, 32
_SCAN_SHARE = 0.85
"""A page with this much of its text invisible and in pictures is a stamped scan, and is not drawn to make sure."""
_PATCH_SHARE = 0.05
_THINNEST_COVER = 4
_MOST_COVERS = 500
_MOST_LAYERS = 64


class Annotation(NamedTuple):
    number: int
    box: Box
    may_cover: bool
    is_unseen: bool
    """It is a comment, or is not displayed."""


class ShownText(NamedTuple):
    characters: pypdfium2.PdfTextPage
    stretches: list[range]
    """Of the characters that can be seen."""
    has_hidden: bool
    objects: list[PageObject]


def shown_text(page: pypdfium2.PdfPage, may_have_layers: bool) -> ShownText:
    page.set_rotation(0)
    tops = [raw.FPDFPage_GetObject(page, at) for at in range(raw.FPDFPage_CountObjects(page))]
    objects = list(flattened(tops, ()))
    texts = [one for one in objects if one.kind == raw.FPDF_PAGEOBJ_TEXT]
    sheet = page.get_bbox()
    hidden = [one for one in texts if not overlap(one.box, sheet)]
    hidden += _invisible(page, texts, [one.box for one in objects if one.kind == raw.FPDF_PAGEOBJ_IMAGE])
    hidden += _switched_off(page, objects, texts) if may_have_layers else []
    activate(hidden, False)
    text_page, annotations = page.get_textpage(), list(annotations_of(page))
    has_hidden = bool(hidden) or any(one.is_unseen for one in annotations)
    covers = [*(one.box for one in annotations if one.may_cover), *_covers(objects, sheet)] if texts else []
    covers = [box for box in covers[:_MOST_COVERS] if text_page.get_text_bounded(*box).strip()]
    if not covers:
        return ShownText(text_page, [range(text_page.count_chars())], has_hidden, objects)
    stretches, at = [], 0
    for is_covered, run in groupby(_covered(page, text_page, texts, covers)):
        count = len(list(run))
        if is_covered:
            has_hidden |= bool(text_page.get_text_range(at, count).strip())
        else:
            stretches.append(range(at, at + count))
        at += count
    return ShownText(text_page, stretches, has_hidden, objects)


def _invisible(page: pypdfium2.PdfPage, texts: Sequence[PageObject], pictures: Sequence[Box]) -> list[PageObject]:
    """What was recognised in a picture stays. So does a page's only text, which stands for letters drawn as shapes."""
    invisible = [one for one in texts if not _paints(one.handle)]
    if len(invisible) in (0, len(texts)):
        return []
    recognised = {one.box for one in invisible if overlaps_any(one.box, pictures)}
    if recognised and len(recognised) < _SCAN_SHARE * len(texts):
        # The picture may be a letterhead or a background, with nothing there to recognise.
        activate(texts, False)
        rendering = Rendering(page)
        activate(texts, True)
        recognised = {box for box in recognised if _contrast(rendering.shades(box)) >= _INK_CONTRAST}
    return [one for one in invisible if one.box not in recognised]


def _paints(text: Handle) -> bool:
    mode = raw.FPDFTextObj_GetTextRenderMode(text)
    if mode == raw.FPDF_TEXTRENDERMODE_FILL:
        return bool(colour_of(text, raw.FPDFPageObj_GetFillColor)[3])
    return bool(mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _switched_off(
    page: pypdfium2.PdfPage, objects: Sequence[PageObject], texts: Sequence[PageObject]
) -> list[PageObject]:
    """The text of each layer, and of each form, which may be in one, is drawn alone to see whether it leaves ink."""
    layers: dict[tuple[tuple[bytes, ...], tuple[int, ...]], list[PageObject]] = defaultdict(list)
    for one in texts:
        key = tuple(_layer_names(one.handle)), tuple(ctypes.addressof(form.contents) for form in one.forms)
        if any(key) and _paints(one.handle):
            layers[key].append(one)
    if not layers:
        return []
    activate(objects, False)
    hidden = []
    # A page may have a form for each word. Those in named layers come first.
    for _, members in sorted(layers.items(), key=lambda layer: not layer[0][0])[:_MOST_LAYERS]:
        activate(members, True)
        drawn = page.render(
            200 / max(page.get_size()), fill_color=(0, 0, 0, 0), draw_annots=False, may_draw_forms=False
        )
        hidden += [] if bytes(drawn.buffer)[3::4].strip(b"\0") else members
        activate(members, False)
    activate(objects, True)
    return hidden


def _layer_names(handle: Handle) -> Iterator[bytes]:
    for at in range(raw.FPDFPageObj_CountMarks(handle)):
        mark, size = raw.FPDFPageObj_GetMark(handle, at), ctypes.c_ulong()
        name = (ctypes.c_ushort * 256)()
        if raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), size) and name[:3] == [*b"OC\0"]:
            raw.FPDFPageObjMark_GetParamStringValue(mark, b"Name", name, ctypes.sizeof(name), size)
            yield bytes(name)


def _covers(objects: Sequence[PageObject], sheet: Box) -> Iterator[Box]:
    """The last drawn first: dark shapes, and other shapes and small pictures that are drawn over text."""
    texts = [(at, one.box) for at, one in enumerate(objects) if one.kind == raw.FPDF_PAGEOBJ_TEXT]
    tried = 0
    for at, one in reversed(list(enumerate(objects))):
        colours = list(broad_paints(one.handle)) if one.kind == raw.FPDF_PAGEOBJ_PATH else []
        # A large picture may be a scan, with its recognised text beneath it.
        is_patch = one.kind == raw.FPDF_PAGEOBJ_IMAGE and area(one.box) < _PATCH_SHARE * area(sheet)
        left, bottom, right, top = one.box
        if not (colours or is_patch) or min(right - left, top - bottom) < _THINNEST_COVER:
            continue
        is_dark = any(max(colour[:3]) < _DARK for colour in colours)
        tried += not is_dark
        if is_dark or (tried <= _MOST_COVERS and overlaps_any(one.box, (box for n, box in texts if n < at))):
            yield one.box


def broad_paints(path: Handle) -> Iterator[Colour]:
    """The colours of its fill and, unless that is thin, of its line."""
    filled, stroked, width, matrix = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), raw.FS_MATRIX()
    raw.FPDFPath_GetDrawMode(path, filled, stroked)
    if filled.value:
        yield colour_of(path, raw.FPDFPageObj_GetFillColor)
    if stroked.value and raw.FPDFPageObj_GetStrokeWidth(path, width) and raw.FPDFPageObj_GetMatrix(path, matrix):
        scale = max(math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d))
        yield from [colour_of(path, raw.FPDFPageObj_GetStrokeColor)] if width.value * scale >= _THINNEST_COVER else ()


def annotations_of(page: pypdfium2.PdfPage) -> Iterator[Annotation]:
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, at), raw.FS_RECTF()
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            raw.FPDFAnnot_GetRect(annotation, box)
            is_off = raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
            # The length is in bytes of UTF-16, with the closing zero.
            is_comment = raw.FPDFAnnot_GetStringValue(annotation, b"Contents", None, 0) > 2
            bounds = box.left, min(box.bottom, box.top), box.right, max(box.bottom, box.top)
            yield Annotation(at, bounds, kind != raw.FPDF_ANNOT_WIDGET, bool(is_off or is_comment))
        raw.FPDFPage_CloseAnnot(annotation)


def _covered(
    page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, texts: Sequence[PageObject], covers: Sequence[Box]
) -> Iterator[bool]:
    """For each character, whether it is in a cover, where the page is all dark or all one shade with and without it."""
    with_text = Rendering(page)
    activate(texts, False)
    without_text = Rendering(page)
    for at in range(text_page.count_chars()):
        box = text_page.get_charbox(at)
        shades = with_text.shades(box) + without_text.shades(box) if area(box) and overlaps_any(box, covers) else b""
        yield bool(shades) and (max(shades) < _DARK or _contrast(shades) < _LEAST_CONTRAST)


def _contrast(shades: bytes) -> int:
    return max(shades) - min(shades)

"""Whether a PDF's page shows words that its text layer lacks.

A page is suspect if pictures or small shapes fill it and it has little usable text. It is then drawn without that text,
to tell print from a photograph or a slide's background. An ordinary page costs only a look at its objects' kinds.
"""

import re
from collections.abc import Sequence
from typing import Literal

import pypdfium2
from pypdfium2 import raw

from sontra.extract.formats.pdf_hidden import annotations_of, broad_paints
from sontra.extract.formats.pdf_objects import Box, PageObject, activate, area, overlap
from sontra.extract.legacy_fonts import encoding_of
from sontra.text.vietnamese import fold

Finding = Literal["", "scan", "garbled", "picture"]
"""A `garbled` page's own text is of no use. What little a `scan` has, such as a signature's stamp, is. A `picture` has
no text and does not look like print: it is worth reading, since it may be a poor scan, but is no cause for a report."""

_PICTURED_SHARE = 0.3
_STAMP_LETTERS, _OUTLINED_LETTERS, _FEWEST_LETTERS = 600, 20, 40
_MANY_STAMPS_LETTERS = 1500
_STAMP = re.compile(
    r"\b(?:ky boi|nguoi ky|(?:thoi gian|ngay) ky|sao y|(?:cong van|van ban) den|signed by|signature valid)\b"
)
_OUTLINE_SEGMENTS, _MOST_SHAPES = 500, 2000
_PROOFS, _MOST_LOOKS = 2, 24
_SURVEY_PIXELS = 1200
_UNMAPPED = re.compile("[\0\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_UNMAPPED_SHARE, _SAMPLE = 0.3, 2000
_MISREAD = re.compile(r"[a-z][A-Z]|[A-Za-z][\d?!{}\[\]|\\^~*$<>]+[a-z]|\b[A-Z]{2}[a-z]|[^\WQq]Q|Q[^\WUu]")
"""What a program that knows only English makes of accented letters: `DQc lfp`, `h?nh`, `th6ng`, `HoA`."""
_MISREAD_SHARE, _FEWEST_WORDS = 0.15, 20


class Noticer:
    """For one file. Drawing is slow, so the first suspect pages speak for the later ones."""

    def __init__(self) -> None:
        self._looks = self._proofs = 0

    def finding(self, page: pypdfium2.PdfPage, objects: Sequence[PageObject], text: str) -> Finding:
        """It may leave the page's text switched off."""
        if _is_unmapped(text[:_SAMPLE]):
            return "garbled"
        sheet = page.get_bbox()
        pictured = sum(_area_within(one.box, sheet) for one in objects if one.kind == raw.FPDF_PAGEOBJ_IMAGE)
        is_pictured = pictured >= _PICTURED_SHARE * area(sheet)
        if not is_pictured and (len(text.strip()) > _OUTLINED_LETTERS or not _has_outlines(objects)):
            return ""
        is_misread = _is_misread(text[:_SAMPLE])
        letters = 0 if is_misread else sum(map(str.isalnum, text))
        if is_pictured and letters <= _MANY_STAMPS_LETTERS and _is_stamped_on(objects, text):
            is_misread, letters = False, 0
        if letters > _STAMP_LETTERS:
            return ""
        if not self._shows_more(page, objects, letters):
            return "picture" if is_pictured and not text.strip() else ""
        return "garbled" if is_misread else "scan"

    def _shows_more(self, page: pypdfium2.PdfPage, objects: Sequence[PageObject], letters: int) -> bool:
        # A layer that was recognised well is short on a short page, so any page with text is looked at while possible.
        if self._looks >= _MOST_LOOKS or (self._proofs >= _PROOFS and not letters):
            return self._proofs > 0
        is_proof = _letters_shown(page, objects) > max(_FEWEST_LETTERS, 2 * letters)
        self._looks, self._proofs = self._looks + 1, self._proofs + is_proof
        return is_proof


def _is_stamped_on(objects: Sequence[PageObject], text: str) -> bool:
    """Whether its text is only stamps, however many. A layer that repeats the picture is invisible or under it."""
    if not _STAMP.search(" ".join(fold(text.lower()).split())):
        return False
    pictures = ((area(one.box), at) for at, one in enumerate(objects) if one.kind == raw.FPDF_PAGEOBJ_IMAGE)
    _, largest = max(pictures, default=(0, 0))
    texts = ((at, one.handle) for at, one in enumerate(objects) if one.kind == raw.FPDF_PAGEOBJ_TEXT)
    invisible = raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return all(at > largest and raw.FPDFTextObj_GetTextRenderMode(handle) != invisible for at, handle in texts)


def _letters_shown(page: pypdfium2.PdfPage, objects: Sequence[PageObject]) -> int:
    from sontra.extract.scans.ink import letters_in

    activate([one for one in objects if one.kind == raw.FPDF_PAGEOBJ_TEXT], False)
    drawn = page.render(_SURVEY_PIXELS / max(page.get_size()), grayscale=True, draw_annots=False, may_draw_forms=False)
    return letters_in(drawn.to_numpy())


def has_covers(page: pypdfium2.PdfPage, objects: Sequence[PageObject]) -> bool:
    """Whether something lies over a scan, so that the file holds more of it than shows."""
    first = next((at for at, one in enumerate(objects) if one.kind == raw.FPDF_PAGEOBJ_IMAGE), None)
    if first is None:
        return False
    pictures = [one.box for one in objects if one.kind == raw.FPDF_PAGEOBJ_IMAGE]
    largest = max(pictures, key=area)
    shapes = (one.box for one in objects[first:] if one.kind == raw.FPDF_PAGEOBJ_PATH and any(broad_paints(one.handle)))
    patches = (box for box in pictures if _area_within(box, largest) and area(box) < area(largest) / 2)
    notes = (one.box for one in annotations_of(page) if one.may_cover)
    is_cropped = _area_within(largest, page.get_bbox()) < 0.95 * area(largest)
    return is_cropped or any(overlap(box, largest) for boxes in (shapes, patches, notes) for box in boxes)


def _is_unmapped(text: str) -> bool:
    """A font that does not say which letters its shapes are gives control codes, or characters for private use."""
    unmapped = len(_UNMAPPED.findall(text))
    return unmapped >= _FEWEST_LETTERS and unmapped > _UNMAPPED_SHARE * len("".join(text.split()))


def _is_misread(text: str) -> bool:
    words = text.split()
    is_odd = len(words) >= _FEWEST_WORDS and sum(map(bool, map(_MISREAD.search, words))) > _MISREAD_SHARE * len(words)
    return is_odd and not encoding_of(text.splitlines())


def _has_outlines(objects: Sequence[PageObject]) -> bool:
    shapes = [one for one in objects if one.kind == raw.FPDF_PAGEOBJ_PATH][:_MOST_SHAPES]
    return sum(int(raw.FPDFPath_CountSegments(one.handle)) for one in shapes) >= _OUTLINE_SEGMENTS


def _area_within(box: Box, sheet: Box) -> float:
    width, height = min(box[2], sheet[2]) - max(box[0], sheet[0]), min(box[3], sheet[3]) - max(box[1], sheet[1])
    return max(width, 0) * max(height, 0)

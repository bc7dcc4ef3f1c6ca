"""A page of a PDF or of an image file, as a reader sees it, in shades of grey."""

import io
from contextlib import closing

import pypdfium2
from PIL import Image, ImageDraw, ImageOps
from pypdfium2 import raw

DPI = 300
_SHORTEST_SIDE, _LONGEST_SIDE = 1200, 5000
_A4_SIDE = 3508
_UNREAD_ANNOTATIONS = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_REDACT)
_DRAWN_ONLY_AS_STORED = (raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_POLYLINE, raw.FPDF_ANNOT_LINE)
"""Other viewers work out how these look if the file does not say, and PDFium does not."""


class PdfPictures:
    """Pages are drawn whole, with all that covers or crops them. The pictures inside them are never read bare."""

    def __init__(self, body: bytes) -> None:
        self._pdf = pypdfium2.PdfDocument(body)
        if self._pdf.get_formtype() != raw.FORMTYPE_NONE:
            self._pdf.init_forms()

    def page(self, number: int) -> Image.Image:
        with closing(self._pdf[number]) as page:
            side = max(page.get_size())
            bitmap = page.render(_fitting(side * DPI / 72) / side, grayscale=True)
            picture: Image.Image = bitmap.to_pil().convert("L")
            place = bitmap.get_posconv(page).to_bitmap
            for box in _unread_boxes(page):
                (x, y), (u, v) = place(box.left, box.top), place(box.right, box.bottom)
                ImageDraw.Draw(picture).rectangle((min(x, u), min(y, v), max(x, u), max(y, v)), 255)
        return picture


class ImagePictures:
    def __init__(self, body: bytes) -> None:
        self._image = Image.open(io.BytesIO(body), formats=("TIFF", "JPEG", "PNG"))

    def page(self, number: int) -> Image.Image:
        self._image.seek(number)
        across, down = (float(dots) or 1 for dots in self._image.info.get("dpi", (1, 1)))
        picture = _grey(self._image)
        # A fax has half as many dots down as across.
        width, height = picture.width, picture.height * (across / down if 0.4 < across / down < 2.5 else 1)
        scale = _fitting(max(width, height, _A4_SIDE)) / max(width, height)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        return ImageOps.exif_transpose(picture.resize(size, Image.Resampling.BICUBIC))


def _fitting(side: float) -> float:
    """Some programs make a point of each pixel, so that a sheet of A4 claims to be a yard long."""
    return _A4_SIDE if side > _LONGEST_SIDE else max(side, _SHORTEST_SIDE)


def _grey(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        return image.convert("I").point(lambda shade: shade / 256).convert("L")
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("L")
    return image.convert("L")


def _unread_boxes(page: pypdfium2.PdfPage) -> list[raw.FS_RECTF]:
    """A reviewer's notes, what is marked for redaction, and covers that were not drawn."""
    boxes = []
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, at), raw.FS_RECTF()
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        is_undrawn = kind in _DRAWN_ONLY_AS_STORED and not raw.FPDFAnnot_HasKey(annotation, b"AP")
        if (kind in _UNREAD_ANNOTATIONS or is_undrawn) and raw.FPDFAnnot_GetRect(annotation, box):
            boxes.append(box)
        raw.FPDFPage_CloseAnnot(annotation)
    return boxes

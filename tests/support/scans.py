"""Sheets of paper as a scanner gives them, and PDFs of them."""

import io
import textwrap
import zlib

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tests.support.files import pdf

A4 = (8.27, 11.69)
VIETNAMESE_FONT = "DejaVuSerif.ttf"
PROSE = (
    "The library opens at eight on weekdays and closes at nine in the evening. Students may borrow five books for two "
    "weeks, and renew them once unless another reader is waiting. Journals stay in the reading room. "
)
WHOLE_PAGE = "q 612 0 0 792 0 0 cm /Scan{} Do Q "


def printed(text, dpi=200, font=None, points=12):
    """A sheet of A4. `text` is wrapped, or is a list of (inches from the left, inches from the top, line)."""
    size = points * dpi / 72
    face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
    if isinstance(text, str):
        text = [(1, 1 + at * points / 52, line) for at, line in enumerate(textwrap.wrap(text, 820 // points))]
    sheet = Image.new("L", (round(A4[0] * dpi), round(A4[1] * dpi)), 255)
    for left, top, line in text:
        ImageDraw.Draw(sheet).text((left * dpi, top * dpi), line, 20, face)
    return sheet


def scanned(sheet, degrees=0.0, seed=0):
    """Askew, out of focus, unevenly lit, grainy and dusty."""
    rng = np.random.default_rng(seed)
    askew = sheet.rotate(degrees, Image.Resampling.BILINEAR, fillcolor=255).filter(ImageFilter.GaussianBlur(0.8))
    shades = np.asarray(askew) * np.linspace(0.95, 0.78, sheet.width, dtype=np.float32)
    shades += 14 * rng.standard_normal(shades.shape, np.float32)
    shades[rng.random(shades.shape, np.float32) < 0.001] = 30
    return Image.fromarray(shades.clip(0, 255).astype(np.uint8))


def saved(picture, kind, **options):
    out = io.BytesIO()
    picture.save(out, kind, **options)
    return out.getvalue()


def scan_pdf(*pages, resources="", **options):
    """A page is a picture; a picture and what is drawn over it; or a list of lines of real text."""
    streams, pictures = [], []
    for page in pages:
        if isinstance(page, list):
            streams.append(page)
            continue
        picture, over = page if isinstance(page, tuple) else (page, "")
        streams.append(zlib.compress((WHOLE_PAGE.format(len(pictures)) + over).encode()))
        jpeg = saved(picture, "JPEG", quality=60)
        about = b"/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8" % picture.size
        pictures.append(b"<<%b/Filter/DCTDecode/Length %d>>stream\n%b\nendstream" % (about, len(jpeg), jpeg))
    names = "".join(f"/Scan{at} {5 + 2 * len(pages) + at} 0 R" for at in range(len(pictures)))
    return pdf(*streams, resources=f"/XObject<<{names}>>{resources}", more=pictures, **options)


def text_layer(text, *, visible=True, top=760):
    lines = "".join(f"({line}) Tj 0 -14 Td " for line in textwrap.wrap(text, 90))
    return f"BT /F 10 Tf {0 if visible else 3} Tr 72 {top} Td {lines}ET "

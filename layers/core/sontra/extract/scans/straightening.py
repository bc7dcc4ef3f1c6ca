"""Making a scanned page what Tesseract reads best: black on white, without grain, and with level lines."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

_DARK, _DIMMEST_PAPER, _FAINTEST_INK = 48, 128, 32
_PAPER_TILES = 40
_SURVEY_PIXELS = 1200
_INK = 170
_MOST_POINTS = 60_000
_MOST_SKEW = 15
_LEAST_SKEW = 0.2


def cleaned(page: Image.Image) -> Image.Image:
    """Shadows and the paper's tint are divided out. Stretching the contrast could show what a cover hides."""
    smooth = page.filter(ImageFilter.GaussianBlur(max(page.size) / 3500))
    tiles = smooth.reduce(max(max(page.size) // _PAPER_TILES // 3, 1)).filter(ImageFilter.MaxFilter(5))
    paper = np.maximum(np.asarray(tiles.resize(page.size, Image.Resampling.BILINEAR)), _DIMMEST_PAPER)
    shades = np.asarray(smooth)
    even = shades.astype(np.uint16) * 255 // paper
    even[even > 255 - _FAINTEST_INK] = 255
    even[shades < _DARK] = 0
    return Image.fromarray(even.astype(np.uint8))


def turns_for(page: Image.Image) -> list[float]:
    """The anticlockwise turns, in degrees, that make its lines level, the likeliest first. None if it is blank."""
    ink = np.asarray(page.reduce(max(max(page.size) // _SURVEY_PIXELS, 1))) < _INK
    if not ink.any():
        return []
    (across, skew), (down, sideways_skew) = _skew(ink), _skew(np.rot90(ink))
    upright, sideways = [skew, skew + 180], [sideways_skew + 90, sideways_skew + 270]
    return upright + sideways if across >= down else sideways + upright


def turned(page: Image.Image, degrees: float) -> Image.Image:
    square = round(degrees / 90) * 90
    degrees = square if abs(degrees - square) < _LEAST_SKEW else degrees
    return page.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=255)


def _skew(ink: NDArray[np.bool_]) -> tuple[float, float]:
    """How sharply the strokes fall into rows at the best angle, and that angle."""
    # Only where a stroke begins counts, since a black bar or a scanner's border would outweigh all the letters.
    rows, columns = (ink[:, 1:] & ~ink[:, :-1]).nonzero()
    if not len(rows):
        return 0, 0
    chosen = np.random.default_rng(0).permutation(len(rows))[:_MOST_POINTS]
    y, x = rows[chosen], columns[chosen]

    def sharpness(degrees: float) -> float:
        heights = y * np.cos(np.radians(degrees)) - x * np.sin(np.radians(degrees))
        # At exactly no angle, whole pixels would fall into rows more neatly than at any other.
        counts = np.bincount((heights - heights.min() + np.arange(len(y)) * 0.618 % 1).astype(np.int64))
        return float(np.square(counts[3:] - counts[:-3]).sum())

    coarse = max(np.arange(-_MOST_SKEW, _MOST_SKEW + 0.1, 0.5).tolist(), key=sharpness)
    fine = max((coarse + np.arange(-0.4, 0.45, 0.1)).tolist(), key=sharpness)
    return sharpness(fine) * (len(rows) / len(y)) ** 2, fine

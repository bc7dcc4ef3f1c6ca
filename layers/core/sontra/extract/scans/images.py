"""Scans that are image files. Only their headers are read here, which needs no imaging library."""

import struct
from contextlib import suppress

_SIGNATURES = {b"II*\0": "tiff", b"MM\0*": "tiff", b"\xff\xd8\xff": "jpeg", b"\x89PNG": "png"}
_SHEETS = ((1.37, 1.46), (1.27, 1.31))
"""The proportions of A4 and of US Letter, as scanners crop them. Cameras make 1.33, 1.5 and 1.78."""
_NARROWEST_SHEET = 700
_FRAME_STARTS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MOST_PAGES = 10_000


def image_format(body: bytes) -> str:
    return next((name for signature, name in _SIGNATURES.items() if body.startswith(signature)), "")


def sheets_in(body: bytes) -> int:
    """How many scanned pages it may hold: all of a TIFF's, and one for a picture in the shape of a sheet of paper."""
    with suppress(struct.error):
        match image_format(body):
            case "tiff":
                return _tiff_pages(body)
            case "png":
                return int(_is_sheet(*struct.unpack_from(">II", body, 16)))
            case "jpeg":
                return int(_is_sheet(*_jpeg_size(body)))
    return 0


def _is_sheet(width: int, height: int) -> bool:
    short, long = sorted((width, height))
    return short >= _NARROWEST_SHEET and any(least <= long / short <= most for least, most in _SHEETS)


def _jpeg_size(body: bytes) -> tuple[int, int]:
    at = 2
    while True:
        marker, length = struct.unpack_from(">xBH", body, at)
        if marker in _FRAME_STARTS:
            height, width = struct.unpack_from(">HH", body, at + 5)
            return width, height
        at += 2 + length


def _tiff_pages(body: bytes) -> int:
    """Each page's directory ends with the place of the next."""
    order, seen = "<" if body.startswith(b"II") else ">", set[int]()
    (at,) = struct.unpack_from(f"{order}I", body, 4)
    with suppress(struct.error):
        while at and at not in seen and len(seen) < _MOST_PAGES:
            (entries,) = struct.unpack_from(f"{order}H", body, at)
            seen.add(at)
            (at,) = struct.unpack_from(f"{order}I", body, at + 2 + 12 * entries)
    return len(seen)

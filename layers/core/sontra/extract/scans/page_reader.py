"""Reading a file's pages: finding which way up each is, and in which language."""

import io
import subprocess
import time
from collections.abc import Iterator

from PIL import Image

from sontra.extract.scans.pictures import DPI
from sontra.extract.scans.straightening import cleaned, turned, turns_for
from sontra.extract.scans.tesseract import Reading, read_picture
from sontra.records import ScannedPage

_VIETNAMESE, _ENGLISH = "vie", "eng+vie"
"""With both packs, Vietnamese words lose their accents. Alone, Vietnamese's reads the English among them well."""
_ACCENTED_SHARE = 0.2
_CONVINCING = 0.55
"""The share of characters in confident words that shows a page to be the right way up."""
_BEYOND_CHANCE = 40
"""A photograph gives fewer confident characters than this."""


class PageReader:
    """A page is first tried in the language of the one before it."""

    def __init__(self, program: str, seconds: float) -> None:
        self._program, self._seconds = program, seconds
        self._languages = _VIETNAMESE

    def read(self, picture: Image.Image, number: int) -> ScannedPage:
        """If time runs out, the best reading so far will do."""
        best = Reading()
        try:
            for better in self._readings(picture, time.monotonic() + self._seconds):
                best = better
        except subprocess.TimeoutExpired:
            if not _is_convincing(best) or not best.lines:
                return ScannedPage(number, failure=f"it takes longer than the limit of {self._seconds:g} seconds")
        except subprocess.CalledProcessError as error:
            return ScannedPage(number, failure=f"Tesseract failed with status {error.returncode}")
        return ScannedPage(number, best.lines if _is_convincing(best) or best.sure >= _BEYOND_CHANCE else ())

    def _readings(self, picture: Image.Image, deadline: float) -> Iterator[Reading]:
        """Each is better than the last."""
        page, best, upright = cleaned(picture), Reading(), b""
        for degrees in turns_for(page):
            turned(page, degrees).save(pgm := io.BytesIO(), "PPM")
            reading = read_picture(self._program, pgm.getvalue(), self._languages, DPI, deadline - time.monotonic())
            if reading.sure > best.sure:
                best, upright = reading, pgm.getvalue()
                yield best
            if _is_convincing(reading):
                break
        if best.lines and (languages := _languages_of(best)) != self._languages:
            self._languages = languages
            if (reading := read_picture(self._program, upright, languages, DPI, deadline - time.monotonic())).lines:
                yield reading


def _is_convincing(reading: Reading) -> bool:
    """Print gives some characters whichever way it lies, so a page without any need not be turned."""
    return reading.sure >= _CONVINCING * reading.characters


def _languages_of(reading: Reading) -> str:
    words = [word for line in reading.lines for word in line.text.split() if word.isalpha()]
    return _VIETNAMESE if sum(not word.isascii() for word in words) >= _ACCENTED_SHARE * len(words) else _ENGLISH

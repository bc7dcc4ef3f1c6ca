"""The program that a `Recogniser` runs. It is sent a file, and then the numbers of its pages, one at a time."""

import io
import subprocess
import sys
import time
from contextlib import redirect_stdout

import msgspec
from PIL import Image

from sontra.extract.content import unpacked
from sontra.extract.dispatch import as_unreadable
from sontra.extract.isolation import confine, receive, send
from sontra.extract.results import Unreadable
from sontra.extract.scans.images import image_format
from sontra.extract.scans.pictures import DPI, ImagePictures, PdfPictures
from sontra.extract.scans.straightening import cleaned, turned, turns_for
from sontra.extract.scans.tesseract import Reading, read_picture
from sontra.records import ScannedPage

_CONVINCING = 0.55
"""The share of characters in confident words that shows a page to be the right way up."""


def recognise(picture: Image.Image, program: str, seconds: float) -> Reading:
    """Turns it until it reads well, while there is time, and gives the best reading."""
    began, page = time.monotonic(), cleaned(picture)
    readings: list[Reading] = []
    for degrees in turns_for(page):
        pgm = io.BytesIO()
        turned(page, degrees).save(pgm, "PPM")
        try:
            readings.append(read_picture(program, pgm.getvalue(), DPI, seconds - (time.monotonic() - began)))
        except subprocess.TimeoutExpired:
            if not any(reading.sure for reading in readings):
                raise
            break
        if readings[-1].sure >= _CONVINCING * readings[-1].characters:
            break
    return max(readings, key=lambda reading: reading.sure, default=Reading())


def main(memory_bytes: int, cpu_seconds: int, program: str, seconds: float) -> None:
    """Tesseract inherits the limits."""
    confine(memory_bytes, cpu_seconds)
    replies, body = sys.stdout.buffer, msgspec.msgpack.decode(receive(sys.stdin.buffer), type=bytes)
    pictures: ImagePictures | PdfPictures | None = None
    while request := receive(sys.stdin.buffer):
        number = msgspec.msgpack.decode(request, type=int)
        try:
            with as_unreadable(), redirect_stdout(sys.stderr):
                pictures = pictures or _pictures(unpacked(body))
                send(replies, _page(pictures.page(number), number, program, seconds))
        except Unreadable as error:
            send(replies, ScannedPage(number, failure=str(error)))


def _pictures(body: bytes) -> ImagePictures | PdfPictures:
    return ImagePictures(body) if image_format(body) else PdfPictures(body)


def _page(picture: Image.Image, number: int, program: str, seconds: float) -> ScannedPage:
    try:
        return ScannedPage(number, recognise(picture, program, seconds).lines)
    except subprocess.TimeoutExpired:
        return ScannedPage(number, failure=f"it takes longer than the limit of {seconds:g} seconds")
    except subprocess.CalledProcessError as error:
        return ScannedPage(number, failure=f"Tesseract failed with status {error.returncode}")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], float(sys.argv[4]))

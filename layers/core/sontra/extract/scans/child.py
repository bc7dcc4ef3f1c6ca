"""The program that a `Recogniser` runs. It is sent a file, and then the numbers of its pages, one at a time."""

import sys
from contextlib import redirect_stdout

import msgspec

from sontra.extract.content import unpacked
from sontra.extract.dispatch import as_unreadable
from sontra.extract.isolation import confine, receive, send
from sontra.extract.results import Unreadable
from sontra.extract.scans.images import image_format
from sontra.extract.scans.page_reader import PageReader
from sontra.extract.scans.pictures import ImagePictures, PdfPictures
from sontra.records import ScannedPage


def main(memory_bytes: int, cpu_seconds: int, program: str, seconds: float) -> None:
    """Tesseract inherits the limits."""
    confine(memory_bytes, cpu_seconds)
    replies, body = sys.stdout.buffer, msgspec.msgpack.decode(receive(sys.stdin.buffer), type=bytes)
    pictures: ImagePictures | PdfPictures | None = None
    reader = PageReader(program, seconds)
    while request := receive(sys.stdin.buffer):
        number = msgspec.msgpack.decode(request, type=int)
        try:
            with as_unreadable(), redirect_stdout(sys.stderr):
                pictures = pictures or _pictures(unpacked(body))
                send(replies, reader.read(pictures.page(number), number))
        except Unreadable as error:
            send(replies, ScannedPage(number, failure=str(error)))


def _pictures(body: bytes) -> ImagePictures | PdfPictures:
    return ImagePictures(body) if image_format(body) else PdfPictures(body)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], float(sys.argv[4]))

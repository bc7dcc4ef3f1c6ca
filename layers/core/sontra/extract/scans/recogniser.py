"""Recognising a file's pages in the extraction sandbox: a process without credentials, held to a time and a size."""

import os
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import groupby
from typing import NamedTuple

import msgspec

from sontra.extract.isolation import MEMORY_BYTES, receive, send, start_child
from sontra.extract.scans.tesseract import ENVIRONMENT
from sontra.records import ScannedPage
from sontra.threads import CompletionQueue

PAGE_SECONDS = 90
_GRACE = 1.2
"""The process ends Tesseract at the limit, and is itself ended a little later."""


class Scan(NamedTuple):
    body: bytes
    numbers: tuple[int, ...]
    """Of the pages to recognise."""


def recognise_pages(
    program: str, scans: Mapping[str, Scan], workers: int, has_time: Callable[[], bool]
) -> dict[str, list[ScannedPage]]:
    """The pages that were begun while there was time, and at least one, by their files' keys."""
    waiting = deque((key, number) for key, scan in scans.items() for number in scan.numbers)
    found: dict[str, list[ScannedPage]] = {}

    def taken() -> Iterator[tuple[str, int]]:
        with suppress(IndexError):
            while not found or has_time():
                yield waiting.popleft()

    def work() -> None:
        for key, pages in groupby(taken(), lambda page: page[0]):
            with closing(Recogniser(program, scans[key].body)) as recogniser:
                for _, number in pages:
                    page = recogniser.page(number)
                    found.setdefault(key, []).append(page)

    running: CompletionQueue[None] = CompletionQueue()
    for _ in range(workers):
        running.start(work)
    try:
        while running.pending:
            running.take()
    finally:
        waiting.clear()
    return found


class Recogniser:
    """Each file has processes of its own, so that none can affect the next. One thread uses it."""

    def __init__(self, program: str, body: bytes, seconds: float = PAGE_SECONDS) -> None:
        self._program, self._body, self._seconds = program, body, seconds
        self._process: subprocess.Popen[bytes] | None = None

    def page(self, number: int) -> ScannedPage:
        """A page that fails quickly is tried once more, since a signal or an earlier page may have been the cause."""
        began = time.monotonic()
        page = self._attempt(number)
        return self._attempt(number) if page.failure and time.monotonic() - began < self._seconds / 4 else page

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()

    def _attempt(self, number: int) -> ScannedPage:
        is_new, began, reply = self._process is None, time.monotonic(), b""
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        timer = threading.Timer(self._seconds * _GRACE + 5, process.kill)
        timer.daemon = True
        timer.start()
        with suppress(OSError):
            for message in (self._body, number) if is_new else (number,):
                send(process.stdin, message)
            reply = receive(process.stdout)
        timer.cancel()
        if reply and not (page := msgspec.msgpack.decode(reply, type=ScannedPage)).failure:
            return page
        self.close()
        if reply:
            return page
        if time.monotonic() - began >= self._seconds:
            return ScannedPage(number, failure=f"it takes longer than the limit of {self._seconds:g} seconds")
        return ScannedPage(number, failure=f"it is broken, or needs more than {MEMORY_BYTES:,} bytes of memory")

    def _start(self) -> "subprocess.Popen[bytes]":
        kept = {name: os.environ[name] for name in ENVIRONMENT if name in os.environ}
        arguments = (self._program, str(self._seconds))
        return start_child("sontra.extract.scans.child", 2 * PAGE_SECONDS, *arguments, variables=kept)

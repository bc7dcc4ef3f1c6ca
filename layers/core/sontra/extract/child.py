"""The program that an `ExtractorProcess` runs. It answers until its pipe closes, as it does when its parent ends."""

import gc
import sys
from contextlib import redirect_stdout

import msgspec

from sontra.extract.content import extract_fetched
from sontra.extract.dispatch import as_unreadable, read_body
from sontra.extract.isolation import confine, receive, send
from sontra.extract.results import Extracted, Fetched, Unreadable


def main(memory_bytes: int, cpu_seconds: int) -> None:
    """Only an isolated process has a limit of CPU time."""
    confine(memory_bytes, cpu_seconds)
    # A page makes thousands of short-lived objects and few cycles.
    gc.freeze()
    gc.set_threshold(50_000)
    replies = sys.stdout.buffer
    while request := receive(sys.stdin.buffer):
        try:
            with as_unreadable(), redirect_stdout(sys.stderr):
                fetched = msgspec.msgpack.decode(request, type=Fetched)
                send(replies, read_body(fetched) if cpu_seconds else extract_fetched(fetched, _refuse))
        except Unreadable as error:
            send(replies, (error.cause, str(error)))


def _refuse(fetched: Fetched) -> Extracted:
    """Only the parent starts isolated processes, since they share one budget of memory."""
    raise Unreadable("too large", "it must be read in isolation")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

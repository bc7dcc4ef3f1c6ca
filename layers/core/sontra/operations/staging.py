"""Keeping records in a temporary file, where there may be more of them than fit in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, NamedTuple

from sontra.framing import END_OF_STREAM, decode, read_stream, stream_frame
from sontra.indexing.batches import BATCH_BYTES, split_by_size
from sontra.operations.disk import writing_to
from sontra.records import Record, Version


class _Waiting(NamedTuple):
    version: Version
    replace_equal: bool
    position: int


class Staged:
    """Batches that may be read more than once: the first from memory, the others from a file."""

    def __init__(self, held: list[list[Record]], file: IO[bytes]) -> None:
        self._held, self._file = held, file

    def __iter__(self) -> Iterator[list[Record]]:
        yield from self._held
        self._file.seek(0)
        yield from (decode(frame, list[Record]) for frame in read_stream("the staged import", self._file))

    def release(self) -> None:
        self._held.clear()


@contextmanager
def staged(records: Iterable[Record], most_bytes: int = BATCH_BYTES, in_memory: int = 0) -> Iterator[Staged]:
    """Read all the records, so that a bad last line is known before the first is imported.

    `in_memory` batches are held, and the rest go to a temporary file.
    """
    batches = split_by_size(records, most_bytes)
    held = list(islice(batches, in_memory))
    # Unbuffered, so that closing it has nothing left to fail on.
    with tempfile.TemporaryFile(buffering=0) as file:
        for frame in chain(map(stream_frame, batches), [END_OF_STREAM]):
            rest = memoryview(frame)
            with writing_to(tempfile.gettempdir()):
                while rest:
                    rest = rest[file.write(rest) :]
        yield Staged(held, file)


def with_waiting(indexed: Iterable[Record], waiting: Iterable[tuple[Record, bool]]) -> Iterator[Record]:
    """What indexing the waiting records, each with its batch's `replace_equal`, would leave.

    They are read before the index, in the order in which a record passes through them.
    """
    newest: dict[tuple[str, str], _Waiting] = {}

    def registered() -> Iterator[Record]:
        for position, (record, replace_equal) in enumerate(waiting):
            known = newest.get((record.pool, record.key))
            if not known or (record.version, replace_equal) >= known[:2]:
                newest[record.pool, record.key] = _Waiting(record.version, replace_equal, position)
            yield record

    with staged(registered()) as batches:
        for record in indexed:
            rival = newest.get((record.pool, record.key))
            if not rival or rival[:2] <= (record.version, False):
                newest.pop((record.pool, record.key), None)
                yield record
        positions = {one.position for one in newest.values()}
        yield from (record for at, record in enumerate(chain.from_iterable(batches)) if at in positions)

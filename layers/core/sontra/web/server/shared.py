"""The memory that a server's processes share: a file without a name, so nothing is left of it however they end."""

import mmap
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

from sontra.node import Changes
from sontra.web.server.rate_limit import TABLE_BYTES

MOST_PROCESSES = 256


def nameless_file() -> IO[bytes]:
    """On Linux it is in memory, so that a container needs no folder to write in."""
    return os.fdopen(os.memfd_create("sontra"), "r+b") if hasattr(os, "memfd_create") else TemporaryFile()


class Shared:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        size = TABLE_BYTES + Changes.BYTES + 2 * MOST_PROCESSES
        file.truncate(size)
        memory = memoryview(mmap.mmap(file.fileno(), size))
        self.clients = memory[:TABLE_BYTES]
        self.root_changes = memory[TABLE_BYTES : TABLE_BYTES + Changes.BYTES]
        self.doubts = memory[-2 * MOST_PROCESSES : -MOST_PROCESSES]
        """For each process, whether it has met a failure and has not been found healthy since."""
        self.loads = memory[-MOST_PROCESSES:]
        self._lock = threading.Lock()

    def in_doubt(self, asker: int) -> list[int]:
        """The places of the other processes whose health is in doubt."""
        return [place for place, doubt in enumerate(self.doubts) if doubt and place != asker]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Against threads and processes. The system drops the lock when its holder dies."""
        with self._lock:
            os.lockf(self.file.fileno(), os.F_LOCK, 0)
            try:
                yield
            finally:
                os.lockf(self.file.fileno(), os.F_ULOCK, 0)

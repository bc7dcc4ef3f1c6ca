"""Where `sontra serve` logs, and the part of its log that tells of changed settings."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import pairwise
from pathlib import Path

from sontra.cli.target import Target
from sontra.errors import SontraError
from sontra.logs import log, write_to
from sontra.node import Node
from sontra.operations.config.differences import Setup, changes_between

_EVENTS = ("request", "administration", "refused", "changed", "configuration")
_DEFAULT = ".logs/serve.log"
"""Hidden, so that it is not indexed where the engine lies inside a folder that it crawls."""
_FILE_BYTES = 20_000_000
_OLDER_FILES = 4
_FOLLOW_SECONDS = 1


@contextmanager
def server_log(target: Target, given: str | None, region: str) -> Iterator[Callable[[], None]]:
    """Gives a function that starts a new file if one is due. Only one process calls that."""
    if given == "off":
        yield lambda: None
    elif given == "-" or (target.stack and not given):
        with write_to(_to_standard_error, region, events=_EVENTS):
            yield lambda: None
    else:
        path = (Path(given) if given else target.data / _DEFAULT).expanduser()
        with closing(LogFile(path)) as file, write_to(file.write, region, events=_EVENTS):
            yield file.rotate


def _to_standard_error(line: str) -> None:
    with suppress(OSError):
        sys.stderr.write(line)


class LogFile:
    """Several processes append to it, a line in one write. A line that cannot be written fails no request."""

    def __init__(self, path: Path, most_bytes: int = _FILE_BYTES, now: Callable[[], float] = time.monotonic) -> None:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        self._path, self._most_bytes, self._now = path, most_bytes, now
        self._lock = threading.Lock()
        self._file = path.open("ab", buffering=0)
        self._follow_at = 0.0

    def write(self, line: str) -> None:
        with self._lock, suppress(OSError):
            if self._file.closed or self._now() >= self._follow_at:
                self._follow()
            self._file.write(line.encode())

    def rotate(self) -> None:
        with suppress(OSError):
            if self._path.stat().st_size < self._most_bytes:
                return
            names = [self._path, *(Path(f"{self._path}.{age + 1}") for age in range(_OLDER_FILES))]
            with self._lock:
                # Windows renames no file that is open.
                self._file.close()
                for older, newer in pairwise(reversed(names)):
                    with suppress(FileNotFoundError):
                        newer.replace(older)
                self._follow()

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _follow(self) -> None:
        """Take the file that now has the name, if another process has started a new one."""
        self._follow_at = self._now() + _FOLLOW_SECONDS
        with suppress(FileNotFoundError):
            if not self._file.closed and os.path.samestat(self._path.stat(), os.fstat(self._file.fileno())):
                return
        self._file.close()
        self._file = self._path.open("ab", buffering=0)


class ChangeLog:
    """It compares the ledger with what it last saw, and so also finds what commands and other servers change."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._last: Setup | None = None

    def check(self) -> None:
        with suppress(SontraError):
            now = Setup.of(self._node)
            if changes := changes_between(self._last or now, now):
                log("changed", changes=changes)
            self._last = now

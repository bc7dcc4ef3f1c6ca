"""Extraction on spare cores, for a crawl's fetching threads. On a fast site it is most of the work."""

import threading
from contextlib import suppress

from sontra.extract.content import extract_fetched
from sontra.extract.hazards import LARGE_BYTES
from sontra.extract.isolation import CORES, ExtractorProcess
from sontra.extract.results import Extracted, Fetched, Unreadable
from sontra.extract.sniffing import binary_format

_MOST_PROCESSES = 3


class ExtractorPool:
    def __init__(self) -> None:
        self._processes: list[ExtractorProcess] = []
        self._callers: dict[ExtractorProcess, set[int]] = {}
        """The threads that wait for each process that is ready."""

    def start(self) -> None:
        """A process for each spare core, unless they were started before. They take pages once they are ready."""
        with suppress(OSError):
            while len(self._processes) < min(CORES - 1, _MOST_PROCESSES):
                self._processes.append(process := ExtractorProcess.start(isolated=False))
                threading.Thread(target=self._warm_up, args=[process], name="sontra-extractor", daemon=True).start()

    def extract(self, fetched: Fetched) -> Extracted | Unreadable | None:
        """None where it would need this process's interpreter lock, and so is left to the caller."""
        if len(fetched.body) > LARGE_BYTES or binary_format(fetched.body, fetched.content_type):
            try:
                return extract_fetched(fetched)
            except Unreadable as error:
                return error
        if not (ready := self._callers.copy()):
            return None
        process = min(ready, key=lambda one: len(ready[one]))
        ready[process].add(threading.get_ident())
        result = process.extract(fetched)
        ready[process].discard(threading.get_ident())
        if result is None:
            self._callers.pop(process, None)
        return result if isinstance(result, Extracted) else None

    def close(self) -> None:
        for process in self._processes:
            process.close()

    def _warm_up(self, process: ExtractorProcess) -> None:
        process.widen_pipes()
        if process.extract(Fetched(b"<html>", "http://site.invalid/")):
            self._callers[process] = set()

"""The main process's side of its workers: starting them as the load needs, replacing them, and stopping them."""

import logging
import os
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing import Pipe
from typing import NamedTuple

import msgspec

from sontra.cli.server.link import Link
from sontra.cli.server.plan import Plan
from sontra.errors import SontraError
from sontra.threads import in_background
from sontra.web.context import Context
from sontra.web.server.loads import Loads
from sontra.web.server.loop import DRAIN_SECONDS
from sontra.web.server.shared import Shared

_SAMPLES = 5
"""Of the load. It must have been there in most of them, so that one page's burst of requests starts nothing."""
_HEALTH_SECONDS = 5
_FLUSH_SECONDS = 5
_LONGEST_PAUSE = 60

_log = logging.getLogger(__name__)


class _Worker(NamedTuple):
    process: "subprocess.Popen[bytes]"
    link: Link


class Pool:
    """Call `check` a few times a second. The `least` processes, counting the main one, are there whatever the load."""

    def __init__(
        self,
        plan: Plan,
        least: int,
        context: Context,
        listener: socket.socket,
        file_origins: Callable[[], Iterable[str]],
        shared: Shared,
    ) -> None:
        self._plan, self._wanted, self._context = plan, least, context
        self._inherited = listener.fileno(), shared.file.fileno()
        self._shared, self._loads = shared, Loads(shared.loads)
        self._samples = deque([0] * _SAMPLES, _SAMPLES)
        self._workers: dict[int, _Worker] = {}
        self._pause = self._start_at = 0.0
        invoker = context.node.invoker
        self._offered: dict[str, Callable[..., object]] = {
            "call": invoker.call,
            "send": invoker.send,
            "flush": self.flush,
            "health": self.check_health,
            "origins": file_origins,
        }

    def check(self) -> None:
        for place, (process, _) in list(self._workers.items()):
            if process.poll() is not None:
                _log.warning("worker %d ended with status %d, and will be replaced", process.pid, process.returncode)
                del self._workers[place]
                self._loads.forget(place)
                self._shared.doubts[place] = False
                self._hold_back()
        self._samples.append(self._loads.total())
        self._wanted = min(max(self._wanted, sorted(self._samples)[_SAMPLES // 2]), self._plan.processes)
        for place in range(1, self._wanted):
            if place not in self._workers and time.monotonic() >= self._start_at:
                try:
                    self._workers[place] = self._start(place)
                except OSError as error:
                    _log.warning("a worker could not be started, and will be tried again: %s", error)
                    self._hold_back()

    def flush(self) -> None:
        """Have every process write what it has counted. One that does not answer writes it later."""

        def flush(link: Link) -> None:
            with suppress(SontraError):
                link.call("flush", timeout=_FLUSH_SECONDS)

        links = [link for place, (_, link) in list(self._workers.items()) if self._loads.is_present(place)]
        asking = [in_background(flush, link) for link in links]
        self._context.flush()
        for thread in asking:
            thread.join()

    def check_health(self, asker: int) -> None:
        """Raises if another process cannot search. Only the one that met a failure can tell whether it is over."""
        for place in self._shared.in_doubt(asker):
            if place == 0:
                self._context.router.health()
            elif worker := self._workers.get(place):
                worker.link.call("health", timeout=_HEALTH_SECONDS)

    def ask_to_stop(self) -> None:
        for process, _ in self._workers.values():
            process.terminate()

    def stop(self) -> None:
        until = time.monotonic() + DRAIN_SECONDS + _FLUSH_SECONDS
        for process, _ in self._workers.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(until - time.monotonic())
            process.kill()
            process.wait()

    def _hold_back(self) -> None:
        """The first to die is replaced at once. Workers that keep dying are replaced ever more slowly."""
        now = time.monotonic()
        if now < self._start_at:
            return
        is_again = self._start_at and now - self._start_at < _LONGEST_PAUSE
        self._pause = min(2 * self._pause or 0.5, _LONGEST_PAUSE) if is_again else 0
        self._start_at = now + self._pause

    def _start(self, place: int) -> _Worker:
        """A new interpreter, since a fork is safe neither beside threads nor on macOS."""
        ours, theirs = Pipe()
        with theirs:
            inherited = theirs.fileno(), *self._inherited
            arguments = [msgspec.json.encode(self._plan).decode(), str(place), *map(str, inherited)]
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sontra.cli.server.worker", *arguments],
                stdin=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
                pass_fds=inherited,
                # Ctrl-C is for the main process, which stops the others in order.
                start_new_session=True,
            )
        link = Link(ours)
        link.open(self._offered)
        return _Worker(process, link)

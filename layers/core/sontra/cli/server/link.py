"""Calls in both directions between the main process and a worker, any number at a time."""

import itertools
import logging
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Any

from sontra.backends.envelopes import Fault
from sontra.errors import SontraError, Unavailable
from sontra.logs import current_trace, tracing
from sontra.threads import ThreadPool, in_background

_GONE = "another of the server's processes has ended"

_log = logging.getLogger(__name__)


class Link:
    def __init__(self, connection: "Connection[Any, Any]") -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self._numbers = itertools.count()
        self._asked: dict[int, Future[Any]] = {}
        self._threads = ThreadPool()

    def open(self, offered: Mapping[str, Callable[..., object]], on_end: Callable[[], None] = lambda: None) -> None:
        """Answer the other end's calls until its process ends, however it does."""
        in_background(self._listen, offered, on_end)

    def call(self, name: str, *arguments: object, timeout: float) -> Any:
        number = next(self._numbers)
        future = self._asked[number] = Future()
        try:
            self._send(number, name, (current_trace(), arguments))
            result = future.result(timeout)
        except TimeoutError:
            raise Unavailable(f"another of the server's processes did not answer within {timeout:g} s") from None
        except OSError:
            raise Unavailable(_GONE) from None
        finally:
            self._asked.pop(number, None)
        if isinstance(result, Fault):
            raise result.error()
        return result

    def _send(self, number: int, name: str, value: object) -> None:
        """Without a name it is a reply."""
        with self._sending:
            self._connection.send((number, name, value))

    def _listen(self, offered: Mapping[str, Callable[..., object]], on_end: Callable[[], None]) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._take(offered, *self._connection.recv())
        with self._sending, closing(self._connection):
            for number in list(self._asked):
                self._take(offered, number, "", Fault.of(Unavailable(_GONE)))
        on_end()

    def _take(self, offered: Mapping[str, Callable[..., object]], number: int, name: str, value: Any) -> None:
        if name:
            self._threads.start(lambda: self._answer(number, offered[name], *value))
        elif future := self._asked.pop(number, None):
            future.set_result(value)

    def _answer(self, number: int, function: Callable[..., object], trace: str, arguments: tuple[object, ...]) -> None:
        try:
            with tracing(trace):
                result = function(*arguments)
        except SontraError as error:
            result = Fault.of(error)
        except Exception as error:
            _log.exception("a call from another process failed")
            result = Fault.of(Unavailable(f"another of the server's processes failed: {error!r}"))
        with suppress(OSError):
            self._send(number, "", result)

"""Running totals of a region's searches, by outcome and by how long they took. They hold no query.

Routers come and go, so each counts in memory and now and then adds its counts to one object in the region's bucket.
"""

import logging
import threading
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from typing import Literal

import msgspec

from sontra.errors import Conflict, MissingObject, SontraError
from sontra.node import Node
from sontra.ports import ABSENT, ObjectStore

Outcome = Literal["found", "empty", "partial", "refused", "failed"]
BOUNDS_MS = (5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000)

_NAME = "queries/totals"
_SPARE_ATTEMPTS = 2

_log = logging.getLogger(__name__)


class Totals(msgspec.Struct):
    outcomes: dict[str, int] = {}
    within_ms: dict[int, int] = {}
    """Answered searches, each under the least of `BOUNDS_MS` that it kept to. The slower ones are not here."""
    answered: int = 0
    total_ms: float = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            dict(Counter(self.outcomes) + Counter(other.outcomes)),
            dict(Counter(self.within_ms) + Counter(other.within_ms)),
            self.answered + other.answered,
            self.total_ms + other.total_ms,
        )


class SearchMeter:
    def __init__(self, node: Node, writers: int = 1) -> None:
        self._node = node
        self._attempts = writers + _SPARE_ATTEMPTS
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self._pending = Totals()
        self._due = 0.0

    def add(self, outcome: Outcome, took_ms: float | None = None) -> None:
        now = self._node.clock.now()
        with self._lock:
            pending = self._pending
            pending.outcomes[outcome] = pending.outcomes.get(outcome, 0) + 1
            if took_ms is not None:
                pending.answered += 1
                pending.total_ms += took_ms
                for bound in BOUNDS_MS[bisect_left(BOUNDS_MS, took_ms) :][:1]:
                    pending.within_ms[bound] = pending.within_ms.get(bound, 0) + 1
            if now < self._due:
                return
            self._due = now + self._node.platform.query_count_interval
        threading.Thread(target=self.flush, name="search-totals", daemon=True).start()

    def flush(self) -> None:
        """What cannot be written is kept for the next time, since an outage is when the counts matter."""
        with self._writing:
            with self._lock:
                pending, self._pending = self._pending, Totals()
            try:
                if pending.outcomes:
                    _add_to_bucket(self._node.bucket, pending, self._attempts)
            except SontraError as error:
                _log.warning("the totals of searches were not saved, and will be tried again: %s", error)
                with self._lock:
                    self._pending += pending


def read_totals(store: ObjectStore) -> Totals:
    return _read(store)[0]


def _read(store: ObjectStore) -> tuple[Totals, str]:
    """A damaged object starts again from zero, which Prometheus takes for a restart."""
    try:
        data, tag = store.get(_NAME)
    except MissingObject:
        return Totals(), ABSENT
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(data, type=Totals), tag
    return Totals(), tag


def _add_to_bucket(store: ObjectStore, pending: Totals, attempts: int) -> None:
    for _ in range(attempts):
        stored, tag = _read(store)
        with suppress(Conflict):
            store.put(_NAME, msgspec.json.encode(stored + pending), tag)
            return
    raise Conflict("other routers kept writing them")

"""How often each query is asked, and how often it finds nothing. Nothing is kept of who asked, or at what hour.

A router counts in memory, and now and then a thread adds its counts to the day's object in the region's bucket.
"""

import logging
import threading
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import msgspec

from sontra.errors import Conflict, MissingObject, NewerFormat, SontraError
from sontra.node import Node
from sontra.ports import ABSENT, ObjectStore
from sontra.web.personal import is_personal

PREFIX = "queries/"
DAYS_KEPT = 30

_FORMAT = 1
_QUERIES_A_DAY = 2000
_QUERY_CHARACTERS = 100
_SPARE_ATTEMPTS = 2

_log = logging.getLogger(__name__)


class _Day(msgspec.Struct):
    day: int
    """Days since 1970."""
    searches: int = 0
    asked: dict[str, int] = {}
    unanswered: dict[str, int] = {}
    format: int = _FORMAT
    swept: bool = False
    """Whether the other days' objects were gone through on this day."""


class QueryReport(msgspec.Struct):
    days: int
    searches: int
    top: list[tuple[str, int]]
    unanswered: list[tuple[str, int]]


class QueryCounter:
    def __init__(self, node: Node, writers: int = 1) -> None:
        self._node = node
        self._attempts = writers + _SPARE_ATTEMPTS
        # On AWS each write is billed.
        self._interval = node.platform.query_count_interval
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self._pending = _Day(0)
        self._due = 0.0

    def add(self, query: str, found: bool) -> None:
        text = " ".join(query.lower().split())
        if not text:
            return
        now = self._node.clock.now()
        with self._lock:
            pending = self._pending
            pending.searches += 1
            if len(text) <= _QUERY_CHARACTERS and not is_personal(text):
                _count(pending.asked, text)
                if not found:
                    _count(pending.unanswered, text)
            if now < self._due:
                return
            self._due = now + self._interval
        threading.Thread(target=self.flush, name="query-counts", daemon=True).start()

    def flush(self) -> None:
        """Write what has been counted. Counts are not worth a failed search, so a failure only loses them."""
        with self._writing:
            with self._lock:
                pending, self._pending = self._pending, _Day(0)
            if pending.searches:
                pending.day = _today(self._node)
                try:
                    if _add_to_bucket(self._node.bucket, pending, self._attempts):
                        _sweep(self._node.bucket, pending.day)
                except SontraError as error:
                    _log.warning("the counts of %d queries may not have been saved: %s", pending.searches, error)


def read_report(node: Node, regions: Iterable[str], days: int, limit: int = 50) -> QueryReport:
    today = _today(node)
    found = [counts for region in regions for counts in _sweep(node.bucket_of(region), today)]
    total = _sum(today, [counts for counts in found if today - days < counts.day <= today], limit)
    return QueryReport(days, total.searches, list(total.asked.items()), list(total.unanswered.items()))


def erase_counts(node: Node, regions: Iterable[str]) -> None:
    for region in regions:
        node.bucket_of(region).delete([_name(day) for day in range(DAYS_KEPT)])


def _count(counts: dict[str, int], text: str) -> None:
    if text in counts or len(counts) < _QUERIES_A_DAY:
        counts[text] = counts.get(text, 0) + 1


def _today(node: Node) -> int:
    return int(node.clock.now() // 86400)


def _name(day: int) -> str:
    """Names go round, so that a new day overwrites an old one and a router needs no right to delete."""
    return f"{PREFIX}{day % DAYS_KEPT:02}"


def _read(store: ObjectStore, day: int) -> tuple[_Day, str]:
    """What is stored under the day's name, which may be another day's."""
    try:
        stored = store.get(_name(day))
        counts = msgspec.json.decode(stored.data, type=_Day)
    except MissingObject:
        return _Day(day), ABSENT
    except msgspec.DecodeError as error:
        _log.warning("%s cannot be read, and will be replaced: %s", _name(day), error)
        return _Day(day), stored.tag
    if counts.format > _FORMAT:
        raise NewerFormat(_name(day), counts.format, _FORMAT)
    return counts, stored.tag


def _screened(counts: _Day, today: int) -> _Day:
    """Without what may not be kept: a day that is too old, and texts that an earlier release let through."""
    if counts.day <= today - DAYS_KEPT:
        return _Day(counts.day)
    personal = set(filter(is_personal, {*counts.asked, *counts.unanswered}))
    asked, unanswered = (
        {text: count for text, count in texts.items() if text not in personal}
        for texts in (counts.asked, counts.unanswered)
    )
    return msgspec.structs.replace(counts, asked=asked, unanswered=unanswered)


def _sweep(store: ObjectStore, today: int) -> list[_Day]:
    """Every stored day, screened. One that this changes is written back."""

    def sweep(day: int) -> _Day:
        stored, tag = _read(store, day)
        if (counts := _screened(stored, today)) != stored:
            try:
                store.put(_name(day), msgspec.json.encode(counts), tag)
            except SontraError as error:
                _log.warning("%s was not rewritten, and will be tried again: %s", _name(day), error)
        return counts

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(sweep, range(today - DAYS_KEPT + 1, today + 1)))


def _sum(day: int, parts: list[_Day], limit: int) -> _Day:
    asked: Counter[str] = Counter()
    unanswered: Counter[str] = Counter()
    for part in parts:
        asked.update(part.asked)
        unanswered.update(part.unanswered)
    searches = sum(part.searches for part in parts)
    return _Day(day, searches, dict(asked.most_common(limit)), dict(unanswered.most_common(limit)))


def _add_to_bucket(store: ObjectStore, pending: _Day, attempts: int) -> bool:
    """Says whether it is this write that must go through the other days, as one on each day does."""
    while True:
        stored, tag = _read(store, pending.day)
        stored = stored if stored.day == pending.day else _Day(pending.day)
        total = msgspec.structs.replace(_sum(pending.day, [pending, stored], _QUERIES_A_DAY), swept=True)
        try:
            store.put(_name(pending.day), msgspec.json.encode(total), tag)
            return not stored.swept
        except Conflict:
            attempts -= 1
            if not attempts:
                raise

"""What the pages that one worker renders have in common: the replies that they reuse, and their turns at a host."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from sontra.crawl.fetch.fetcher import FetchFailure, FetchResponse
from sontra.crawl.policy.robots import Closed, RobotsRules
from sontra.ports import Clock

Result = FetchResponse | FetchFailure

_MOST_BYTES = 64_000_000
_ENTRY_BYTES = 2000
_PARALLEL = 4


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    reply: FetchResponse | None = None
    time: float = 0
    size: int = _ENTRY_BYTES


class SharedReplies:
    """Of the pages that want the same at once, one fetches it and the others wait. The longest unused goes first."""

    def __init__(self, clock: Clock, most_bytes: int = _MOST_BYTES) -> None:
        self._clock = clock
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._entries: dict[Hashable, _Entry] = {}

    def get(
        self, key: Hashable, oldest: float, fetch: Callable[[], Result], is_kept: Callable[[Result], bool]
    ) -> Result:
        """A reply that is at most `oldest` seconds old."""
        with self._lock:
            entry = self._entries[key] = self._entries.pop(key, _Entry())
        with entry.lock:
            if entry.reply and self._clock.now() - entry.time < oldest:
                return entry.reply
            result = fetch()
            entry.reply = result if isinstance(result, FetchResponse) and is_kept(result) else None
            entry.time, entry.size = self._clock.now(), _ENTRY_BYTES + len(entry.reply.body if entry.reply else b"")
        self._trim()
        return result

    def _trim(self) -> None:
        with self._lock:
            excess = sum(entry.size for entry in self._entries.values()) - self._most_bytes
            while excess > 0:
                excess -= self._entries.pop(next(iter(self._entries))).size


@dataclass
class HostTurns:
    """With a delay, requests to a host go one at a time and that far apart. Without one, a few go at once."""

    rules: dict[str, RobotsRules | Closed] = field(default_factory=dict)
    """By origin."""
    reading_rules: threading.Lock = field(default_factory=threading.Lock)
    alone: threading.Lock = field(default_factory=threading.Lock)
    together: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(_PARALLEL))
    last_ended: float = 0

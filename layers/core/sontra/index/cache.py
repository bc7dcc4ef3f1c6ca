"""What a warm function keeps. Objects never change and names are never reused, so nothing here goes stale."""

import threading
from collections import deque
from collections.abc import Hashable, Iterable
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec import Struct

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_ENTRY_BYTES = 300
_MOST_CHANCES = 4
_SCRATCH_BYTES = 30 << 20


def keep_scratch_memory() -> None:
    """Spare each query the page faults of taking its working arrays from the system anew.

    glibc keeps twice as much freed memory as the largest block that it has given back, if that was under 32 MB. See
    M_MMAP_THRESHOLD in mallopt(3). The block is never touched, so it costs nothing, here or with another allocator.
    """
    np.empty(_SCRATCH_BYTES, np.uint8)


class Namespace(Generic[K, V]):
    """A namespace of keys, with the type of its values. It equals only itself, so no text can reach another's entry."""


class _Entry(Struct, gc=False):
    kind: Namespace[Any, Any]
    key: Hashable
    value: Any
    size: int
    uses: int = 0


_NO_ENTRIES: dict[Hashable, _Entry] = {}


class Cache:
    """Drops the oldest entry, but each use gives it another chance, up to a few. A hit takes no lock."""

    def __init__(self, limit_bytes: int = 640 << 20) -> None:
        self._limit = limit_bytes
        self._entries: dict[Namespace[Any, Any], dict[Hashable, _Entry]] = {}
        self._by_age: deque[_Entry] = deque()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, kind: Namespace[K, V], key: K) -> V | None:
        if (entry := self._entries.get(kind, _NO_ENTRIES).get(key)) is None:
            return None
        entry.uses += 1
        value: V = entry.value
        return value

    def get_all(self, kind: Namespace[K, V], keys: Iterable[K]) -> list[V | None]:
        entries = self._entries.get(kind, _NO_ENTRIES)
        values: list[V | None] = []
        for key in keys:
            if (entry := entries.get(key)) is None:
                values.append(None)
            else:
                entry.uses += 1
                values.append(entry.value)
        return values

    def put(self, kind: Namespace[K, V], key: K, value: V, size: int) -> None:
        self.put_all(kind, [(key, value, size)])

    def put_all(self, kind: Namespace[K, V], items: Iterable[tuple[K, V, int]]) -> None:
        """Keys, values and sizes."""
        most = self._limit // 2 - _ENTRY_BYTES
        with self._lock:
            entries = self._entries.get(kind, {})
            for key, value, size in items:
                if size <= most and key not in entries:
                    entries[key] = entry = _Entry(kind, key, value, size + _ENTRY_BYTES)
                    self._by_age.append(entry)
                    self._bytes += entry.size
            if entries:
                self._entries[kind] = entries
            if self._bytes > self._limit:
                self._make_room()

    def _make_room(self) -> None:
        by_age, excess = self._by_age, self._bytes - self._limit
        chances = _MOST_CHANCES * len(by_age)
        while excess > 0:
            oldest = by_age.popleft()
            if oldest.uses and chances:
                oldest.uses, chances = min(oldest.uses, _MOST_CHANCES) - 1, chances - 1
                by_age.append(oldest)
                continue
            excess -= oldest.size
            entries = self._entries[oldest.kind]
            del entries[oldest.key]
            if not entries:
                del self._entries[oldest.kind]
        self._bytes = self._limit + excess

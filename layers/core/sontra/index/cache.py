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
    is_used: bool = False


_NO_ENTRIES: dict[Hashable, _Entry] = {}


class Cache:
    """Drops the oldest entry, but gives a second chance to one that was used since its last. A hit takes no lock."""

    def __init__(self, limit_bytes: int = 640 << 20) -> None:
        self._limit = limit_bytes
        self._entries: dict[Namespace[Any, Any], dict[Hashable, _Entry]] = {}
        self._by_age: deque[_Entry] = deque()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, kind: Namespace[K, V], key: K) -> V | None:
        if (entry := self._entries.get(kind, _NO_ENTRIES).get(key)) is None:
            return None
        entry.is_used = True
        value: V = entry.value
        return value

    def get_all(self, kind: Namespace[K, V], keys: Iterable[K]) -> list[V | None]:
        entries = self._entries.get(kind, _NO_ENTRIES)
        values: list[V | None] = []
        for key in keys:
            if (entry := entries.get(key)) is None:
                values.append(None)
            else:
                entry.is_used = True
                values.append(entry.value)
        return values

    def put(self, kind: Namespace[K, V], key: K, value: V, size: int) -> None:
        entry = _Entry(kind, key, value, size + _ENTRY_BYTES)
        if entry.size > self._limit // 2:
            return
        with self._lock:
            if key not in self._entries.get(kind, _NO_ENTRIES):
                self._bytes += entry.size
                if self._bytes > self._limit:
                    self._make_room()
                self._entries.setdefault(kind, {})[key] = entry
                self._by_age.append(entry)

    def _make_room(self) -> None:
        chances = len(self._by_age)
        while self._bytes > self._limit:
            oldest = self._by_age.popleft()
            if oldest.is_used and chances:
                oldest.is_used, chances = False, chances - 1
                self._by_age.append(oldest)
                continue
            self._bytes -= oldest.size
            del self._entries[oldest.kind][oldest.key]
            if not self._entries[oldest.kind]:
                del self._entries[oldest.kind]

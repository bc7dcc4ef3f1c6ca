"""How many requests one client may make."""

import ipaddress
import math
import mmap
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import lru_cache
from hashlib import blake2b

from sontra.ports import Clock

_WINDOW_SECONDS = 60
_SLOTS = 1 << 18
_PROBES = 16
TABLE_BYTES = 12 * _SLOTS


class RateLimit:
    """Counts in windows of a minute, in a hash table of fixed size that holds no address.

    A slot is three numbers: its window, 32 bits of the client's hash, and the count. When some 200,000 clients come in
    one minute, the table is so full that a few of them share a count.
    """

    def __init__(self, per_minute: int, clock: Clock) -> None:
        self.per_minute = per_minute
        self._clock = clock
        lock = threading.Lock()
        self.share(memoryview(mmap.mmap(-1, TABLE_BYTES)), lambda: lock)

    def share(self, memory: memoryview, locked: Callable[[], AbstractContextManager[object]]) -> None:
        """Count together with the other processes that have this memory and this lock."""
        self._table, self._locked = memory.cast("I"), locked

    def wait(self, address: str) -> int:
        """Count a request. Returns 0 if it may go ahead, else the seconds until one may."""
        if not self.per_minute or is_loopback(address):
            return 0
        with self._locked():
            window, elapsed = divmod(self._clock.now(), _WINDOW_SECONDS)
            count = self._count(_client_of(address), int(window))
        return 0 if count <= self.per_minute else math.ceil(_WINDOW_SECONDS - elapsed)

    def _count(self, client: str | None, window: int) -> int:
        table = self._table
        first, mark = memoryview(blake2b(f"{window} {client}".encode(), digest_size=8).digest()).cast("I")
        for probe in range(_PROBES):
            at = (first + probe * probe) % _SLOTS * 3
            if table[at] != window:
                table[at], table[at + 1], table[at + 2] = window, mark, 0
            if table[at + 1] == mark:
                break
        table[at + 2] += 1
        return table[at + 2]


@lru_cache(maxsize=256)
def is_loopback(address: str) -> bool:
    return _client_of(address) is None


def is_within(address: str, networks: Iterable[ipaddress.IPv4Network | ipaddress.IPv6Network]) -> bool:
    return any((parsed := _parsed(address)) is not None and parsed in network for network in networks)


def _client_of(address: str) -> str | None:
    """Who an address counts as; None for this machine. One IPv6 subscriber has a whole /64."""
    if (parsed := _parsed(address)) is None:
        return "unknown"
    return None if parsed.is_loopback else parsed.packed[:8].hex()


def _parsed(address: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """A socket that listens on `::` reports its IPv4 peers as ::ffff:192.0.2.1."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return None
    return (parsed.ipv4_mapped or parsed) if isinstance(parsed, ipaddress.IPv6Address) else parsed

"""What a function is given to work with: its region and the ports."""

import os
import time
import uuid
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from sontra.platforms import AWS, Platform
from sontra.ports import Clock, Invoker, ObjectStore, Table


class SystemClock:
    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def unique_name() -> str:
    """A name that is never used twice. It begins with the time, so listings run from old to new."""
    return f"{time.time_ns() // 1_000_000:011x}{uuid.uuid4().hex[-13:]}"


class Throttle:
    """Lets a thing happen at most once in a while. Threads share it without a lock: at worst it happens twice."""

    def __init__(self) -> None:
        self._last: dict[Hashable, tuple[float, float]] = {}

    def allows(self, key: Hashable, now: float, seconds: float) -> bool:
        """If so, it refuses that key for so many seconds."""
        for earlier, (when, pause) in list(self._last.items()):
            if abs(now - when) >= pause:
                self._last.pop(earlier, None)
        turn = now, seconds
        return self._last.setdefault(key, turn) is turn


class Changes:
    """How a writer tells the caches of its own process that they are out of date."""

    BYTES = 8

    def __init__(self) -> None:
        self._mark = memoryview(bytearray(self.BYTES))

    @property
    def latest(self) -> bytes:
        """Another value after each change."""
        return self._mark.tobytes()

    def announce(self) -> None:
        self._mark[:] = os.urandom(self.BYTES)

    def share(self, memory: memoryview) -> None:
        """With the other processes that have this memory."""
        self._mark = memory


@dataclass(eq=False)
class Node:
    region: str
    table: Table
    bucket_of: Callable[[str], ObjectStore]
    invoker: Invoker
    platform: Platform = AWS
    clock: Clock = field(default_factory=SystemClock)
    new_name: Callable[[], str] = unique_name
    throttle: Throttle = field(default_factory=Throttle)
    """Of requests for repair, and of probes."""
    root_changes: Changes = field(default_factory=Changes)
    """Announce one after writing a root, so that this process's next search sees it."""
    lacks: frozenset[str] = frozenset()
    """The optional functions that the region does not have. An operator's machine can do their work."""
    freezes: int = field(default=0, init=False)
    """How often the function has returned to Lambda, which then stops all its threads until the next event."""

    @property
    def bucket(self) -> ObjectStore:
        return self.bucket_of(self.region)


Handler = Callable[[Node, bytes, float], bytes]
"""A function's logic: (node, payload, deadline by the node's clock) to reply."""
Function = Callable[[bytes, float], bytes]
"""A handler that is bound to its node: (payload, deadline) to reply."""

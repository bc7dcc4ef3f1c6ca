"""How many requests each of a server's processes has in hand, which all of them can see."""

import time

_ABSENT = 0
"""In the place of a process that takes no connections. The others' loads are stored plus one."""
_SHED_SECONDS = 0.02


class Loads:
    def __init__(self, memory: memoryview | None = None, own: int = 0) -> None:
        """`memory` has a byte for each process, and `own` is this one's."""
        self._memory = memory or memoryview(bytearray(1))
        self._own = own
        self._shed_at = 0.0

    def report(self, load: int) -> None:
        self._memory[self._own] = min(load + 1, 255)

    def forget(self, process: int) -> None:
        self._memory[process] = _ABSENT

    def is_present(self, process: int) -> bool:
        return self._memory[process] != _ABSENT

    def total(self) -> int:
        return sum(stored - 1 for stored in self._memory if stored != _ABSENT)

    def should_shed(self, load: int) -> bool:
        """Whether to close a connection after its reply, so that its client comes back to a less busy process.

        New connections go to whichever process is free, but one that is kept alive would stay where it began.
        """
        if (now := time.monotonic()) < self._shed_at:
            return False
        self._shed_at = now + _SHED_SECONDS
        others = (stored - 1 for place, stored in enumerate(self._memory) if stored != _ABSENT and place != self._own)
        return load > 1.5 * min(others, default=load) + 1

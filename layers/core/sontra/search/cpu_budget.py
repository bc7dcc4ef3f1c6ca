"""The limit on a search's processor time.

Waiting for storage or for other regions has timeouts of its own. It does not count here, and nor does a busy machine.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sontra import limits
from sontra.errors import BadInput

_FRESH_SECONDS = 0.002


class CpuBudget:
    """It measures the thread that makes it, and must be used on no other."""

    def __init__(self, seconds: float = limits.SEARCH_SECONDS, clock: Callable[[], float] = time.thread_time) -> None:
        self._clock = clock
        self._end = clock() + seconds
        self._left, self._fresh_until = seconds, 0.0

    def left(self) -> float:
        self._left = self._end - self._clock()
        self._fresh_until = time.monotonic() + min(self._left, _FRESH_SECONDS)
        return self._left

    def roughly_left(self) -> float:
        """The thread's clock takes a system call. It runs no faster than the wall's, so a recent reading will do."""
        return self._left if time.monotonic() < self._fresh_until else self.left()

    def check(self) -> None:
        if self.roughly_left() <= 0:
            raise BadInput(
                f"this search needs more than {limits.SEARCH_SECONDS:g} s of processor time, which is the limit. "
                "Use fewer words, phrases or prefixes, or ask for fewer hits"
            )

    def spend(self, seconds: float) -> None:
        """Count work that was timed elsewhere."""
        self._end, self._fresh_until = self._end - seconds, 0.0

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For work that is timed elsewhere, or that is kept for all later searches."""
        started = self._clock()
        try:
            yield
        finally:
            self.spend(started - self._clock())

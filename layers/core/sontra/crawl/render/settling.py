"""When a page has finished putting its content in place. No browser event says so."""

import re
from collections import Counter

from msgspec import Struct

TICK = 0.05
"""Seconds between two looks at a page."""
_QUIET = 3
"""Looks without a change of text or a request, after which a page that waits for nothing is done."""
_RESTLESS = 60
"""Looks after its last request that a page gets whose timers or text never rest."""
_PATIENCE = 100
"""The same for a page that is empty, or says that it is loading."""
_REPEATS = 2
_CACHE_BUSTER = re.compile(r"(?<=[?&=])(?:1\d{9,12}|0\.\d{6,})\b")


class PageState(Struct, frozen=True):
    digest: int
    """Of its text."""
    is_parsing: bool = False
    has_timers: bool = False
    is_unfinished: bool = False
    lazy_height: int = 0
    """The height of a page that loads parts as they come into view."""


class Settling:
    """It counts looks and not seconds. A page answers one only when it is idle, so a busy machine gives it longer."""

    def __init__(self) -> None:
        self.pending = 0
        """The requests that are waited for."""
        self._digest: int | None = None
        self._unchanged = self._inactive = 0
        self._asked: Counter[tuple[str, bytes]] = Counter()

    def begin(self, url: str, body: bytes) -> bool:
        """Whether to wait for a request. A page that has its content and asks the same over and over is polling."""
        asked = _CACHE_BUSTER.sub("", url), body
        self._asked[asked] += 1
        is_awaited = self._asked[asked] <= _REPEATS
        self.pending += is_awaited
        return is_awaited

    def end(self) -> None:
        """For a request that was waited for."""
        self.pending -= 1
        self.stir()

    def stir(self) -> None:
        self._unchanged = self._inactive = 0

    def is_done(self, state: PageState, is_asking: bool = False) -> bool:
        """One look. A page `is_asking` while a request is on the way to us, or its answer on the way back."""
        self._unchanged = self._unchanged + 1 if state.digest == self._digest else 0
        self._digest, self._inactive = state.digest, self._inactive + 1
        if state.is_unfinished:
            self._asked.clear()
        if self.pending:
            return False
        if state.is_unfinished or state.is_parsing:
            return self._inactive >= _PATIENCE * (2 if is_asking else 1)
        is_quiet = self._unchanged >= _QUIET and not (state.has_timers or is_asking)
        return is_quiet or self._inactive >= _RESTLESS

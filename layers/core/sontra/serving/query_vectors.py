"""A router's way to a query's vector: remembered, waited for briefly, and done without when the model is away."""

import math
from functools import lru_cache

from sontra.errors import SontraError
from sontra.logs import log
from sontra.meaning.embedding import embed_query
from sontra.meaning.messages import Vectors
from sontra.node import Node
from sontra.routing.deadline import Deadline
from sontra.settings import Meaning

_REMEMBERED = 512
_REMOTE_SECONDS = 1.0
_LOADING_SECONDS = 30.0
"""For a model in this machine's own process, which can only be loading."""
_PAUSE_PER_WAIT = 4
_LONGEST_PAUSE = 10.0


class QueryVectors:
    """Threads share it. After a failure it pauses for longer than that took, so most searches lose no time."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._vector = lru_cache(_REMEMBERED)(self._embedded)
        self._pause: tuple[Meaning | None, float, float] = (None, -math.inf, -math.inf)

    def get(self, meaning: Meaning, text: str, guessed: tuple[int, ...], deadline: Deadline) -> Vectors | None:
        """The wait comes off the time that the shards then have."""
        started = self._node.clock.now()
        try:
            return self._vector(meaning, text, guessed)
        except _Away:
            return None
        finally:
            deadline.waited += max(self._node.clock.now() - started, 0)

    def _embedded(self, meaning: Meaning, text: str, guessed: tuple[int, ...]) -> Vectors:
        node, started = self._node, self._node.clock.now()
        paused, since, until = self._pause
        if paused == meaning and since <= started < until:
            raise _Away
        is_own = meaning.stored and not node.platform.networked
        try:
            vector = embed_query(node, meaning, text, guessed, _LOADING_SECONDS if is_own else _REMOTE_SECONDS)
        except SontraError as error:
            now = node.clock.now()
            self._pause = meaning, now, now + min(_PAUSE_PER_WAIT * (now - started), _LONGEST_PAUSE)
            log("failure", function="embed", error=str(error))
            raise _Away from None
        return vector


class _Away(Exception):
    """Raised so that the cache keeps nothing."""

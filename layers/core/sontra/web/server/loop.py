"""Who answers requests, and when.

The thread that reads a request also answers it, since passing a search to another thread costs a good part of what the
search does. If an answer takes long, that thread is left behind with it, and a new one leads the loop.
"""

import math
import threading
import time
from collections import deque
from wsgiref.types import WSGIApplication

from sontra.threads import ThreadPool
from sontra.web.server.channel import Channel
from sontra.web.server.connections import Connections
from sontra.web.server.exchange import Reply, answer
from sontra.web.server.loads import Loads

PATIENCE_SECONDS = 0.01
DRAIN_SECONDS = 10


class Loop:
    def __init__(
        self, connections: Connections, application: WSGIApplication, threads: int, patience: float, loads: Loads
    ) -> None:
        """At most `threads` requests are answered at once. One holds up the rest for at most twice the `patience`."""
        self._connections, self._application, self._loads = connections, application, loads
        self._most, self._patience = threads, patience
        self._threads = ThreadPool()
        self._turn: list[Channel] = []
        """Holds the channel that the leader is answering. Whoever takes it out decides who leads on."""
        self._left_behind = 0
        self._late: deque[tuple[Channel, Reply]] = deque()
        self._queued = 0
        """Requests that were waiting when the last reply was sent."""
        self._busy, self._ended = threading.Event(), threading.Event()
        self._stop_by = math.inf

    def start(self) -> None:
        self._threads.start(self._lead)
        if self._patience:
            self._threads.start(self._keep_watch)

    def stop(self) -> None:
        """Return when the requests under way have been answered, or have had their time."""
        self._stop_by = time.monotonic() + DRAIN_SECONDS
        self._connections.wake()
        self._ended.wait()
        self._busy.set()
        self._threads.close()
        self._connections.close()

    def _lead(self) -> None:
        connections = self._connections
        while self._stop_by == math.inf or (connections.drain() and time.monotonic() < self._stop_by):
            if self._late:
                self._left_behind -= 1
                self._send(*self._late.popleft())
            elif connections.waiting and self._left_behind < self._most:
                self._loads.report(self._queued + self._left_behind + 1)
                if not self._answer(connections.waiting.popleft()):
                    return
            else:
                self._loads.report(len(connections.waiting) + self._left_behind)
                connections.poll(wait=True)
        self._ended.set()

    def _answer(self, channel: Channel) -> bool:
        """Says whether this thread still leads."""
        assert channel.request
        turn = self._turn = [channel]
        if not self._patience:
            self._relieve(turn)
        elif not self._busy.is_set():
            self._busy.set()
        reply = answer(self._application, channel.request, channel.peer)
        if leads := _take(turn):
            self._send(channel, reply)
        else:
            self._late.append((channel, reply))
            self._connections.wake()
        return leads

    def _send(self, channel: Channel, reply: Reply) -> None:
        # First, so that a lone client's next request is never taken for a queue.
        self._connections.poll(wait=False)
        self._queued = len(self._connections.waiting)
        if self._stop_by != math.inf or (self._queued and self._loads.should_shed(self._queued + 1)):
            reply = reply._replace(is_last=True)
        self._connections.reply(channel, reply)

    def _keep_watch(self) -> None:
        while not self._ended.is_set():
            turn = self._turn
            time.sleep(self._patience)
            if turn is self._turn and not self._relieve(turn):
                self._busy.clear()
                if turn is self._turn and not self._ended.is_set():
                    self._busy.wait()

    def _relieve(self, turn: list[Channel]) -> bool:
        if taken := _take(turn):
            self._left_behind += 1
            self._threads.start(self._lead)
        return taken


def _take(turn: list[Channel]) -> bool:
    """True for just one of the threads that try."""
    try:
        turn.pop()
    except IndexError:
        return False
    return True

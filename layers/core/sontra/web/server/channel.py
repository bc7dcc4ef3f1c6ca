"""A client's connection. It never blocks, and reads the next request only when the last reply has been sent."""

import math
import socket
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from sontra.web.server.exchange import Reply, Request, refusal

_READ_BYTES = 65_536
_FAIR_SECONDS = 0.25
"""A connection is not closed for another's sake before it has had this long to speak."""
_TIMED_OUT = refusal("408 Request Timeout", "the request did not arrive in time")


class ClientLimits(NamedTuple):
    """What clients may hold of one process while it waits for them."""

    connections: int = 500
    buffered_bytes: int = 200_000_000
    """Of unfinished requests and unread replies, in all connections."""
    seconds: float = 10
    """To send a request, and to read a reply, plus the time that a body takes at `bytes_a_second`."""
    bytes_a_second: int = 10_000
    idle_seconds: float = 60


class Channel:
    """`receive`, `reply` and `send` raise OSError or EOFError when it is to be closed."""

    _sent: int
    _began: float | None
    """When the first byte of the next request came."""

    def __init__(self, connection: socket.socket, peer: str) -> None:
        connection.setblocking(False)
        # macOS refuses this if the client has already left.
        with suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket, self.peer = connection, peer
        self.request: Request | None = None
        self.is_waiting = False
        """The request is whole, and the client waits for the server."""
        self.unsent = memoryview(b"")
        self._ahead = b""
        self._is_last = False
        self._lingers = False
        """After the last reply, what still comes is read and dropped. Closing sooner would reset the connection, and
        the client would lose that reply: RFC 9112, section 9.6."""
        self._wait_anew()

    @property
    def buffered_bytes(self) -> int:
        return len(self.unsent) + (self.request.body_bytes_received if self.request else 0)

    @property
    def is_idle(self) -> bool:
        """Between requests."""
        return not (self.request or self.unsent or self._lingers)

    def deadline(self, limits: ClientLimits) -> float:
        """By the monotonic clock. A client that drips does not put it off."""
        if self.is_waiting:
            return math.inf
        if self.unsent:
            paced = self.waiting_since + limits.seconds + self._sent / limits.bytes_a_second
            return min(paced, self._sent_at + limits.idle_seconds)
        if self._lingers:
            return min(self._heard_at + limits.seconds, self._sent_at + limits.idle_seconds)
        if self._began is None:
            return self._sent_at + limits.idle_seconds
        return self._began + limits.seconds + self.buffered_bytes / limits.bytes_a_second

    def receive(self) -> None:
        if not (data := self.socket.recv(_READ_BYTES)):
            raise EOFError
        if self._lingers:
            self._heard_at = time.monotonic()
        else:
            self._parse(data)

    def reply(self, reply: Reply) -> None:
        assert self.request
        self._lingers = reply.is_last and bool(self._ahead or self.request.is_cut_short)
        self.request, self.is_waiting = None, False
        self.unsent, self._is_last = memoryview(reply.encode()), reply.is_last
        self._wait_anew()
        self.send()

    def send(self) -> None:
        sent = self.socket.send(self.unsent)
        self._sent, self._sent_at = self._sent + sent, time.monotonic()
        # An empty slice would keep the whole reply.
        self.unsent = self.unsent[sent:] or memoryview(b"")
        if self.unsent:
            return
        if self._lingers:
            self.socket.shutdown(socket.SHUT_WR)
        elif self._is_last:
            raise EOFError
        elif self._ahead:
            self._parse(self._ahead)

    def say_late(self) -> None:
        if self.request and not self.unsent:
            with suppress(OSError):
                self.socket.send(_TIMED_OUT.encode())

    def close(self) -> None:
        if self.request and not self.is_waiting:
            self.request.close()
        self.socket.close()

    def _parse(self, data: bytes) -> None:
        if self._began is None:
            self._began = time.monotonic()
        while data and not self.is_waiting:
            if self.request is None:
                # Blank lines may come before a request: RFC 9112, section 2.2.
                if not (data := data.lstrip()):
                    break
                self.request = Request()
            data = data[self.request.received(data) :]
            self.is_waiting = self.request.completed
        self._ahead = data
        if self.request and self.request.expect_continue and not self.is_waiting:
            self.request.expect_continue = False
            self.socket.send(b"HTTP/1.1 100 Continue\r\n\r\n")

    def _wait_anew(self) -> None:
        self.waiting_since = self._sent_at = self._heard_at = time.monotonic()
        self._sent = 0
        self._began = None


def to_give_up(channels: Collection[Channel], limits: ClientLimits, now: float) -> Iterator[Channel]:
    """Those that are late, and enough to make room, so that those who wait longest never keep others out."""
    kept = []
    for channel in channels:
        if channel.deadline(limits) < now:
            yield channel
        else:
            kept.append(channel)
    excess = len(kept) - limits.connections
    buffered = sum(channel.buffered_bytes for channel in kept) - limits.buffered_bytes
    if excess <= 0 and buffered <= 0:
        return
    held = Counter(channel.peer for channel in kept)
    slow = [channel for channel in kept if not channel.is_waiting and channel.waiting_since < now - _FAIR_SECONDS]
    for channel in sorted(slow, key=lambda channel: (-held[channel.peer], channel.waiting_since)):
        if excess > 0 or (buffered > 0 and channel.buffered_bytes):
            excess, buffered = excess - 1, buffered - channel.buffered_bytes
            yield channel

"""All the connections of one process: accepting, reading and writing, within the clients' limits."""

import logging
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from selectors import EVENT_READ, EVENT_WRITE, DefaultSelector
from typing import Any

from sontra.web.server.channel import Channel, ClientLimits, to_give_up
from sontra.web.server.exchange import Reply

_LOOK_SECONDS = 0.25
_SPARE_CONNECTIONS = 10
"""Past the limit, until room has been made. `select` on Windows takes 512 sockets."""

_log = logging.getLogger(__name__)


class Connections:
    """One thread at a time uses it, though any may call `wake`."""

    def __init__(self, listener: socket.socket, limits: ClientLimits) -> None:
        self.waiting: deque[Channel] = deque()
        """Those with a whole request, which the caller takes and must `reply` to."""
        self._listener, self._limits = listener, limits
        self._selector = DefaultSelector()
        self._channels: set[Channel] = set()
        self._watched: dict[socket.socket, int] = {}
        self._look_at = 0.0
        self._bell, self._ringer = socket.socketpair()
        for each in (listener, self._bell, self._ringer):
            each.setblocking(False)
        self._watch(self._bell, EVENT_READ)
        self._watch(listener, EVENT_READ)

    def poll(self, *, wait: bool) -> None:
        for key, _ in self._selector.select(_LOOK_SECONDS if wait else 0):
            if (channel := key.data) is None:
                self._accept() if key.fileobj is self._listener else self._bell.recv(4096)
            elif channel.is_waiting:
                # Only now, which spares most requests two system calls.
                self._watch(channel.socket, 0)
            else:
                self._advance(channel, channel.send if channel.unsent else channel.receive)
        if (now := time.monotonic()) >= self._look_at or len(self._channels) > self._limits.connections:
            self._look(now)

    def reply(self, channel: Channel, reply: Reply) -> None:
        self._advance(channel, channel.reply, reply)

    def wake(self) -> None:
        with suppress(OSError):
            self._ringer.send(b".")

    def drain(self) -> bool:
        """Take no more, close the connections that are between requests, and say whether any is left."""
        self._watch(self._listener, 0)
        self._listener.close()
        for channel in [channel for channel in self._channels if channel.is_idle]:
            self._drop(channel)
        return bool(self._channels)

    def close(self) -> None:
        for channel in list(self._channels):
            self._drop(channel)
        self._selector.close()
        self._bell.close()
        self._ringer.close()

    def _accept(self) -> None:
        try:
            connection, address = self._listener.accept()
            channel = Channel(connection, address[0])
        except (BlockingIOError, ConnectionError):
            # Another process was quicker, or the client has left.
            return
        except OSError as error:
            # Such as too many open files. The next look tries again.
            _log.warning("a connection was not accepted: %s", error)
            self._watch(self._listener, 0)
            return
        self._channels.add(channel)
        self._advance(channel, channel.receive)

    def _advance(self, channel: Channel, step: Callable[..., None], *arguments: Any) -> None:
        try:
            step(*arguments)
        except BlockingIOError:
            pass
        except Exception as error:
            if not isinstance(error, OSError | EOFError):
                _log.exception("a connection failed")
            self._drop(channel)
            return
        if channel.is_waiting:
            self.waiting.append(channel)
        else:
            self._watch(channel.socket, EVENT_WRITE if channel.unsent else EVENT_READ, channel)

    def _look(self, now: float) -> None:
        self._look_at = now + _LOOK_SECONDS
        for channel in list(to_give_up(self._channels, self._limits, now)):
            channel.say_late()
            self._drop(channel)
        if self._listener.fileno() >= 0:
            has_room = len(self._channels) < self._limits.connections + _SPARE_CONNECTIONS
            self._watch(self._listener, EVENT_READ if has_room else 0)

    def _drop(self, channel: Channel) -> None:
        self._watch(channel.socket, 0)
        self._channels.remove(channel)
        channel.close()

    def _watch(self, watched: socket.socket, events: int, channel: Channel | None = None) -> None:
        if self._watched.get(watched, 0) == events:
            return
        if self._watched.pop(watched, 0):
            self._selector.unregister(watched)
        if events:
            self._watched[watched] = events
            self._selector.register(watched, events, channel)

"""A listening socket, and serving a WSGI application on it."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self
from wsgiref.types import WSGIApplication

from sontra.errors import SontraError
from sontra.web.server.channel import ClientLimits
from sontra.web.server.connections import Connections
from sontra.web.server.loads import Loads
from sontra.web.server.loop import PATIENCE_SECONDS, Loop


class Server:
    """Binds when it is made, so that a port in use is found before anything else is done."""

    def __init__(self, host: str = "127.0.0.1", port: int = 0) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
            self.socket = socket.create_server(address, family=family, dualstack_ipv6=host == "::", backlog=1024)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise SontraError(f"port {port} on {host} is already in use. Choose another with --port") from error
            raise SontraError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        self.url = f"http://{shown}:{self.socket.getsockname()[1]}"

    @contextmanager
    def serving(self, application: WSGIApplication, threads: int = 16, **options: Any) -> Iterator[Self]:
        with serving(self.socket, application, threads, **options):
            yield self

    def close(self) -> None:
        self.socket.close()


@contextmanager
def serving(
    listener: socket.socket,
    application: WSGIApplication,
    threads: int,
    *,
    clients: ClientLimits | None = None,
    waits: bool = False,
    loads: Loads | None = None,
) -> Iterator[None]:
    """Answer until the block ends; then close the port and finish the requests under way.

    If the application `waits` for a network, each request has a thread of its own from the start.
    """
    connections = Connections(listener, clients or ClientLimits())
    loop = Loop(connections, application, threads, 0 if waits else PATIENCE_SECONDS, loads or Loads())
    loop.start()
    try:
        yield
    finally:
        loop.stop()

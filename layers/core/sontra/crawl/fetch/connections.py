"""urllib3's pool and connections, with the address guard at the socket and one deadline over a whole exchange."""

import http.client
import io
import socket
import ssl
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from urllib3 import BaseHTTPResponse, HTTPConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

from sontra.crawl.fetch.fetcher import Access
from sontra.crawl.fetch.guard import may_connect

_CONNECT_SECONDS = 10
_IDLE_FOR_A_HOST = 16
_MOST_INTERIM_REPLIES = 100


class AddressRefused(Exception):
    """The guard allows none of the host's addresses."""


@dataclass
class Exchange:
    """One try at a request."""

    target: str
    """It is sent as it is written. The pool would escape it anew, which some servers take for another address."""
    deadline: float
    method: str = "GET"
    body: bytes = b""
    may_reuse: bool = True
    reused: bool = False
    """Whether it went over a connection that had been idle. The pool sets it."""


class _TimedReader(io.RawIOBase):
    """A socket's timeout starts anew with every byte, so a server that drips would never meet it."""

    def __init__(self, raw: Any, sock: socket.socket, deadline: float) -> None:
        self._raw = raw
        self._sock = sock
        self._deadline = deadline
        self._received = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._sock.settimeout(time_left(self._deadline))
        size = int(self._raw.readinto(buffer))
        self._received += size
        return size

    def tell(self) -> int:
        return self._received

    def close(self) -> None:
        self._raw.close()
        super().close()


class _ReplyReader(io.BufferedReader):
    surplus = False
    """Whether bytes past the end of the reply had come when it was closed."""

    def close(self) -> None:
        if not self.closed:
            self.surplus = self.tell() < self.raw.tell()
        super().close()


class _FinalResponse(http.client.HTTPResponse):
    """RFC 9110, section 15.2: any 1xx reply is followed by another. http.client knows that only of 100."""

    def _read_status(self) -> tuple[str, int, str]:
        for _ in range(_MOST_INTERIM_REPLIES):
            line: tuple[str, int, str] = super()._read_status()  # type: ignore[misc]
            if line[1] >= http.client.OK:
                return line
            if line[1] == http.client.SWITCHING_PROTOCOLS:
                raise http.client.HTTPException("it switches to a protocol that was not asked for")
            http.client.parse_headers(self.fp)
        raise http.client.HTTPException(f"it sends {_MOST_INTERIM_REPLIES} interim replies and no final one")


class _Connection(HTTPConnection):
    networks: tuple[str, ...] = ()
    deadline = 0.0
    _reader: _ReplyReader | None = None

    @property
    def is_connected(self) -> bool:
        """The pool drops a connection with anything to read. It sees only the socket, not the buffers above it."""
        if (self._reader and self._reader.surplus) or (isinstance(self.sock, ssl.SSLSocket) and self.sock.pending()):
            return False
        return super().is_connected

    def response_class(self, sock: socket.socket, *args: Any, **options: Any) -> http.client.HTTPResponse:  # type: ignore[override]
        response = _FinalResponse(sock, *args, **options)
        response.fp = self._reader = _ReplyReader(_TimedReader(response.fp.detach(), sock, self.deadline), 1 << 16)
        return response

    def _new_conn(self) -> socket.socket:
        # The name is resolved once, and the address that was checked is the one connected to.
        found = [str(info[4][0]) for info in socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)]
        *others, last = [address for address in found if may_connect(address, self.networks)] or [""]
        if not last:
            raise AddressRefused(found[0])
        for address in others:
            try:
                return self._connect_to(address)
            except OSError:
                continue
        return self._connect_to(last)

    def _connect_to(self, address: str) -> socket.socket:
        sock = socket.create_connection((address, self.port), min(_CONNECT_SECONDS, time_left(self.deadline)))
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class Pool(HTTPConnectionPool):
    """The connections to one origin under one set of terms."""

    def __init__(self, scheme: str, hostname: str, port: int, access: Access) -> None:
        super().__init__(hostname, port, maxsize=_IDLE_FOR_A_HOST, retries=False)
        self.scheme, self._access = scheme, access

    def send(self, exchange: Exchange, headers: dict[str, str]) -> BaseHTTPResponse:
        """The reply with its body unread. The connection comes back when that has been read to its end."""
        method, body, timeout = exchange.method, exchange.body or None, time_left(exchange.deadline)
        return self.urlopen(
            method, "/", body, headers, redirect=False, timeout=timeout, preload_content=False, exchange=exchange
        )

    def _new_conn(self) -> Any:
        if self.scheme == "https":
            context = tls_context(self._access.ca, self._access.verify_tls)
            connection: _Connection = _SecureConnection(self.host, self.port, ssl_context=context)
        else:
            connection = _Connection(self.host, self.port)
        connection.networks = self._access.networks
        return connection

    def _make_request(self, conn: Any, method: str, url: str, *args: Any, **options: Any) -> BaseHTTPResponse:
        exchange: Exchange = options.pop("exchange")
        if not exchange.may_reuse:
            conn.close()
        conn.deadline, exchange.reused = exchange.deadline, not conn.is_closed
        if conn.is_closed:
            conn.connect()
        return super()._make_request(conn, method, exchange.target, *args, **options)


@lru_cache(maxsize=16)
def tls_context(ca: str, verify: bool) -> ssl.SSLContext:
    context = ssl.create_default_context()
    # The default depends on the version of Python. As in browsers, any trusted certificate may end the chain, and
    # one need not have every extension of RFC 5280, which those of many organisations' own authorities lack.
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    if ca:
        context.load_verify_locations(cadata=ca)
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left

"""Fetching over HTTP, in bounded time and memory."""

import http.client
import socket
import ssl
import threading
import time
from contextlib import ExitStack
from functools import lru_cache
from string import punctuation, whitespace
from urllib.parse import quote

from urllib3 import BaseHTTPResponse, exceptions

from sontra.crawl.fetch.connections import AddressRefused, Exchange, Pool, time_left
from sontra.crawl.fetch.fetcher import FetchFailure, FetchRequest, FetchResponse
from sontra.extract.addresses import parts_of
from sontra.extract.sniffing import size_limit

_CHUNK = 1 << 18
_LARGE = 4_000_000
_LARGE_AT_ONCE = 3
_IGNORED_BODY = 1 << 16
_POOLS = 128
_TROUBLE = (OSError, AddressRefused, ValueError, http.client.HTTPException, exceptions.HTTPError)
_UNVERIFIED = "or set `verify_tls = false` (--no-verify-tls) for this source"
# By OpenSSL's verification codes.
_TLS_REMEDIES = {
    9: "Check this machine's clock",
    10: "Renew the certificate",
    62: "Use a host name that the certificate covers",
    64: "Use a host name that the certificate covers",
}
_TRUST_REMEDY = "Have the server send its whole chain, give the authority's certificate as `ca` (--ca FILE)"


class HttpFetcher:
    def __init__(self) -> None:
        # A pool closes its connections once nothing refers to it.
        self._pool_for = lru_cache(_POOLS)(Pool)
        self._large = threading.Semaphore(_LARGE_AT_ONCE)

    def fetch(self, request: FetchRequest) -> FetchResponse | FetchFailure:
        address, deadline = parts_of(request.url), time.monotonic() + request.timeout
        try:
            pool = self._pool_for(address.scheme, address.host, address.port, request.access)
            # What fails on an idle connection is sent again, which a POST must not be.
            target, may_reuse = request.url[len(address.origin) :], request.method != "POST"
            response = _send(pool, Exchange(target, deadline, request.method, request.body, may_reuse), request.headers)
            try:
                return self._read(response, request, deadline)
            finally:
                _release(response)
        except _TROUBLE as error:
            return _failure(error, request)

    def address_of(self, hostname: str) -> str:
        try:
            return min(str(info[4][0]) for info in socket.getaddrinfo(hostname.strip("[]"), None))
        except (OSError, UnicodeError):
            return hostname

    def close(self) -> None:
        self._pool_for.cache_clear()

    def _read(self, response: BaseHTTPResponse, request: FetchRequest, deadline: float) -> FetchResponse | FetchFailure:
        headers = _headers_of(response)
        length = response.length_remaining
        if not 200 <= response.status < 300:
            if length is not None and length <= _IGNORED_BODY:
                response.drain_conn()
            return FetchResponse(response.status, headers)
        content_type = headers.get("content-type", "")
        limit = request.limit or size_limit(content_type, request.url)
        if not limit:
            return FetchFailure("unsupported", f"it is {content_type[:80]}, which holds no text to read")
        too_large = FetchFailure("too_large", f"it is larger than the limit of {limit:,} bytes")
        if length is not None and length > limit and not request.cut:
            return too_large
        body = self._body(response, limit, deadline)
        return (
            too_large
            if len(body) > limit and not request.cut
            else FetchResponse(response.status, headers, body[:limit])
        )

    def _body(self, response: BaseHTTPResponse, limit: int, deadline: float) -> bytes:
        """The decompressed body, or a little more of it than the limit."""
        chunks, size = [], 0
        with ExitStack() as slot:
            while size <= limit and (chunk := response.read(_CHUNK)):
                if size < _LARGE <= size + len(chunk):
                    if not self._large.acquire(timeout=time_left(deadline)):
                        raise TimeoutError
                    slot.callback(self._large.release)
                chunks.append(chunk)
                size += len(chunk)
        return b"".join(chunks)


def _send(pool: Pool, exchange: Exchange, headers: dict[str, str]) -> BaseHTTPResponse:
    """A server may give up on an idle connection just as it is used again, by closing it or with a 408.

    What comes then says nothing of the page, which is asked for once more, on a new connection.
    """
    try:
        response = pool.send(exchange, headers)
    except (exceptions.ProtocolError, exceptions.SSLError) as error:
        if not exchange.reused:
            # The pool wraps what went wrong in connecting, and the failure must name it.
            raise error.args[-1] if isinstance(error.args[-1], Exception) else error from None
    else:
        if not (exchange.reused and response.status == http.client.REQUEST_TIMEOUT):
            return response
        _release(response)
    return _send(pool, Exchange(exchange.target, exchange.deadline, exchange.method, may_reuse=False), headers)


def _release(response: BaseHTTPResponse) -> None:
    """A connection with some of the body unread is closed first."""
    response.close()
    response.release_conn()


def _headers_of(response: BaseHTTPResponse) -> dict[str, str]:
    headers = {name.lower(): value for name, value in response.headers.itermerged()}
    # Each of these is a rule or a cookie by itself, which commas would run together.
    for name in headers.keys() & {"x-robots-tag", "set-cookie"}:
        headers[name] = "\n".join(response.headers.getlist(name))
    if "location" in headers:
        # Whatever encoding the server wrote the address in, it gets the same bytes back.
        headers["location"] = quote(response.headers.getlist("location")[0], punctuation + whitespace, "latin-1")
    return headers


def _failure(error: Exception, request: FetchRequest) -> FetchFailure:
    host = parts_of(request.url).host
    match error:
        case AddressRefused():
            remedy = "To crawl it, set `allow_private = true` (--allow-private) or `allow_networks` for this source"
            return FetchFailure("private_address", f"{host} is at {error}, which is not a public address. {remedy}")
        case socket.gaierror() | UnicodeError():
            return FetchFailure("dns", f"the name {host} was not found: {error}")
        case TimeoutError() | exceptions.TimeoutError():
            return FetchFailure("timeout", f"no complete answer within {request.timeout:g} s")
        case ssl.SSLCertVerificationError():
            remedy = _TLS_REMEDIES.get(error.verify_code, _TRUST_REMEDY)
            return FetchFailure(
                "tls", f"its TLS certificate was refused: {error.verify_message}. {remedy}, {_UNVERIFIED}"
            )
        case ssl.SSLError():
            remedy = "Check that the port serves HTTPS, with TLS 1.2 or later"
            return FetchFailure("tls", f"the TLS handshake failed: {error.reason or error}. {remedy}")
        case exceptions.DecodeError():
            return FetchFailure("bad_reply", "its body cannot be decompressed as Content-Encoding says")
        case exceptions.ProtocolError() | exceptions.SSLError() | ConnectionResetError():
            return FetchFailure("truncated", "the connection ended before the reply did")
        case OSError():
            return FetchFailure("unreachable", f"cannot connect to {host}: {error.strerror or error}")
    return FetchFailure("bad_reply", f"its reply is not HTTP: {error!r:.120}")

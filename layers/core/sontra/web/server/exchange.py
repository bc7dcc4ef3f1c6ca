"""One request and its reply: from waitress's parser, through a WSGI application, to the bytes that are sent."""

import logging
import string
import sys
import time
from collections.abc import Iterable
from email.utils import formatdate
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote
from wsgiref.types import WSGIApplication, WSGIEnvironment

import msgspec
from waitress.adjustments import Adjustments
from waitress.parser import HTTPRequestParser

from sontra import limits
from sontra.web.responses import JSON

_LIMITS = Adjustments(max_request_header_size=262_144, max_request_body_size=limits.CALL_PAYLOAD_BYTES)
_UNPREFIXED = ("CONTENT_LENGTH", "CONTENT_TYPE")
_ENVIRON = {
    "SCRIPT_NAME": "",
    "wsgi.version": (1, 0),
    "wsgi.url_scheme": "http",
    "wsgi.errors": sys.stderr,
    "wsgi.multithread": True,
    "wsgi.multiprocess": True,
    "wsgi.run_once": False,
}

_log = logging.getLogger(__name__)


class Request(HTTPRequestParser):  # type: ignore[misc]
    """It is given bytes as they come, until it is `completed`."""

    def __init__(self) -> None:
        super().__init__(_LIMITS)

    @property
    def is_cut_short(self) -> bool:
        """It was not read to its end. The parser leaves this header where it has not heeded it."""
        return bool(self.error) or "TRANSFER_ENCODING" in self.headers

    def parse_header(self, header_plus: bytes) -> None:
        """Take an address with raw UTF-8 in it, which is what curl sends for `?q=học`."""
        if not header_plus.isascii():
            line, end, rest = header_plus.partition(b"\r\n")
            header_plus = quote(line, safe=string.printable).encode() + end + rest
        super().parse_header(header_plus)


class Reply(NamedTuple):
    head: bytes
    """The status line and the application's headers, each with its line break."""
    body: bytes
    is_last: bool
    """The connection cannot take another request."""

    def encode(self) -> bytes:
        return self.head + _ending(int(time.time()), self.is_last) + self.body


def answer(application: WSGIApplication, request: Request, peer: str) -> Reply:
    try:
        if error := request.error:
            return refusal(f"{error.code} {error.reason}", f"{error.reason.lower()}: {error.body}")
        return _call(application, request, peer)
    except Exception:
        _log.exception("a request failed")
        return refusal("500 Internal Server Error", "the server failed unexpectedly; its log has the cause")
    finally:
        request.close()


def refusal(status: str, message: str) -> Reply:
    """In the shape of every other error."""
    body = msgspec.json.encode({"error": message})
    return Reply(_head(status, [("Content-Type", JSON), ("Content-Length", str(len(body)))]), body, True)


def _call(application: WSGIApplication, request: Request, peer: str) -> Reply:
    started: list[Any] = []
    chunks: list[bytes] = []

    def start_response(status: str, headers: list[tuple[str, str]], exc_info: object = None) -> Any:
        started[:] = status, headers
        return chunks.append

    chunks += application(_environ(request, peer), start_response)
    (status, headers), body = started, b"".join(chunks)
    head, has_body = _head(status, headers), not status.startswith(("204", "304"))
    if has_body and b"\ncontent-length:" not in head.lower():
        head += b"Content-Length: %d\r\n" % len(body)
    is_last = request.connection_close or not request.version or request.is_cut_short
    return Reply(head, body if has_body and request.command != "HEAD" else b"", is_last)


def _environ(request: Request, peer: str) -> WSGIEnvironment:
    path = request.path
    return {
        **{name if name in _UNPREFIXED else f"HTTP_{name}": value for name, value in request.headers.items()},
        **_ENVIRON,
        "REMOTE_ADDR": peer,
        "REQUEST_METHOD": request.command,
        "SERVER_PROTOCOL": f"HTTP/{request.version}",
        "PATH_INFO": f"/{path.lstrip('/')}" if path.startswith("//") else path,
        "QUERY_STRING": request.query,
        "wsgi.input": request.get_body_stream(),
    }


def _head(status: str, headers: Iterable[tuple[str, str]]) -> bytes:
    lines = [f"HTTP/1.1 {status}", *map(": ".join, headers), ""]
    head = "\r\n".join(lines)
    if not head.count("\r") == head.count("\n") == len(lines) - 1:
        raise ValueError("a header has a line break in it")
    return head.encode("latin-1")


@lru_cache(maxsize=2)
def _ending(second: int, is_last: bool) -> bytes:
    connection = "close" if is_last else "keep-alive"
    return f"Connection: {connection}\r\nDate: {formatdate(second, usegmt=True)}\r\nServer: sontra\r\n\r\n".encode()

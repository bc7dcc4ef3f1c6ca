"""What a fetch asks, and how it can end."""

from typing import NamedTuple, Protocol

from msgspec import Struct

REDIRECTS = (301, 302, 303, 307, 308)


class Access(NamedTuple):
    """How connections are made. One made under some terms is never reused under others."""

    networks: tuple[str, ...] = ()
    ca: str = ""
    verify_tls: bool = True


class FetchRequest(Struct, frozen=True):
    url: str
    headers: dict[str, str] = {}
    access: Access = Access()
    timeout: float = 30
    """For all of it: connecting, the headers and the body."""
    limit: int | None = None
    """The most bytes after decompression; by default, what the reply's type allows."""
    cut: bool = False
    """Keep the start of a longer body, rather than fail."""
    method: str = "GET"
    body: bytes = b""


class FetchResponse(Struct, frozen=True):
    status: int
    headers: dict[str, str] = {}
    """Names are in lower case."""
    body: bytes = b""


class FetchFailure(Struct, frozen=True):
    cause: str
    """One word, to count by."""
    detail: str


class Fetcher(Protocol):
    def fetch(self, request: FetchRequest) -> FetchResponse | FetchFailure:
        """One request. Redirects are not followed, and trouble on the web is a result, never an exception."""

    def address_of(self, hostname: str) -> str:
        """The server's IP address, or the name itself if it has none."""

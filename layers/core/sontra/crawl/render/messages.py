"""What the crawl and the browser tell each other."""

from typing import NamedTuple, Protocol

from sontra.crawl.fetch.fetcher import FetchResponse
from sontra.extract.results import Extracted


class PageRequest(NamedTuple):
    """A request that a page makes while it is rendered."""

    url: str
    kind: str
    """The browser's name for what it is for: `script`, `stylesheet`, `fetch`, `image` and so on."""
    method: str = "GET"
    headers: dict[str, str] = {}  # noqa: RUF012
    body: bytes = b""


class Network(Protocol):
    """All that one page has for a network."""

    def admits(self, request: PageRequest) -> bool:
        """At once, from the request alone."""

    def load(self, request: PageRequest) -> FetchResponse | None:
        """None if it is refused after all, or fails. It may take long, and is called on many threads."""

    @property
    def is_pausing(self) -> bool:
        """A request waits out its host's delay, which is not the page's fault."""


class RenderJob(NamedTuple):
    url: str
    markup: str
    network: Network
    seconds: float
    language: str = ""
    cookies: str = ""
    """The reply's Set-Cookie headers, one a line."""


class Snapshot(NamedTuple):
    markup: bytes
    went_to: str = ""
    """Where the page tried to send its visitor."""
    is_late: bool = False
    """Its time ran out before it had settled."""
    error: str = ""
    """The first that its scripts did not catch."""


class Rendering(NamedTuple):
    """What came of a page that was to be rendered."""

    markup: bytes = b""
    read: Extracted | None = None
    remark: str = ""
    cause: str = ""
    """`render_blocked` or `render_empty`, if it lacks its content."""
    failure: str = ""
    is_deferred: bool = False
    """This worker has no browser."""
    overloaded: FetchResponse | None = None
    """The reply by which the page's host asked for a pause."""
    last_request: float = 0
    """When the last one to the page's host ended."""


class RenderFailure(Exception):
    """The message is the reason."""

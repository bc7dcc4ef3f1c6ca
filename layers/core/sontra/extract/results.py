"""What extraction is asked for, and what it gives."""

from typing import Literal

from msgspec import Struct

from sontra.errors import SontraError
from sontra.records import Document, Link, Need, ScannedPage

EXTRACTOR = 2
"""Raised when stored originals must be extracted again. Records of format 1 have 0."""

Cause = Literal["broken", "encrypted", "too large", "unsupported"]


class Options(Struct, frozen=True, omit_defaults=True):
    """A source's choices. They are stored with it: add fields only with defaults."""

    keep: tuple[str, ...] = ()
    """CSS selectors of the content. A page that has none of them is read as usual."""
    drop: tuple[str, ...] = ()
    articles: bool = False
    """Index only each page's main article, as suits a news site."""
    media: bool = True
    """Make documents of the images and videos that pages show."""
    assets: bool = False
    """List images and styles, so that they can be kept for the cached copy."""
    fields: dict[str, str] = {}
    """Each field's rule, by its name."""
    ocr: bool = False
    """Take an image that may be a scan for a document."""


class Fetched(Struct, frozen=True):
    body: bytes
    url: str
    headers: dict[str, str] = {}
    """By lower-case name."""
    options: Options = Options()
    agent: str = "sontra"
    """The name, in lower case, that robots directives may address."""
    recognised: tuple[ScannedPage, ...] = ()
    rendered: bytes = b""
    """What a browser made of the body. It is read in the body's place."""

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")


class Unreadable(SontraError):
    """A page or file cannot be read. The message is the reason."""

    status = 422

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


class ListingEntry(Struct, frozen=True):
    """An entry of a sitemap or feed."""

    url: str
    modified: int | None = None
    priority: float | None = None
    interval: int | None = None
    """How often it is said to change, in seconds."""


class Extracted(Struct, frozen=True):
    kind: Literal["page", "sitemap", "feed", "asset"] = "page"
    documents: tuple[Document, ...] = ()
    """The page, then its images and videos. The directives below are left to the caller to apply."""
    links: tuple[Link, ...] = ()
    """One for each distinct address and text."""
    found: tuple[str, ...] = ()
    """Addresses to follow that are no endorsement: frames, translations, and those in scripts."""
    feeds: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] = ()
    hints: tuple[ListingEntry, ...] = ()
    assets: tuple[str, ...] = ()
    noindex: bool = False
    nofollow: bool = False
    noarchive: bool = False
    unavailable_after: int | None = None
    """When it asks to leave the results, in seconds since 1970."""
    links_dropped: int = 0
    """How many addresses were past the limit for one page."""
    canonical: str = ""
    redirect: str = ""
    """Where a stub forwards to by refresh or script."""
    textless: bool = False
    """It has no readable text, as a scan or a page that needs JavaScript, and is known by its name alone."""
    needs: Need = ""
    scans: tuple[int, ...] = ()
    """The pages, counted from 0, whose text is yet to be recognised."""
    content_type: str = ""
    """What it really is, with the charset that the server named."""

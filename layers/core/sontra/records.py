"""What travels from a crawl or an import to the index. These are stored: add fields only with defaults."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from operator import itemgetter
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from sontra.rights import Audience, Groups
from sontra.schema.values import Fields

DataType = Literal["web", "file", "image", "video"]
DATA_TYPES: tuple[DataType, ...] = get_args(DataType)

Need = Literal["", "render", "ocr"]
"""The source option without which some of a page's or file's text cannot be read."""

Version = tuple[int, int]
"""(ledger generation, counter). Of two records with one key, the higher version wins."""

SLOTS = 256

_NO_KEY = blake2b(digest_size=8)
"""Copying it is quicker than making another."""

_audience = lru_cache(maxsize=1024)(Audience)
"""Records have few distinct ones, and finding one is quicker than making it."""


DEFINED_TERM = 7


class Heading(Struct, frozen=True, array_like=True, gc=False):
    text: str
    anchor: str
    """The fragment that leads to it, without "#"; may be empty."""
    offset: int
    """Where its section starts in the document's text, in code points: the start of a line."""
    level: int = 1
    """1 to 6; `DEFINED_TERM` for one that has an anchor, as API references have."""


class Link(Struct, frozen=True, array_like=True, gc=False):
    url: str
    """In the form that the target's record has as its key."""
    text: str = ""
    context: str = ""
    """For a link that may lead to a file, the other text of its row or item, a cell or block a line."""
    nosnippet: bool = False
    """The page forbids showing `text`, so it may be searched but not made a title or description."""


class Vectors(Struct, frozen=True, array_like=True, gc=False):
    """Of a document's passages. Each is found by the text that it was made from, so none can outlive its meaning."""

    model: str
    digests: bytes
    """Eight bytes for each text."""
    rows: bytes
    """For each, a row of `index/vectors/rows.py`."""


class Document(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    url: str | None = None
    title: str = ""
    text: str = ""
    """Plain text with one block (paragraph, list item, table row, line of code) a line, headings included."""
    type: DataType = "web"
    filetype: str = ""
    """Lower case, without the dot: html, pdf, png."""
    headings: tuple[Heading, ...] = ()
    description: str = ""
    keywords: str = ""
    language: str = ""
    """A primary subtag such as vi or en. Where empty, the index guesses it from the text."""
    date: int | None = None
    """When it was published or changed, in seconds since 1970."""
    page: str | None = None
    """For an image or video, the page that shows it."""
    topic: str = ""
    """A topic that an import gave it, as a path such as health/heart."""
    snippet_limit: int | None = None
    """The most characters of it that a hit may show: 0 after `nosnippet`. With any limit, it has no cached copy."""
    nosnippet: tuple[tuple[int, int], ...] = ()
    """The stretches of `text` that are searched but never shown, as ascending (start, end) in code points."""
    drop: tuple[str, ...] = ()
    """The CSS selectors that were left out of its text, and so must be left out of its cached copy."""
    expires: int | None = None
    """When upkeep withdraws its record, after `unavailable_after`, in seconds since 1970."""
    downloadable: bool = False
    """Extraction found nothing hidden in the file, so its stored original may be handed out."""
    title_is_name: bool = False
    """A file has no title of its own, so `title` is only the name that its address or its server gives it."""
    abbreviations: tuple[tuple[str, str], ...] = ()
    """What its markup spells out, as (short form, long form)."""
    fields: Fields = {}
    """The values of the fields that were named for it, as `kept_fields` gives them."""
    groups: tuple[str, ...] = ()
    """Who may see it, as an import says. Those of a record's first document hold for the whole record."""
    vectors: Vectors | None = None

    def shows(self, heading: Heading) -> bool:
        """Whether a hit may name the heading, or link to its anchor, which is often made of its words."""
        after = bisect_right(self.nosnippet, heading.offset, key=itemgetter(1))
        touched = after < len(self.nosnippet) and self.nosnippet[after][0] < heading.offset + len(heading.text)
        return self.snippet_limit != 0 and not touched


class ScannedLine(Struct, frozen=True, array_like=True, gc=False):
    """A line that was recognised, and its place on the upright page, in pixels."""

    text: str
    left: int
    middle: int
    """From the top."""
    height: int


class ScannedPage(Struct, frozen=True, array_like=True, gc=False):
    number: int
    """Counted from 0."""
    lines: tuple[ScannedLine, ...] = ()
    """In reading order."""
    failure: str = ""
    """Why it could not be recognised."""


class Original(Struct, frozen=True, omit_defaults=True, gc=False):
    """A page or file as it was fetched, for the cached copy and for indexing again."""

    body: bytes
    content_type: str = ""
    fetched: int = 0
    robots: str = ""
    """The reply's X-Robots-Tag headers, one a line, so that extracting it again obeys them."""
    rendered: bytes = b""
    """The page as a browser had it once its scripts had run, as HTML in UTF-8."""
    recognised: tuple[ScannedPage, ...] = ()
    """Those of its scanned pages that have been read, or tried."""


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """Everything known of one URL or imported id at one version. With no documents, it deletes the older ones."""

    key: str
    version: Version
    documents: tuple[Document, ...] = ()
    """The page first, then the images and videos that it shows: they are replaced and deleted with it."""
    links: tuple[Link, ...] = ()
    original: Original | None = None
    source: str = ""
    """The source's id; empty for an import, which is never hidden as a duplicate."""
    pool: str = ""
    """The regions that the source is pinned to, sorted and joined by commas. A pool has slots of its own."""
    archived: bool = True
    """False after `noarchive`: the original then serves indexing only, and is never shown."""
    moved_to: str = ""
    """Where a redirect or canonical link leads, so that links to this key count for that one."""
    purge: bool = False
    """On a deletion: erase the stored text and originals too, rather than wait for a merge."""
    credentialed: bool | None = None
    """Whether it was read with its source's credentials. None where that is not known, as in format 1."""
    extractor: int = 0
    """The version of the extraction that made its documents from its original."""
    field_rules: int = 0
    """The digest of the source's rules that gave its fields."""
    changed: float = 0
    """When it was fetched, imported or deleted, in seconds since 1970; 0 in format 1. It orders the records of two
    engines when one is copied into the other. Within an engine only `version` does."""
    groups: tuple[str, ...] = ()
    """Who may see it, as its source said when it was read. `Settings.regrouped` has any later word."""
    scans: tuple[int, ...] = ()
    """The scanned pages of its original, counted from 0, that are yet to be recognised."""
    origin: str = ""
    """For a spreadsheet's row, the file's name without its folder, extension or copy number."""
    folder: str = ""
    """A digest of that file's folder, which tells it from its namesakes. Empty if it came through a pipe."""
    last_groups: tuple[str, ...] = ()
    """On a deletion: the groups that its document had, so that an older copy cannot bring that back for more people."""
    sealed_original: bytes = b""
    """From a batch to the indexer, in place of `original`: the block that a pack will hold, compressed only once."""

    @property
    def is_deletion(self) -> bool:
        """It has nothing to show, and leads nowhere."""
        return not (self.documents or self.moved_to or self.links)

    @property
    def own_groups(self) -> Groups:
        return self.groups or (self.documents[0].groups if self.documents else ())

    @property
    def audience(self) -> Audience:
        return _audience(self.source, self.own_groups)


def with_groups(record: Record, groups: Groups) -> Record:
    """The record with these groups and no others."""
    if record.audience.groups == groups:
        return record
    return replace(record, groups=groups, documents=tuple(replace(one, groups=()) for one in record.documents))


def last_groups_of(record: Record) -> Groups:
    """What its deletion remembers. A crawled page comes back with its source's groups."""
    return () if record.source else record.audience.groups or record.last_groups


def key_hash(key: str) -> int:
    return int.from_bytes(key_digests([key]), "little")


def key_digests(keys: Iterable[str]) -> bytes:
    """Each one's `key_hash` in eight bytes, the lowest first."""
    digests = []
    for key in keys:
        hasher = _NO_KEY.copy()
        hasher.update(key.encode())
        digests.append(hasher.digest())
    return b"".join(digests)


def slots_of(keys: Iterable[str]) -> bytes:
    """A byte each: with 256 slots, the hash's lowest."""
    return key_digests(keys)[::8]


def slot_of(key: str) -> int:
    return key_hash(key) % SLOTS

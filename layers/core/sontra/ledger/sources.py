"""What the operator asked to have crawled."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from sontra.ledger.membership import read_membership
from sontra.ledger.revisions import Revised, Rows
from sontra.node import Node
from sontra.ports import Key
from sontra.records import Need, Version

LONGEST_DELAY = 300
"""Seconds. With a longer one, a function's time could end before it had read robots.txt and one page."""
_SKIPPED_HOSTS = 200
_SECRET_IN_QUERY = re.compile(
    r"""[?&] (?: (?: (?:access|auth|private)[_-]?token | api[_-]?key | passw(?:or)?d | x-amz-signature ) = [^&]
           # These names have other uses, so the value must be as long as a secret.
           | (?: token | auth | secret | sig | signature ) = [^&]{16} )""",
    re.IGNORECASE | re.VERBOSE,
)


class SourceOptions(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The names are those of `sontra.toml`; docs/reference/configuration.md explains each."""

    name: str = ""
    delay: Annotated[float, Meta(ge=0, le=LONGEST_DELAY)] = 1.0
    fetchers: Annotated[int, Meta(ge=1, le=16)] | None = None
    timeout: Annotated[float, Meta(gt=0, le=120)] = 30.0
    scope: Literal["folder", "host", "domain"] = "folder"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_pages: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    max_depth: Annotated[int, Meta(ge=0, le=10**12)] | None = None
    linked_documents: bool = False
    base_url: str = ""
    sitemaps: tuple[str, ...] = ()
    order: Literal["priority", "breadth", "depth", "random"] = "priority"
    reread: Annotated[float, Meta(ge=1, le=10**9)] | None = None
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    articles: bool = False
    media: bool = True
    keep_assets: bool = False
    render: bool = False
    render_all: bool = False
    render_images: bool = False
    render_hosts: tuple[str, ...] = ()
    ocr: bool = False
    fields: dict[str, str] = {}
    headers: dict[str, str] = {}
    ca: str = ""
    """Certificates as PEM text, so that every region has them."""
    verify_tls: bool = True
    allow_private: bool = False
    allow_networks: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()

    @property
    def renders(self) -> bool:
        return self.render or self.render_all

    def reads(self, need: Need) -> bool:
        """Whether the option that meets a need is on."""
        return self.renders if need == "render" else self.ocr

    def extent(self) -> "SourceOptions":
        """Only those that say which addresses its groups are meant for."""
        depth = 0 if self.max_depth == 0 else None
        return SourceOptions(scope=self.scope, include=self.include, max_depth=depth, groups=self.groups)


class Source(Revised, frozen=True):
    id: str
    location: str = ""
    """The address or the folder, as it was added."""
    start: str = ""
    """The address whose folder is the scope: the location, or where that redirects to on the same site."""
    former: tuple[str, ...] = ()
    """The addresses that redirected to `start`."""
    folder: bool = False
    named_networks: tuple[str, ...] = ()
    """Private addresses that were allowed by naming them on a command line."""
    options: SourceOptions = SourceOptions()
    state: Literal["active", "paused", "removing", "removed"] = "removed"
    """The row of a removed source stays, so that no older mirror can bring the source back."""
    changed: Version = (0, 0)
    serial: int = 0
    """Higher than that of every source that was there when it was added."""
    overlaps: tuple["Source", ...] = ()
    """The sources that cover some of the same addresses, each cut down to the rules that bind this one."""
    rivals: tuple["Source", ...] = ()
    """Those of them that have other groups, each cut down to what it covers. A shared page goes to the narrowest."""
    had_credentials: bool = False
    """It has lost them, and its workers and rows may not have been told yet."""
    was_local: bool = False
    """It can no longer read local files or private addresses, but the index may still hold what it read there."""
    withheld: SourceOptions | None = None
    """What it covered and for which groups, if it had some when it was removed. No other source publishes that."""

    @property
    def key(self) -> Key:
        return Key("sources", self.id)

    @property
    def label(self) -> str:
        return self.options.name or self.location

    @property
    def safe_label(self) -> str:
        """For logs and metrics: without the address's query, where that holds a token."""
        return self.label.partition("?")[0] if _SECRET_IN_QUERY.search(self.label) else self.label

    @property
    def credentialed(self) -> bool:
        """Whether it logs in, with headers or with a token in its address."""
        return bool(self.options.headers) or (not self.folder and bool(_SECRET_IN_QUERY.search(self.location)))

    @property
    def needs_private_engine(self) -> bool:
        """Whether it logs in, and no groups keep what it reads from the public."""
        return self.credentialed and not self.options.groups

    @property
    def first(self) -> str:
        """The first URL to visit. A folder's stands for the list of its files."""
        return f"{self.start}?files" if self.folder else self.start

    @property
    def pool(self) -> str:
        return ",".join(sorted(self.options.regions))


class _Skipped(Revised, frozen=True):
    source: str
    hosts: dict[str, int] = field(default_factory=dict)

    @property
    def key(self) -> Key:
        return Key("skipped", self.source)


SOURCES = Rows(Source)
_SKIPPED = Rows(_Skipped)


def read_sources(node: Node, *, removed: bool = False) -> list[Source]:
    sources = map(SOURCES.decode, node.table.partition("sources"))
    return sorted((source for source in sources if removed or source.state != "removed"), key=lambda s: s.location)


def read_claims(node: Node) -> list[Source]:
    """The sources whose groups hold at their addresses. A removed one has the options that say which those were."""
    sources = read_sources(node, removed=True)
    return [
        replace(source, options=source.withheld or source.options)
        for source in sources
        if source.state in ("active", "paused") or source.withheld or source.options.groups
    ]


def read_source(node: Node, source_id: str) -> Source | None:
    return SOURCES.get(node.table, [Source(source_id).key])[0]


def change_source(node: Node, source_id: str, change: Callable[[Source], Source]) -> Source:
    generation = read_membership(node).generation

    def stamped(before: Source) -> Source:
        after = change(before)
        return before if after == before else replace(after, changed=(generation, before.revision + 1))

    return SOURCES.change(node.table, Source(source_id), stamped)


def read_skipped(node: Node, source_id: str) -> dict[str, int]:
    """The hosts outside a source's scope that its pages link to most, with about how many addresses on each."""
    found = _SKIPPED.get(node.table, [_Skipped(source_id).key])[0]
    return found.hosts if found else {}


def note_skipped(node: Node, source_id: str, hosts: Mapping[str, int]) -> None:
    def merged(before: _Skipped) -> _Skipped:
        # The larger count and not the sum, since a revisit meets the same links again.
        counts = Counter(before.hosts) | Counter(hosts)
        return replace(before, hosts=dict(counts.most_common(_SKIPPED_HOSTS)))

    _SKIPPED.change(node.table, _Skipped(source_id), merged)


def clear_skipped(node: Node, source_id: str) -> None:
    _SKIPPED.change(node.table, _Skipped(source_id), lambda before: replace(before, hosts={}))

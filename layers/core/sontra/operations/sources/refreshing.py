"""An address or a path inside a known source is a page to fetch now, under that source's rules."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sontra.crawl.frontier.discovery import taking
from sontra.crawl.frontier.editing import change_urls
from sontra.crawl.frontier.revisiting import reopen_hosts, revisit
from sontra.crawl.policy.scope import Scope, first_match
from sontra.crawl.removal.moves import read_redirects
from sontra.crawl.removal.pending import pending_changes_on
from sontra.errors import BadInput
from sontra.extract.addresses import parts_of, with_route
from sontra.ledger.hosts import read_hosts
from sontra.ledger.sources import Source, read_sources
from sontra.ledger.urls import Url, host_of, read_urls, urls_of
from sontra.node import Node
from sontra.operations.sources.options import Location, amended_options, differences, is_address, locate

_OF_THE_CRAWL = (
    *("delay", "fetchers", "timeout", "order", "reread", "max_pages", "max_depth", "sitemaps"),
    *("ca", "verify_tls", "allow_private", "allow_networks"),
)
"""The options that say how a site is crawled, and not what is kept of a page."""


class Page(NamedTuple):
    source: Source
    url: str
    subfolder: bool = False
    """It stands for all the files under it."""
    indexed: bool = False
    """The index had it when it was named. A page that is not found was then deleted, and not mistyped."""


def find_page(node: Node, location: str) -> Page | None:
    """None where the location is a source itself, or lies in none."""
    sources = [source for source in read_sources(node) if source.state != "removing"]
    # The narrowest source first.
    sources.sort(key=lambda source: (-len(source.location if source.folder else Scope(source).folder), source.serial))
    if is_address(location):
        url, routed = locate(location).name, with_route(location)
        row = read_urls(node, [routed])[0] if routed and routed != url else None
        return _web_page(node, sources, row.url if row and row.source else url)
    return (
        _local_page(node, sources, Path(location).expanduser().resolve()) if location and "\0" not in location else None
    )


def check_page(node: Node, page: Page, changes: Mapping[str, object]) -> list[str]:
    """Refuse a page that its source keeps out, or options for it alone. Gives the options that are ignored."""
    source, scope = page.source, Scope(page.source)
    if (row := read_urls(node, [page.url])[0]) and row.forgotten:
        raise BadInput(f"{page.url} was taken down with `sontra forget`, and is not fetched")
    objection = scope.exclusion(page.url) if page.subfolder else scope.objection(page.url, _row_of(page).role)
    if objection:
        pattern = first_match(source.options.exclude, page.url)
        flags = "--separate" + f" --remove-exclude {shlex.quote(pattern)}" * bool(pattern)
        raise BadInput(
            f"{page.url} lies in the source {source.label}, which keeps it out: {objection}. Change that source's "
            f"rules, or give {flags} to make a source of its own"
        )
    options = amended_options(source.options, changes, Location(source.location, source.folder))
    differing = differences(source.options, options)
    if rules := [name for name in differing if name not in _OF_THE_CRAWL]:
        raise BadInput(
            f"{page.url} lies in the source {source.label} and is read by its rules, so it cannot have its own "
            f"`{rules[0]}`. Name that source to change it, or give --separate to make a source of its own"
        )
    return differing


def refresh_page(node: Node, page: Page) -> None:
    """Make it due now, whether or not anything links to it."""
    source = page.source
    if source.folder:
        # New files come from the folder's listing alone, which knows what is hidden.
        rows = urls_of(node, source.id) if page.subfolder else filter(None, read_urls(node, [page.url]))
        revisit(node, source.id, (row for row in rows if row.url.startswith(page.url)), unconditionally=False)
        revisit(node, source.id, filter(None, read_urls(node, [source.first])), unconditionally=True)
        return

    def due(row: Url) -> Url:
        if row.forgotten:
            return row
        if not row.source:
            return taking(row, _row_of(page))
        # Unconditionally, since Last-Modified cannot tell two builds within a second apart.
        return replace(row, rank="") if row.due is None and row.state == "waiting" else row.to_refetch()

    reopen_hosts(node, source.id)
    change_urls(
        node, read_redirects(node, source.id, page.url) or [read_urls(node, [page.url])[0] or Url(page.url)], due
    )


def refresh_start(node: Node, source: Source) -> None:
    """Naming a site again fetches its start page, and what is held, in case the site has been fixed."""
    held = [url for host in read_hosts(node, source.id) if host.held for url in pending_changes_on(node, host)]
    rows = {url.url: url for url in (*read_redirects(node, source.id, source.first), *held)}

    def due(url: Url) -> Url:
        # Without validators, for the same reason as a page. If it is unchanged, nothing is published.
        return replace(url.made_due(), seen=replace(url.seen, fetched=0)) if url.state in ("complete", "error") else url

    change_urls(node, rows.values(), due)


def _row_of(page: Page) -> Url:
    """Its depth is not known. At the limit it leads nowhere, until the crawl from the start finds it higher up."""
    limit, role = page.source.options.max_depth, Scope(page.source).role_for(page.url, "page")
    return Url(page.url, page.source.id, role=role, depth=1 if limit is None else limit)


def _web_page(node: Node, sources: Sequence[Source], url: str) -> Page | None:
    if any(url in (source.location, source.start) for source in sources):
        return None
    row = read_urls(node, [url])[0]
    for source in sources:
        if row and row.source == source.id and row.role in ("page", "document"):
            return Page(source, url)
    for source in sources:
        scope = Scope(source)
        if source.folder:
            if (path := scope.path_of(url)) and path.is_file():
                return _local_page(node, sources, path.resolve())
        # A source that follows no link is one page, and covers nothing else.
        elif source.options.max_depth != 0 and scope.inside(moved := _at_present_origin(source, url)):
            return Page(source, moved)
    return None


def _at_present_origin(source: Source, url: str) -> str:
    """A site's pages are still named by the address from which it has moved to https or www."""
    if any(host_of(url) == host_of(former) for former in (*source.former, source.start)):
        return parts_of(source.start).origin + url.removeprefix(parts_of(url).origin)
    return url


def _local_page(node: Node, sources: Sequence[Source], path: Path) -> Page | None:
    source = next((source for source in sources if source.folder and path.is_relative_to(source.location)), None)
    if source is None or path == Path(source.location):
        return None
    if any(part.startswith((".", "~$")) for part in path.relative_to(source.location).parts):
        if path.is_dir():
            return None
        raise BadInput(f"{path} is hidden, so the source {source.label} leaves it out")
    file, folder = Scope(source).address_of(path), Scope(source).address_of(path, folder=True)
    # What was deleted is named so that it leaves the index. Only the ledger can tell that from a slip of the hand.
    if not path.is_dir() and (path.exists() or read_urls(node, [file])[0]):
        return Page(source, file)
    if path.is_dir() or any(row.url.startswith(folder) for row in urls_of(node, source.id)):
        return Page(source, folder, subfolder=True)
    return None

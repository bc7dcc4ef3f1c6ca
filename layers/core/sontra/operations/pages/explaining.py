"""What an operator asks about single pages."""

from msgspec import Struct
from msgspec.structs import replace

from sontra.cluster.copies import find_record, reachable_shard_copies
from sontra.cluster.state import read_cluster_state
from sontra.crawl.frontier.routes import page_named
from sontra.crawl.policy.claims import Claims
from sontra.crawl.policy.scope import Scope
from sontra.extract.addresses import extension_of, require_address
from sontra.extract.sniffing import IMAGES, VIDEOS, may_be_scan
from sontra.ledger.bans import read_bans
from sontra.ledger.hosts import Host, read_host
from sontra.ledger.sources import Source, read_claims, read_sources
from sontra.ledger.urls import Url, read_urls
from sontra.node import Node
from sontra.operations.monitoring.status import as_time
from sontra.operations.pages.duplicates import hidden_as_duplicate

_HELD = "The index keeps the page as it was until `sontra source confirm`, or until the site recovers"
_MEDIA = "Images and videos are not fetched. One is found while an indexed page shows it and robots.txt allows it."
_PENDING = "This takes effect once the site is seen to be up, by the end of the visit to its host"
_NEEDS = {
    "render": "it needs JavaScript, which was not run. The source's `render` (--render) would read it",
    "ocr": "it has scanned pages, whose text was not read. The source's `ocr` (--ocr) would read them",
}
_BEING_READ = {
    "render": "it needs JavaScript, and has not been rendered yet",
    "ocr": "it has scanned pages, whose text has not been recognised yet",
}


class Explanation(Struct, frozen=True):
    url: str
    """In the form that keys it."""
    state: str
    """A URL's state, or for one that is in no source: `forgotten`, `imported`, `excluded` or `unknown`."""
    reason: str
    indexed: bool = False
    source: str | None = None
    cause: str | None = None
    found_on: str | None = None
    depth: int | None = None
    last_visit: str | None = None
    last_status: int | None = None
    region: str | None = None
    """Where it was last fetched from."""
    next_visit: str | None = None
    moved_to: str | None = None
    groups: tuple[str, ...] = ()
    """Who may see it; empty if everyone may."""


def explain(node: Node, address: str) -> Explanation:
    """Why a URL is in the index or is not."""
    url = page_named(node, address) or require_address(address)
    row, sources = read_urls(node, [url])[0], {source.id: source for source in read_sources(node)}
    if row and row.forgotten:
        return _forgotten(node, url)
    if row and row.source in sources:
        record = find_record(node, url) if row.indexed and read_bans(node) else None
        if record and record.moved_to and not record.documents:
            return Explanation(url, "excluded", f"It is a copy of {record.moved_to}, which was forgotten.")
        why = explain_row(row, sources[row.source], read_host(node, row.source, row.host))
        hidden = hidden_as_duplicate(reachable_shard_copies(node, read_cluster_state(node)), url) if row.indexed else ""
        return (
            replace(why, reason=f"{why.reason} {_sentence(hidden)}", cause=why.cause or "duplicate") if hidden else why
        )
    if (record := find_record(node, url)) and record.documents and not record.source:
        reason = "It was imported, and no source has crawled it."
        return Explanation(url, "imported", reason, indexed=True, groups=record.audience.groups)
    why = _absent(url, [Scope(source) for source in sources.values()])
    return replace(why, groups=Claims(read_claims(node)).groups_at(url))


def _forgotten(node: Node, url: str) -> Explanation:
    cause = next((ban.cause for ban in read_bans(node) if ban.url == url), "")
    how = f"with {cause}, which is the same page" if cause else "with `sontra forget`"
    return Explanation(url, "forgotten", f"It was taken down {how}. `sontra forget --undo` lifts the ban.")


def explain_row(row: Url, source: Source, host: Host) -> Explanation:
    opens = max(row.due or 0, host.closed_until, host.asked_until)
    planned = source.state == "active" and (row.state != "waiting" or opens > max(host.due or 0, 1))
    return Explanation(
        row.url,
        row.state,
        " ".join(_sentence(part) for part in _reasons(row, source, host) if part),
        indexed=row.indexed,
        source=source.label,
        cause=next(iter(row.causes), None),
        found_on=None if source.folder else row.found_on or None,
        depth=row.depth,
        last_visit=as_time(row.visited) if row.visited else None,
        last_status=row.status or None,
        region=row.region or None,
        next_visit=as_time(opens) if planned and row.state != "running" else None,
        moved_to=row.moved_to or None,
        groups=source.options.groups,
    )


def _reasons(row: Url, source: Source, host: Host) -> list[str]:
    reasons = [row.detail, _unread(row, source)]
    if row.at_risk:
        reasons.append(_HELD if host.held else _PENDING)
    elif row.indexed:
        reasons.insert(0, "the index keeps what was last read" if row.state == "error" else "it is indexed")
    elif row.withdrawn:
        reasons.append(f"it left the index at {as_time(row.withdrawn)}, and returns by itself if the site allows")
    elif row.stored:
        reasons.append("it is kept for the cached copies of pages")
    if row.state == "running":
        reasons.append("it is being fetched")
    elif source.state != "active":
        reasons.append(f"its source is {source.state}")
    elif row.state == "waiting" and host.problem:
        reasons.append(f"its host could not be read: {host.problem}")
    elif row.state == "waiting":
        full = row.due is None and source.options.max_pages and not host.busy
        reasons.append(
            f"its source has reached max_pages ({source.options.max_pages:,})" if full else "it waits its turn"
        )
    return reasons if any(reasons) else ["it has nothing to index"]


def _unread(row: Url, source: Source) -> str:
    if not (row.needs and row.indexed):
        return ""
    return (_BEING_READ if source.options.reads(row.needs) else _NEEDS)[row.needs]


def _absent(url: str, scopes: list[Scope]) -> Explanation:
    objections = [(scope, scope.objection(url, scope.role_for(url, "page"))) for scope in scopes]
    for scope, objection in objections:
        if not objection:
            depth = scope.options.max_depth
            within = "" if depth is None else f" within max_depth ({depth})"
            reason = f"It is in scope, but nothing that was read{within} leads to it: no link, sitemap or feed."
            return Explanation(url, "unknown", reason, source=scope.source.label)
    # The source that came nearest to taking it has the most to tell.
    near = sorted((pair for pair in objections if pair[0].has_host(url)), key=lambda pair: "folder" in pair[1])
    if not near:
        return Explanation(url, "excluded", "Its host is outside the scope of every source.")
    scope, objection = near[0]
    if extension_of(url) in IMAGES | VIDEOS and scope.options.media and not scope.exclusion(url):
        unread = f" If it is a scan, its text is not read: {objection}." * may_be_scan(url)
        return Explanation(url, "unknown", _MEDIA + unread, source=scope.source.label)
    return Explanation(url, "excluded", _sentence(objection), source=scope.source.label)


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."

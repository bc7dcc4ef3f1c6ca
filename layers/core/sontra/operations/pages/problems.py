"""The URLs that are in error, have some cause or are held, a page of the list at a time."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter

from sontra.extract.addresses import require_address, with_route
from sontra.ledger.hosts import PENDING, Host, read_hosts
from sontra.ledger.sources import read_sources
from sontra.ledger.urls import CAUSE, STATES, Url, host_of, key_of, urls_on
from sontra.node import Node
from sontra.operations.pages.explaining import Explanation, explain_row
from sontra.operations.sources.managing import find_source

_MOST_SORTED = 20_000
"""A host with more URLs is listed in the ledger's order, so that a page of the list need not read all of them."""


def list_problems(
    node: Node,
    source: str = "",
    cause: str = "",
    limit: int = 100,
    *,
    held: bool = False,
    after: str = "",
    most_sorted: int = _MOST_SORTED,
) -> list[Explanation]:
    """Those with the cause, or those that a hold keeps; by default those in error. `after` is the last one seen."""
    sources = {one.id: one for one in ([find_source(node, source)] if source else read_sources(node))}
    label = PENDING if held else CAUSE + cause if cause else "error"
    hosts = {(host.source, host.name): host for one in sources for host in read_hosts(node, one)}
    wanted = {key: host for key, host in hosts.items() if (host.held if held else _may_have(host, label))}
    after = after and (with_route(after) or require_address(after))
    listed = (
        row
        for row in _rows(node, list(wanted.values()), after, most_sorted)
        if (row.source, row.host) in wanted and label in row.labels and (row.at_risk or not held)
        if not cause or cause in row.causes
    )
    return [explain_row(row, sources[row.source], hosts[row.source, row.host]) for row in islice(listed, limit)]


def _may_have(host: Host, label: str) -> bool:
    """Its counts are behind its rows while it is worked on."""
    return bool(host.count(label) or host.leases or host.uncertain)


def _rows(node: Node, hosts: Sequence[Host], after: str, most_sorted: int) -> Iterator[Url]:
    first = host_of(after) if after else ""
    for name, of_sources in groupby(sorted(hosts, key=attrgetter("name")), attrgetter("name")):
        if name < first:
            continue
        last, rows = after if name == first else "", urls_on(node, name)
        if sum(host.count(state) for host in of_sources for state in STATES) <= most_sorted:
            yield from sorted((row for row in rows if row.url > last), key=attrgetter("url"))
        else:
            yield from (row for row in rows if not last or row.key > key_of(last))

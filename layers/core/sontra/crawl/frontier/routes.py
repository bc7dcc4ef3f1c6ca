"""Whether the fragment of an address that someone typed names a page of its own."""

from sontra.crawl.policy.scope import Scope
from sontra.extract.addresses import normalise, with_route
from sontra.ledger.sources import read_sources
from sontra.ledger.urls import read_urls
from sontra.node import Node


def page_named(node: Node, address: str) -> str | None:
    """`normalise`, but a route such as #/guide stays where a source renders that address, or once did."""
    url, routed = normalise(address), with_route(address)
    if not routed or routed == url:
        return url
    rendering = (Scope(source) for source in read_sources(node) if source.options.renders)
    return routed if read_urls(node, [routed])[0] or any(scope.inside(routed) for scope in rendering) else url

"""Rendering on an operator's machine, for a stack that has no render function."""

from collections.abc import Callable

from sontra.crawl.frontier.revisiting import revisit
from sontra.ledger.hosts import read_hosts
from sontra.ledger.sources import Source, read_sources
from sontra.ledger.urls import CAUSE, Url, urls_on
from sontra.node import Node
from sontra.operations.sources.crawling import crawl_until_done


def render_here(node: Node, progress: Callable[[int], None]) -> int:
    """Visit the pages that the stack's crawl has left for a browser, and those that they lead to. Says how many."""
    done = 0
    for source in read_sources(node):
        if source.state == "active" and source.options.renders and (waiting := _waiting(node, source)):
            revisit(node, source.id, waiting, unconditionally=False)
            done += crawl_until_done(node, only=source.id).fetched
            progress(done)
    return done


def _waiting(node: Node, source: Source) -> list[Url]:
    """Not on a host that is closed, nor those in error, which are tried again at their own times."""
    now = node.clock.now()
    hosts = (host for host in read_hosts(node, source.id) if host.count(f"{CAUSE}needs_render"))
    rows = (url for host in hosts if host.closed_until <= now for url in urls_on(node, host.name, source.id))
    return [url for url in rows if "needs_render" in url.causes and url.state == "complete"]

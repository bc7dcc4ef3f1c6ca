"""Doing on an operator's machine what a stack's optional functions would do."""

from collections.abc import Callable
from functools import partial

from sontra.ledger.sources import read_sources
from sontra.node import Node
from sontra.operations.recognising import recognise_scans
from sontra.operations.sources.readers import require_readers
from sontra.operations.sources.rendering import render_here
from sontra.operations.upkeep import settle


def work_here(node: Node, progress: Callable[[str, int], None]) -> dict[str, int]:
    """All that is due now. Gives the pages of each kind of work that had any, as `progress` is told them meanwhile."""
    for source in read_sources(node):
        if source.state == "active":
            require_readers(source.options)
    done = {"Rendered": render_here(node, partial(progress, "Rendered"))}
    done |= {"Recognised": recognise_scans(node, partial(progress, "Recognised"), here=True)}
    if any(done.values()) and not node.platform.has_schedule:
        settle(node)
    return {what: pages for what, pages in done.items() if pages}

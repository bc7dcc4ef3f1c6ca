"""Telling from a root and the sources which parts have scanned pages that wait to be recognised."""

from collections.abc import Iterable, Set

from sontra.cluster.root import Root
from sontra.index.parts import Part
from sontra.ledger.sources import Source, read_sources
from sontra.maintenance.outdated import writable_parts
from sontra.node import Node

IMPORTS = ""
"""In place of a source. An import's record lists its scanned pages only if they were asked for."""


def recognising(sources: Iterable[Source]) -> frozenset[str]:
    """The ids of those whose scans are to be recognised."""
    return frozenset((IMPORTS, *(one.id for one in sources if one.options.ocr and one.state == "active")))


def parts_with_scans(root: Root, region: str, wanted: Set[str]) -> list[Part]:
    return [part for part in writable_parts(root, region) if not wanted.isdisjoint(part.scans)]


def start_recognition(node: Node, root: Root) -> None:
    """For the tick. Where there are no scans, it reads nothing."""
    if "ocr" in node.lacks or not any(part.scans for part in writable_parts(root, node.region)):
        return
    if parts_with_scans(root, node.region, recognising(read_sources(node))):
        node.invoker.send(node.region, "ocr", b"")

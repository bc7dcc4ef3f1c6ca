"""The programs that some of a source's options need, and whether this machine has them."""

from sontra.crawl.render.chromium import require_chromium
from sontra.extract.scans.tesseract import require_tesseract
from sontra.ledger.sources import SourceOptions
from sontra.node import Node


def require_readers(options: SourceOptions, node: Node | None = None) -> None:
    """`BadInput` says how to install what is missing. With a node, only what its own functions run on this machine."""
    if node and not node.platform.on_operators_machine:
        return
    if options.renders:
        require_chromium()
    if options.ocr:
        require_tesseract()

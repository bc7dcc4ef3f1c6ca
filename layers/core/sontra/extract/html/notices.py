"""The pictures that stand in for a page's text, as when a notice is published as its scan."""

import re

from selectolax.lexbor import LexborNode

from sontra.extract.html.media import image_address
from sontra.extract.sniffing import may_be_scan

_INTRODUCTION = 1000
"""Characters. The pictures of a page with more are its illustrations."""
_MOST = 20
_NARROWEST = 400
_PIXELS = re.compile(r"\s*(\d{1,5})(?:px)?\s*")


def pictured_notices(content: LexborNode, text: str) -> list[str]:
    """Their addresses, as they are written."""
    if len(text) > _INTRODUCTION:
        return []
    addresses = (image_address(node.attributes) for node in content.css("img") if _may_be_sheet(node))
    return [address for address in addresses if may_be_scan(address)][:_MOST]


def _may_be_sheet(image: LexborNode) -> bool:
    """Not if the page shows it small, or as the way to another page."""
    width = _PIXELS.fullmatch(image.attributes.get("width") or "")
    is_link = image.parent is not None and image.parent.tag == "a" and bool(image.parent.attributes.get("href"))
    return not (is_link or (width and int(width[1]) < _NARROWEST))

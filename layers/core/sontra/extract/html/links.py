"""The addresses that a page leads to. Those in its navigation count too."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sontra.extract.addresses import normalise
from sontra.extract.html.nosnippet import is_bracketed, unbracketed
from sontra.extract.html.pagers import addresses_of_control
from sontra.extract.html.parsing import parse
from sontra.extract.html.routes import Routes
from sontra.extract.html.scripts import addresses_in_handler
from sontra.extract.html.viewers import files_behind, is_file
from sontra.extract.labels import one_line
from sontra.records import Link

_LINK_TEXT_CHARACTERS = 150
_SAYS_NOTHING = re.compile(
    r"\W*(?:next|prev|previous|up|back|home|top|more|here|click here|read more|learn more|link|(?:next|previous) page"
    r"|tiếp|tiếp theo|kế tiếp|trước|trước đó|sau|trang (?:chủ|sau|trước)|xem thêm|đọc thêm|chi tiết|tại đây)?\W*",
    re.IGNORECASE,
)
_EMBEDDED = {
    **dict.fromkeys(("iframe", "frame", "embed"), ("src", "data-src", "data-lazy-src")),
    "object": ("data",),
    "param": ("value",),
}
_LEADING = "a,area,iframe,frame,embed,object,param,noframes,button,option,[onclick]"
_CONTROL_ELEMENTS = 5


class PageLinks(NamedTuple):
    links: dict[Link, LexborNode]
    """Each distinct link, with the last element that makes it."""
    others: list[str]
    """Other addresses in the page's elements, as they are written."""


def resolve_all(addresses: Iterable[str | None], base: str, url: str) -> tuple[str, ...]:
    """The distinct addresses among them, other than the page's own."""
    resolved = dict.fromkeys(normalise(address, base) for address in addresses if address)
    return tuple(address for address in resolved if address and address != url)


def read_links(
    tree: LexborHTMLParser | LexborNode, base: str, url: str, encoding: str, routes: Routes | None = None
) -> PageLinks:
    resolve = routes.resolve if routes else normalise
    links: dict[Link, LexborNode] = {}
    others: list[str] = []
    for node in _leading_elements(tree):
        attributes = node.attributes
        if "onclick" in attributes:
            others += addresses_in_handler(attributes["onclick"] or "", _label_of(node))
        href = attributes.get("href")
        if href in (None, "#") or (href or "").startswith("javascript:"):
            others += addresses_of_control(node, _label_of(node)) if _has_data(attributes) else ()
        if href is None:
            others += _embedded(node, base)
        elif href.startswith("javascript:"):
            others += addresses_in_handler(unquote(href), _label_of(node))
        elif (routes or not href.startswith("#")) and "nofollow" not in (attributes.get("rel") or "").lower():
            target = resolve(href if href.isascii() else _with_query_in(encoding, href), base)
            if target and target != url:
                links[_link_to(target, node)] = node
                if "?" in href or "/#" in href:
                    others += files_behind(href, base, is_embedded=False)
    return PageLinks(links, others)


def _has_data(attributes: dict[str, str | None]) -> bool:
    return any(name == "value" or name.startswith("data-") for name in attributes)


def _leading_elements(tree: LexborHTMLParser | LexborNode) -> Iterator[LexborNode]:
    fallback = []
    for node in tree.css(_LEADING):
        if node.tag == "noframes":
            fallback.append(node.text())
        else:
            yield node
    # The parser takes what is inside `noframes` for text, and on a framed site that may be the only list of pages.
    if fallback:
        yield from parse("".join(fallback)).css(_LEADING)


def _embedded(node: LexborNode, base: str) -> Iterator[str]:
    attributes = node.attributes
    for name in _EMBEDDED.get(node.tag or "", ()):
        address = attributes.get(name)
        if address and (node.tag != "param" or is_file(address)):
            yield address
            yield from files_behind(address, base, is_embedded=True)


def _with_query_in(encoding: str, href: str) -> str:
    """Browsers send a path in UTF-8, but a query in the encoding of the page, and old sites rely on it."""
    if encoding.startswith("utf"):
        return href
    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + re.sub(r"[^\0-\x7f]+", lambda run: quote(run[0], "", encoding, "xmlcharrefreplace"), query)


def _link_to(target: str, node: LexborNode) -> Link:
    text = one_line(node.text(), _LINK_TEXT_CHARACTERS)
    if not text:
        image = node.css_first("img[alt]")
        text = one_line((image or node).attrs.get("alt"), _LINK_TEXT_CHARACTERS)
    if nosnippet := is_bracketed(text):
        text = unbracketed(text)
    return Link(target, "" if len(text) < 20 and _SAYS_NOTHING.fullmatch(text) else text, "", nosnippet)


def _label_of(control: LexborNode) -> str:
    """The text of a control, unless it is a whole box that can be clicked."""
    for count, _ in enumerate(control.traverse()):
        if count > _CONTROL_ELEMENTS:
            return ""
    return unbracketed(one_line(control.text() or control.attrs.get("value")))

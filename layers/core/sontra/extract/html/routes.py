"""The links of a rendered application that keeps its route after the "#", as in /#/guide."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sontra.extract.addresses import is_route, normalise, with_route
from sontra.extract.html.shells import MOUNT_IDS
from sontra.records import Document

_SECTION = re.compile(r"([^?#]*)(?:\?id=|#)([^&]+)")


class Routes:
    """Some applications name a section as #/guide?id=setup, and others a page as #/product?id=7.

    It is the first where such a link names one of the page's own elements.
    """

    def __init__(self, tree: LexborHTMLParser, base: str, url: str) -> None:
        self._base, self._url = base, url
        self._sections = dict(self._own_sections(tree))
        self._is_routed = "#" in url or any(map(self._is_own_route, tree.css('a[href*="#/"],a[href*="#!"]')))

    def resolve(self, href: str, base: str) -> str | None:
        """The page that a link leads to."""
        page, mark, fragment = href.partition("#")
        if self._sections and (found := _SECTION.fullmatch(fragment)):
            fragment = found[1]
        if mark and not page.strip() and not is_route(fragment):
            return None
        return with_route(page + mark + fragment, base)

    def with_anchors(self, page: Document) -> Document:
        """A heading's anchor takes the place of all that follows the "#", so it must hold the route too."""
        headings = (replace(one, anchor=self._anchor_for(one.anchor)) for one in page.headings)
        return replace(page, headings=tuple(headings))

    def _anchor_for(self, name: str) -> str:
        """A router takes any other anchor for a route. The place where the application is mounted is no section."""
        return self._sections.get(name, "") if self._is_routed or name in MOUNT_IDS else name

    def _is_own_route(self, link: LexborNode) -> bool:
        page = (link.attrs.get("href") or "").partition("#")[0]
        return not page.strip() or normalise(page, self._base) == self._url

    def _own_sections(self, tree: LexborHTMLParser) -> Iterator[tuple[str, str]]:
        names = {node.id for node in tree.css("[id]")}
        for link in tree.css('a[href*="#"]'):
            page, _, fragment = (link.attrs.get("href") or "").partition("#")
            if is_route(fragment) and (found := _SECTION.fullmatch(fragment)):
                name = unquote(found[2])
                if name in names and with_route(f"{page}#{found[1]}", self._base) == self._url:
                    yield name, unquote(fragment)

"""The stored copy of a page or file, for when its site is down."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from selectolax.lexbor import LexborHTMLParser

from sontra.cluster.root import read_root
from sontra.errors import NotFound
from sontra.extract.addresses import file_name, normalise, with_route
from sontra.extract.decoding import decode
from sontra.extract.formats import markdown
from sontra.extract.hazards import is_hazardous
from sontra.extract.html.article import article_in
from sontra.extract.html.assets import rewrite_style
from sontra.extract.html.head import read_head
from sontra.extract.html.inert import inert_html
from sontra.extract.html.navigation import remove_navigation
from sontra.extract.html.nosnippet import remove_nosnippet
from sontra.extract.html.page import base_of
from sontra.extract.html.parsing import parse
from sontra.extract.html.reading_view import Onward, safe_html, web_address
from sontra.extract.html.text import remove_permalink_signs
from sontra.extract.html.unread import remove_unread
from sontra.extract.selectors import drop_selected
from sontra.extract.sniffing import media_type_of
from sontra.extract.text_view import text_as_html
from sontra.maintenance.outdated import has_expired
from sontra.node import Node
from sontra.records import Document
from sontra.rights import PUBLIC, Rights
from sontra.serving.visibility import find_visible_record
from sontra.settings import Settings

AssetAddress = Callable[[str], str]
"""From a kept image's or style's own address to the one at which its copy is served."""

_NEARLY_ALL = 0.9
_MOST_REDIRECTS = 5


@dataclass(frozen=True)
class CachedCopy:
    url: str
    title: str
    language: str
    fetched: int
    content_type: str
    filename: str
    document: Document
    body: bytes

    @property
    def is_page(self) -> bool:
        return self.document.filetype in ("html", "md")

    @property
    def has_original(self) -> bool:
        """A file that holds hidden content is not handed out, nor is one that was stored before that was checked."""
        return self.is_page or self.document.downloadable


def cached_copy(node: Node, key: str, settings: Settings | None = None, rights: Rights = PUBLIC) -> CachedCopy:
    record = find_visible_record(node, key, settings or read_root(node.bucket).settings, rights)
    if not (
        record
        and record.documents
        and record.original
        and record.archived
        and _may_be_shown(record.documents[0], node.clock.now())
    ):
        raise NotFound("there is no cached copy of this address")
    page, original = record.documents[0], record.original
    name = file_name(key) or "page"
    return CachedCopy(
        url=page.url or key,
        title=page.title,
        language=page.language,
        fetched=original.fetched,
        content_type="text/html; charset=utf-8" if original.rendered else original.content_type,
        filename=name if name.lower().endswith(f".{page.filetype}") else f"{name}.{page.filetype}",
        document=page,
        body=original.rendered or original.body,
    )


def after_redirects(node: Node, url: str, settings: Settings, rights: Rights) -> str:
    """A link may name an address from which its page has moved."""
    for _ in range(_MOST_REDIRECTS):
        record = find_visible_record(node, url, settings, rights)
        if not (record and record.moved_to):
            break
        url = record.moved_to
    return url


def route_with_copy(node: Node, url: str, fragment: str, settings: Settings, rights: Rights) -> str:
    """The page of a rendered application that a fragment names, with its query or without; empty if there is none."""
    routes = (with_route(f"{url}#{one}") or url for one in (fragment, fragment.partition("?")[0]))
    return next((key for key in routes if "#" in key and find_visible_record(node, key, settings, rights)), "")


def links_to(copy: CachedCopy, url: str) -> bool:
    if not copy.is_page or _is_gzipped(copy) or is_hazardous(copy.body):
        return False
    tree, base = _tree_of(copy)
    return any(web_address(link.attributes.get("href"), base).partition("#")[0] == url for link in tree.css("a,area"))


def _may_be_shown(page: Document, now: float) -> bool:
    return page.snippet_limit is None and not has_expired(page.expires, now)


def reading_view(copy: CachedCopy, onward: Onward = str, place: str = "") -> str:
    """The content as a fragment of HTML that is safe to put in any page."""
    if not copy.is_page or _is_gzipped(copy) or is_hazardous(copy.body):
        return text_as_html(copy.document)
    tree, base = _tree_of(copy)
    if tree.body is None:
        return ""
    remove_unread(tree.body)
    remove_navigation(tree.body)
    remove_permalink_signs(tree.body)
    # Readability is tidier, but a copy that lacks the words which were searched for would be of no use.
    article = article_in(tree.body)
    is_whole = article and len(article.text().split()) >= _NEARLY_ALL * len(copy.document.text.split())
    return safe_html(article if article and is_whole else tree.body, base, copy.url, onward, place)


def original_view(copy: CachedCopy, asset_address: AssetAddress, onward: Onward = str) -> tuple[bytes, str]:
    """The body and its content type. It must be served with a Content-Security-Policy that sandboxes it."""
    if not copy.has_original:
        raise NotFound(
            "this file may hold hidden content, so only its text is shown. Get the file from its own address"
        )
    if copy.is_page and (_is_gzipped(copy) or is_hazardous(copy.body)):
        return text_as_html(copy.document).encode(), "text/html; charset=utf-8"
    if _is_gzipped(copy):
        return copy.body, "application/gzip"
    # Markdown's source would show its comments, and whatever else the page leaves out.
    if copy.is_page:
        tree, base = _tree_of(copy)
        markup = inert_html(tree, base, partial(_relocated, base, asset_address), onward)
        return markup.encode(), "text/html; charset=utf-8"
    media_type = media_type_of(copy.content_type)
    if media_type.startswith("text/") or media_type == "application/xml":
        # A browser runs the scripts in XML too.
        return decode(copy.body, copy.content_type).encode(), "text/plain; charset=utf-8"
    return copy.body, media_type or "application/octet-stream"


def cached_asset(
    node: Node, url: str, asset_address: AssetAddress, settings: Settings | None = None, rights: Rights = PUBLIC
) -> tuple[bytes, str]:
    """A kept image, style or font, and its content type."""
    record = find_visible_record(node, url, settings or read_root(node.bucket).settings, rights)
    if not (record and record.original and record.archived) or record.documents:
        raise NotFound("no image or style was kept from this address")
    body, media_type = record.original.body, media_type_of(record.original.content_type)
    if media_type == "text/css":
        style = rewrite_style(decode(body, record.original.content_type), partial(_relocated, url, asset_address))
        return style.encode(), "text/css; charset=utf-8"
    return body, media_type if media_type.startswith(("image/", "font/")) else "application/octet-stream"


def _tree_of(copy: CachedCopy) -> tuple[LexborHTMLParser, str]:
    """The page without what its source drops and what it asks not to be shown; and its base address."""
    text = decode(copy.body, copy.content_type)
    tree = parse(markdown.to_html(text) if copy.document.filetype == "md" else text)
    base = base_of(read_head(tree), copy.url)
    if tree.body:
        drop_selected(tree.body, copy.document.drop)
    remove_nosnippet(tree)
    return tree, base


def _is_gzipped(copy: CachedCopy) -> bool:
    return copy.body.startswith(b"\x1f\x8b")


def _relocated(base: str, asset_address: AssetAddress, address: str) -> str:
    url = normalise(address, base)
    return asset_address(url) if url else "data:,"

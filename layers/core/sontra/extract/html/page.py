"""An HTML page to its documents, links and directives."""

import re
from collections.abc import Iterable

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sontra.extract.addresses import normalise
from sontra.extract.directives import parse_refresh, robots_rules, snippet_limit, unavailable_after
from sontra.extract.fields.page import page_fields, values_in_page
from sontra.extract.html.abbreviations import abbreviations_in
from sontra.extract.html.article import article_in
from sontra.extract.html.assets import assets_in_page
from sontra.extract.html.dating import page_date
from sontra.extract.html.head import Head, read_head
from sontra.extract.html.link_context import link_contexts
from sontra.extract.html.links import read_links, resolve_all
from sontra.extract.html.media import Media, find_media, linked_media, media_documents
from sontra.extract.html.navigation import remove_navigation
from sontra.extract.html.nosnippet import bracket_nosnippet, with_stretches
from sontra.extract.html.notices import pictured_notices
from sontra.extract.html.pagers import files_in_attributes, pages_by_number
from sontra.extract.html.routes import Routes
from sontra.extract.html.scripts import addresses_in_script, forwarding_in
from sontra.extract.html.shells import is_shell
from sontra.extract.html.text import read_text
from sontra.extract.html.title import title_of
from sontra.extract.html.unread import apply_changes, find_unread, remove_labels
from sontra.extract.labels import DESCRIPTION_CHARACTERS, language_of, one_line
from sontra.extract.results import Extracted, Fetched, Options
from sontra.extract.selectors import drop_selected, keep_selected
from sontra.extract.sniffing import worth_fetching
from sontra.records import Document, Link

_FRONT_PAGE = re.compile(r"https?://[^/]+/(?:(?:index|default)\.\w+)?", re.IGNORECASE)
_STUB_CHARACTERS = 300
_AT_ONCE_SECONDS = 1
_STUB_SECONDS = 30


def read_page(
    tree: LexborHTMLParser, fetched: Fetched, encoding: str = "utf-8", is_rendered: bool = False
) -> Extracted:
    url, options, agent = fetched.url, fetched.options, fetched.agent
    head = read_head(tree)
    base = base_of(head, url)
    directives = [*head.meta.get("robots", ()), *head.meta.get(agent, ())]
    rules = robots_rules(directives, agent)
    found = values_in_page(tree, options) if options.fields else {}
    bracket_nosnippet(tree)
    unread = remove_labels(find_unread(tree.body)) if tree.body else []
    routes = Routes(tree, base, url) if fetched.rendered else None
    links, others = read_links(tree, base, url, encoding, routes)
    others += head.addresses("next", "prev", "alternate")
    others += [address for script in head.scripts for address in addresses_in_script(script)]
    others += [*pages_by_number(tree, head.scripts), *files_in_attributes(tree, fetched.body)]
    assets = resolve_all(assets_in_page(tree), base, url) if options.assets else ()
    is_frameset = tree.body is None
    apply_changes(unread)

    page, shown, contexts, notices = _read_content(tree, head, fetched, encoding, links, is_rendered)
    page = routes.with_anchors(page) if routes else page
    limit = snippet_limit([*directives, *fetched.headers.get("x-robots-tag", "").split("\n")], agent)
    page = replace(with_stretches(page), snippet_limit=limit)
    page = replace(page, fields=page_fields(found, page)) if found else page
    with_media = options.media and "noimageindex" not in rules
    refresh = parse_refresh(head.first("refresh") or fetched.headers.get("refresh", ""))
    others += refresh[1:] if refresh else ()
    scans = () if "noindex" in rules or "noimageindex" in rules else resolve_all(notices, base, url)
    return Extracted(
        documents=(page, *(media_documents(shown, page) if with_media else ())),
        links=_described(links, contexts, may_be_quoted=limit is None and "noindex" not in rules),
        found=(*filter(worth_fetching, resolve_all(others, base, url)), *scans),
        feeds=resolve_all(head.addresses("feed"), base, url),
        sitemaps=resolve_all(head.addresses("sitemap"), base, url),
        assets=assets,
        noindex="noindex" in rules,
        nofollow="nofollow" in rules,
        noarchive="noarchive" in rules,
        unavailable_after=unavailable_after(directives, agent),
        canonical="".join(resolve_all(head.addresses("canonical")[:1], base, url)),
        redirect="".join(resolve_all([_forwarding(refresh, head, page)], base, url)),
        textless=not (page.text or is_frameset),
        needs="render" if tree.body and not is_rendered and is_shell(page, tree.body, head, fetched) else "",
    )


def base_of(head: Head, url: str) -> str:
    return (head.base and normalise(head.base, url)) or url


def content_of(body: LexborNode, options: Options, url: str) -> LexborNode:
    """The part of the page that the source wants indexed."""
    drop_selected(body, options.drop)
    if kept := keep_selected(body, options.keep):
        return kept
    remove_navigation(body, keeps_footer=bool(_FRONT_PAGE.fullmatch(url)))
    return (options.articles and article_in(body)) or body


def _read_content(
    tree: LexborHTMLParser,
    head: Head,
    fetched: Fetched,
    encoding: str,
    links: dict[Link, LexborNode],
    is_rendered: bool,
) -> tuple[Document, list[Media], dict[str, str], list[str]]:
    url, options, body = fetched.url, fetched.options, tree.body
    root = tree.root.attributes if tree.root else {}
    language = root.get("lang") or root.get("xml:lang") or head.first("content-language", "dc.language", "og:locale")
    language = language or fetched.headers.get("content-language", "")
    page = Document(
        id=url,
        url=url,
        filetype="html",
        description=one_line(head.first("description", "og:description", "dc.description"), DESCRIPTION_CHARACTERS),
        keywords=one_line(", ".join(_keywords(head)), DESCRIPTION_CHARACTERS),
        drop=options.drop,
    )
    if body is None:
        date = page_date(None, head, language, fetched)
        return replace(page, title=title_of(head, (), url), language=language_of(language, ""), date=date), [], {}, []
    content, base = content_of(body, options, url), base_of(head, url)
    has_media = any(linked_media(links))
    if has_media or content.mem_id != body.mem_id:
        links = read_links(content, base, url, encoding).links
    shown = [*(find_media(content, base) if options.media else ()), *(linked_media(links) if has_media else ())]
    contexts = link_contexts(links)
    date, abbreviations = page_date(body, head, language, fetched), abbreviations_in(content)
    text, headings = read_text(content)
    page = replace(page, title=title_of(head, headings, url, is_rendered), text=text, headings=headings, date=date)
    notices = pictured_notices(content, text) if options.ocr else []
    return replace(page, language=language_of(language, text), abbreviations=abbreviations), shown, contexts, notices


def _described(links: Iterable[Link], contexts: dict[str, str], may_be_quoted: bool) -> tuple[Link, ...]:
    if not may_be_quoted:
        return tuple(dict.fromkeys(replace(link, nosnippet=True) for link in links))
    return tuple(replace(link, context=contexts[link.url]) if link.url in contexts else link for link in links)


def _keywords(head: Head) -> list[str]:
    return [words for name in ("keywords", "news_keywords", "article:tag") for words in head.meta.get(name, ())]


def _forwarding(refresh: tuple[int, str] | None, head: Head, page: Document) -> str:
    is_stub = len(page.text) < _STUB_CHARACTERS
    if refresh and refresh[0] <= (_STUB_SECONDS if is_stub else _AT_ONCE_SECONDS):
        return refresh[1]
    return forwarding_in(head.scripts) if is_stub else ""

"""The cached copy. It needs extraction code, so on AWS it is a function apart from the router."""

from datetime import UTC, datetime
from functools import partial
from urllib.parse import quote, urlencode

from chalice.app import Request, Response

from sontra.errors import BadInput, NotFound
from sontra.extract.html.reading_view import PLACE
from sontra.operations.pages.cached import (
    after_redirects,
    cached_asset,
    cached_copy,
    links_to,
    original_view,
    reading_view,
    route_with_copy,
)
from sontra.operations.wording import readable
from sontra.web.access import require_key
from sontra.web.app import Route
from sontra.web.context import Context
from sontra.web.pages.address import PageAddress, address_of
from sontra.web.pages.model import MOST_MARKS, web_link
from sontra.web.pages.reading import fitted
from sontra.web.pages.rendering import page_error, page_reply, policy, render
from sontra.web.pages.wording import wording_for
from sontra.web.requests import parameter, query_of
from sontra.web.responses import redirect, reply

# Scripts are stripped from the copy, and this holds even if one were missed: without `allow-scripts` none runs.
# `allow-same-origin` lets the copy's images and styles be fetched with a private engine's cookie.
_SANDBOX = "sandbox allow-same-origin allow-downloads allow-popups allow-popups-to-escape-sandbox"
_AS_FETCHED = (
    f"{_SANDBOX}; default-src 'none'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; font-src 'self' data:;"
    " base-uri 'none'; form-action 'none'"
)
_LONGEST_MARK = 100
_SHOWN_IN_PLACE = ("text/html", "text/plain")


def show(context: Context, request: Request) -> Response:
    key, view = parameter(request, "id"), parameter(request, "view", "reading")
    if not key:
        raise BadInput("id must name the document whose copy is wanted")
    settings, rights = context.settings(), context.caller.rights
    if parameter(request, "from"):
        return _follow(context, request, key, view)
    if view == "reading":
        return _reading(context, request, key)
    if view == "asset":
        return _as_fetched(context, *cached_asset(context.node, key, _asset_address, settings, rights))
    if view != "original":
        raise BadInput(f"view must be reading, original or asset, not {view[:40]!r}")
    copy = cached_copy(context.node, key, settings, rights)
    body, content_type = original_view(copy, _asset_address, partial(_onward, address_of(request), key, "original"))
    response = _as_fetched(context, body, content_type)
    if not content_type.startswith(_SHOWN_IN_PLACE):
        # A browser's viewer for PDF or XML is outside the sandbox's reach.
        response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(copy.filename, safe='')}"
    return response


def _reading(context: Context, request: Request, key: str) -> Response:
    copy = cached_copy(context.node, key, context.settings(), context.caller.rights)
    appearance = context.settings().page
    title = copy.title or wording_for(request, appearance.language)("untitled")
    marks = [mark[:_LONGEST_MARK] for mark in query_of(request).get("mark", ())[:MOST_MARKS] if mark.strip()]
    address = address_of(request)
    content = reading_view(copy, partial(_onward, address, key, "reading"), parameter(request, "place"))
    body = render(
        "cached.html",
        request,
        appearance,
        copy=copy,
        address=address,
        content=fitted(content, title, marks, parameter(request, "at")),
        saved=datetime.fromtimestamp(copy.fetched, UTC).date().isoformat() if copy.fetched else "",
        shown_url=readable(copy.url),
        live=web_link(copy.url),
        original="cached?" + urlencode({"id": key, "view": "original", **address.only(["hl"])}),
        in_place=copy.content_type.startswith(_SHOWN_IN_PLACE),
    )
    return page_reply(body, f"{_SANDBOX}; {policy(scripts=False, appearance=appearance)}", context.cache_control())


def _onward(address: PageAddress, key: str, view: str, link: str) -> str:
    """Whether a link has a copy is asked only when it is followed, since a page may have thousands."""
    url, _, place = link.partition("#")
    return "cached?" + urlencode(address.changed(**{"id": url, "from": key, "view": view, "place": place}).pairs())


def _follow(context: Context, request: Request, url: str, view: str) -> Response:
    """To a link's copy, or else to its live page. Nobody is sent to an address that the copy in `from` lacks."""
    node, settings, rights = context.node, context.settings(), context.caller.rights
    place = quote(parameter(request, "place"), safe="%/?:@!$&'()*+,;=")
    key = route_with_copy(node, url, place, settings, rights) or after_redirects(node, url, settings, rights)
    try:
        copy = cached_copy(node, key, settings, rights)
    except NotFound:
        if not links_to(cached_copy(node, parameter(request, "from"), settings, rights), url):
            raise
        return redirect(url + f"#{place}" * bool(place))
    if view == "original" and copy.is_page:
        wanted, fragment = address_of(request).changed(id=key, view=view), place
    else:
        wanted, fragment = address_of(request).changed(id=key, place=place), PLACE
    return redirect(f"cached?{urlencode(wanted.pairs())}" + f"#{fragment}" * bool(place))


def _as_fetched(context: Context, body: bytes, content_type: str) -> Response:
    # Chalice takes a type with `*/*` in it for a binary one, which it would refuse to send.
    usable = content_type and content_type.isascii() and content_type.isprintable() and "*/*" not in content_type
    response = reply(body, content_type if usable else "application/octet-stream", context.cache_control())
    response.headers["Content-Security-Policy"] = _AS_FETCHED
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["X-Robots-Tag"] = "noindex"
    return response


def _asset_address(url: str) -> str:
    return "cached?" + urlencode({"id": url, "view": "asset"})


ROUTES = (Route("GET", "/cached", show, require_key, page_error, cors=False),)

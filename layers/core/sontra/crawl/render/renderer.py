"""The part of a visit that renders its page, if the page needs that. It runs on the fetching thread."""

import re
import threading
from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sontra.crawl.fetch.fetcher import Fetcher, FetchResponse
from sontra.crawl.fetch.requests import Requests
from sontra.crawl.render.chromium import require_chromium
from sontra.crawl.render.messages import RenderFailure, Rendering, RenderJob, Snapshot
from sontra.crawl.render.resources import Resources
from sontra.crawl.render.sharing import HostTurns, SharedReplies
from sontra.crawl.render.withholding import Withholding
from sontra.crawl.session import HostSession
from sontra.errors import BadInput
from sontra.extract.addresses import normalise, parts_of
from sontra.extract.content import extract_fetched
from sontra.extract.decoding import decode
from sontra.extract.results import Extracted, Fetched, Unreadable
from sontra.ledger.sources import SourceOptions, read_claims
from sontra.ledger.urls import Url, host_of, read_urls
from sontra.node import Node

if TYPE_CHECKING:
    from sontra.crawl.render.browser import Browser

_STUB_CHARACTERS = 300
_SAYS_IT_FORWARDS = re.compile("redirect|chuyển hướng", re.IGNORECASE)
_SAYS_IT_FAILED = re.compile(r"\b(?:error|failed|wrong|unavailable|lỗi|không thể|5\d\d)\b", re.IGNORECASE)
_NEARLY_ALL = 0.9
_LONGEST_NAMED = 120


def is_to_be_rendered(url: Url, raw: Extracted, options: SourceOptions) -> bool:
    """No script can take back what a page's markup forbids. A route has nothing but its application's markup."""
    if url.role != "page" or not raw.documents or raw.documents[0].filetype != "html" or raw.noindex or raw.redirect:
        return False
    return options.render_all or raw.needs == "render" or "#" in url.url


class Renderer:
    """One worker's. Without a browser of its own, it leaves the pages that need one for another to read."""

    def __init__(self, node: Node, web: Fetcher, has_browser: bool) -> None:
        self._node = node
        self._web = web
        self._has_browser = has_browser
        self._shared = SharedReplies(node.clock)
        self._turns: defaultdict[tuple[str, str], HostTurns] = defaultdict(HostTurns)
        self._lock = threading.Lock()
        self._browser: Browser | None = None
        self._is_closed = False

    def render(
        self, session: HostSession, requests: Requests, url: Url, reply: FetchResponse, fetched: Fetched, raw: Extracted
    ) -> Rendering:
        if not self._has_browser:
            return Rendering(is_deferred=True)
        resources = self._resources(session, requests, url)
        markup, language = decode(reply.body, fetched.content_type), raw.documents[0].language
        cookies, seconds = reply.headers.get("set-cookie", ""), session.source.options.timeout
        job = RenderJob(resources.address, markup, resources, seconds, language, cookies)
        try:
            snapshot = self._started().render(job)
            read = extract_fetched(replace(fetched, rendered=snapshot.markup))
            rendering = _judged(url, snapshot, _with_shell(read, raw), resources)
        except (RenderFailure, Unreadable) as failure:
            rendering = Rendering(failure=f"it could not be rendered: {failure}")
        finally:
            last_request = resources.close()
        if resources.error:
            raise resources.error
        return rendering._replace(overloaded=resources.overloaded, last_request=last_request)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        if self._browser:
            self._browser.close()

    def _started(self) -> "Browser":
        with self._lock:
            if self._is_closed:
                raise RenderFailure("the crawl was stopped")
            self._browser = self._browser or _new_browser()
            return self._browser

    def _resources(self, session: HostSession, requests: Requests, url: Url) -> Resources:
        def turns_at(host: str) -> HostTurns:
            with self._lock:
                return self._turns[url.source, host]

        def is_over() -> bool:
            return url not in session.pacer.in_flight

        own, origin = turns_at(url.host), parts_of(url.url).origin
        own.rules[origin], own.last_ended = session.robots[origin], self._node.clock.now()
        withholding = Withholding(requests.scope.source, read_claims(self._node), partial(read_urls, self._node))
        return Resources(url, requests, self._node.clock, self._shared, turns_at, withholding, is_over, self._web)


def _new_browser() -> "Browser":
    try:
        require_chromium()
    except BadInput as error:
        raise RenderFailure(str(error)) from None
    from sontra.crawl.render.browser import Browser

    return Browser()


def _with_shell(read: Extracted, raw: Extracted) -> Extracted:
    """The snapshot has no scripts, and so none of the addresses that were found in them."""
    found = () if read.nofollow else tuple(dict.fromkeys((*read.found, *raw.found)))
    # Every route has its application's canonical link, and is no copy of that page.
    canonical = "" if "#" in raw.documents[0].id else read.canonical
    return replace(read, found=found, canonical=canonical, content_type=raw.content_type)


def _judged(url: Url, snapshot: Snapshot, read: Extracted, resources: Resources) -> Rendering:
    if not read.documents:
        raise RenderFailure("its scripts leave no page")
    text, is_empty = read.documents[0].text, bool(read.needs)
    read = replace(read, needs="")
    if (target := normalise(snapshot.went_to)) and target.startswith("http"):
        is_stub = len(text) < _STUB_CHARACTERS and (host_of(target) == url.host or _SAYS_IT_FORWARDS.search(text))
        if is_empty or is_stub:
            return Rendering(snapshot.markup, replace(read, redirect=target))
        read = read if read.nofollow else replace(read, found=(*read.found, target))
    # An application whose data is away says so in the page. That must not take the place of what it said before.
    apologises = len(text) < _STUB_CHARACTERS and _SAYS_IT_FAILED.search(text)
    if is_empty or apologises or (url.indexed and len(text) < _NEARLY_ALL * url.seen.size):
        if resources.failed:
            raise RenderFailure(_first_of(resources.failed))
        if snapshot.is_late:
            raise RenderFailure(f"it had not finished loading within {resources.requests.scope.options.timeout:g} s")
    is_blocked = bool(resources.refused) if is_empty else resources.was_refused_data and len(text) < _STUB_CHARACTERS
    has_lost_text = url.indexed and url.seen.rendered and len(text) < url.seen.size / 2
    if is_empty and has_lost_text and snapshot.error and not (is_blocked or resources.missing):
        raise RenderFailure(f"a script failed with {snapshot.error}")
    cause = "render_blocked" if is_blocked else "render_empty" if is_empty else ""
    return Rendering(snapshot.markup, read, _remark(snapshot, resources, is_empty), cause)


def _remark(snapshot: Snapshot, resources: Resources, is_empty: bool) -> str:
    if lacking := resources.refused | resources.failed | resources.missing:
        return f"it was rendered without {_first_of(lacking)}"
    if is_empty and snapshot.error:
        return f"it was rendered, but stayed empty: a script failed with {snapshot.error}"
    return "it was rendered, but stayed empty" if is_empty else "it was rendered"


def _first_of(reasons: dict[str, str]) -> str:
    url, reason = next(iter(reasons.items()))
    return f"{url[:_LONGEST_NAMED]}: {reason}" + f"; and {len(reasons) - 1:,} more" * (len(reasons) > 1)

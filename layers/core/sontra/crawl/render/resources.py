"""A rendered page's network: the crawler's own fetcher, with its guard, robots rules, delays and credentials."""

import dataclasses
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urldefrag, urljoin

from msgspec.structs import replace

from sontra import limits
from sontra.crawl.fetch.fetcher import REDIRECTS, Fetcher, FetchFailure, FetchResponse
from sontra.crawl.fetch.requests import Requests, product_token
from sontra.crawl.policy.politeness import invites_retry
from sontra.crawl.policy.robots import Closed, RobotsRules, read_rules
from sontra.crawl.render import admission
from sontra.crawl.render.messages import PageRequest
from sontra.crawl.render.sharing import HostTurns, Result, SharedReplies
from sontra.crawl.render.withholding import Withholding
from sontra.extract.addresses import normalise, parts_of
from sontra.ledger.urls import Url, host_of
from sontra.ports import Clock

MOST_REQUESTS, _MOST_BYTES, _MOST_SENT = 300, 50_000_000, 1_000_000
_CODE_SECONDS, _DATA_SECONDS = 900, 60
"""How long other pages reuse a reply."""
_FOLDER = "https://folder.invalid/"
_REFUSED = "refused"
_PASSING = ("timeout", "truncated", "unreachable", "dns", "tls", "bad_reply", "closed")
_NOT_SHARED = re.compile("no-store|no-cache|private", re.IGNORECASE)


@dataclass
class Resources:
    page: Url
    requests: Requests
    clock: Clock
    shared: SharedReplies
    turns_at: Callable[[str], HostTurns]
    withholding: Withholding
    is_over: Callable[[], bool]
    web: Fetcher
    """For other hosts, which a folder's fetcher cannot reach."""
    refused: dict[str, str] = field(default_factory=dict)
    """The scripts and data that it was not given, each with the reason."""
    failed: dict[str, str] = field(default_factory=dict)
    """The same, where the reason may pass."""
    missing: dict[str, str] = field(default_factory=dict)
    """The same, where the server has no such thing."""
    was_refused_data: bool = False
    overloaded: FetchResponse | None = None
    """The reply by which the page's own host asked for a pause."""
    error: Exception | None = None
    """Trouble of the engine's own, which must not pass for the page's."""
    _made: int = 0
    _received: int = 0
    _pauses: list[None] = field(default_factory=list)
    _closed: threading.Event = field(default_factory=threading.Event)

    @property
    def is_pausing(self) -> bool:
        return bool(self._pauses)

    @property
    def address(self) -> str:
        """The page's, as the browser knows it. It is never given a `file:` address, by which it could read the disk."""
        url = self.page.url
        return _FOLDER + url.removeprefix(self.requests.scope.source.start) if url.startswith("file:") else url

    def close(self) -> float:
        """Start no more requests. Gives the time at which the last one to the page's host ended."""
        self._closed.set()
        turns = self.turns_at(self.page.host)
        with turns.alone:
            return turns.last_ended

    def admits(self, request: PageRequest) -> bool:
        if not admission.is_wanted(request, self.requests.scope.options.render_images):
            return False
        request = self._real(request)
        if reason := self._objection(request.url):
            self._note(request, FetchFailure(_REFUSED, reason))
        return not reason

    def load(self, request: PageRequest) -> FetchResponse | None:
        request = self._real(request)
        try:
            result = self._follow(request)
        except Exception as error:
            self.error = error
            return None
        self._note(request, result)
        if isinstance(result, FetchFailure):
            return None
        return replace(result, headers=admission.shown_headers(result.headers))

    def _real(self, request: PageRequest) -> PageRequest:
        if self.page.url.startswith("file:") and request.url.startswith(_FOLDER):
            return request._replace(url=self.requests.scope.source.start + request.url.removeprefix(_FOLDER))
        return request

    def _objection(self, address: str) -> str:
        url = normalise(address)
        return admission.objection(self.requests.scope, url) if url else "its address is too long, or not the web's"

    def _note(self, request: PageRequest, result: Result) -> None:
        if request.kind not in ("script", *admission.DATA):
            return
        url = request.url.partition("?")[0]
        if isinstance(result, FetchFailure):
            (self.failed if result.cause in _PASSING else self.refused)[url] = result.detail
        elif result.status >= 400:
            is_passing = result.status >= 500 or result.status in (408, 429)
            reasons = self.failed if is_passing else self.missing if result.status in (404, 410) else self.refused
            reasons[url] = f"the server answers {result.status}"
        self.was_refused_data |= request.kind in admission.DATA and url in self.refused

    def _checked(self, request: PageRequest) -> Result:
        """A reply that another page was given is judged anew, since its address may have been withheld meanwhile."""
        url, scope = normalise(request.url) or "", self.requests.scope
        if reason := self._objection(request.url) or self.withholding.reason(url):
            return FetchFailure(_REFUSED, reason)
        if admission.may_change_site(request, bool(scope.options.headers) and scope.trusts(url)):
            return FetchFailure(_REFUSED, f"its {request.method} might change the site")
        return self._shared(request) if request.method == "GET" else self._fetch(request)

    def _shared(self, request: PageRequest) -> Result:
        """A site's pages have the same scripts, and often the same menu. At a request a second, that matters."""
        is_data = request.kind in admission.DATA
        variant = sorted(pair for pair in request.headers.items() if pair[0] != "referer") if is_data else ()
        oldest = (0 if self.page.unsure else _DATA_SECONDS) if is_data else _CODE_SECONDS

        def is_kept(result: Result) -> bool:
            if isinstance(result, FetchFailure) or result.status not in (200, 404, *REDIRECTS):
                return False
            headers = result.headers
            return not (is_data and ("set-cookie" in headers or _NOT_SHARED.search(headers.get("cache-control", ""))))

        key = self.page.source, request.url, tuple(variant)
        return self.shared.get(key, oldest, partial(self._fetch, request), is_kept)

    def _follow(self, request: PageRequest) -> Result:
        """The browser would follow a redirect without asking, so it is given only the end of the way."""
        for _ in range(limits.REDIRECTS):
            result = self._checked(request)
            if isinstance(result, FetchFailure) or result.status not in REDIRECTS or "location" not in result.headers:
                return result
            if not (target := normalise(result.headers["location"], request.url)):
                return FetchFailure(_REFUSED, "it redirects to no web address")
            written = urldefrag(urljoin(request.url, result.headers["location"])).url
            is_same = written.isascii() and written.startswith(f"{parts_of(target).origin}/") and " " not in written
            if parts_of(target).origin != parts_of(request.url).origin:
                request = request._replace(headers={"accept": request.headers.get("accept", "*/*")})
            request = request._replace(url=written if is_same else target)
            request = request if result.status in (307, 308) else request._replace(method="GET", body=b"")
        return FetchFailure("redirect_loop", "it redirects without end")

    def _fetch(self, request: PageRequest) -> Result:
        url = normalise(request.url) or ""
        if self._made >= MOST_REQUESTS or self._received >= _MOST_BYTES or len(request.body) > _MOST_SENT:
            return FetchFailure(_REFUSED, f"a page may make {MOST_REQUESTS} requests, for {_MOST_BYTES:,} bytes")
        self._made += 1
        rules = self._rules_for(url)
        if isinstance(rules, Closed):
            return FetchFailure("closed", rules.reason)
        if not rules.allow(url):
            return FetchFailure(_REFUSED, f"robots.txt forbids it in {rules.rule_against(url)}")
        # As it was written, since `normalise` drops parameters that the server may need; but without any login.
        origin = parts_of(url).origin
        written = origin + "/" + request.url.partition("#")[0].split("/", 3)[3]
        headers = admission.sent_headers(request, self.requests.scope.trusts(url))
        sent = self.requests.resource(written, request.method, headers, request.body)
        result = self._in_turn(url, rules.delay, partial(self._fetcher_for(url).fetch, sent))
        if isinstance(result, FetchResponse):
            self._received += len(result.body)
            if invites_retry(result, self.clock.now()) and host_of(url) == self.page.host:
                self.overloaded = result
        return result

    def _fetcher_for(self, url: str) -> Fetcher:
        return self.requests.fetcher if url.startswith(self.requests.scope.source.start) else self.web

    def _rules_for(self, url: str) -> RobotsRules | Closed:
        turns, origin = self.turns_at(host_of(url)), parts_of(url).origin
        with turns.reading_rules:
            if (rules := turns.rules.get(origin)) is None:
                reading = dataclasses.replace(self.requests, fetcher=self.web)
                result = self._in_turn(url, 0, partial(reading.robots, origin))
                rules = read_rules(result, product_token(self.requests.user_agent))
                if isinstance(rules, RobotsRules):
                    turns.rules[origin] = rules
            return rules

    def _in_turn(self, url: str, crawl_delay: float, fetch: Callable[[], Result]) -> Result:
        source, turns = self.requests.scope.source, self.turns_at(host_of(url))
        delay = 0 if source.folder and url.startswith(source.start) else max(source.options.delay, crawl_delay)
        with turns.alone if delay else turns.together:
            self._pause(turns.last_ended + delay)
            if self._closed.is_set() or self.overloaded or self.is_over():
                return FetchFailure("closed", "the visit had ended")
            result = fetch()
            turns.last_ended = self.clock.now()
        return result

    def _pause(self, until: float) -> None:
        while (left := until - self.clock.now()) > 0 and not self._closed.is_set():
            self._pauses.append(None)
            self.clock.sleep(min(left, 0.25))
            self._pauses.pop()

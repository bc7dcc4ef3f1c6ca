"""A page's network, without a browser."""

from collections import defaultdict
from contextlib import closing

import pytest

from sontra.crawl.fetch.fetcher import FetchResponse
from sontra.crawl.fetch.gates import Gates
from sontra.crawl.fetch.http import HttpFetcher
from sontra.crawl.fetch.requests import Requests
from sontra.crawl.policy.scope import Scope
from sontra.crawl.render.messages import PageRequest
from sontra.crawl.render.resources import MOST_REQUESTS, Resources
from sontra.crawl.render.sharing import HostTurns, SharedReplies
from sontra.crawl.render.withholding import Withholding
from sontra.ledger.sources import Source, SourceOptions
from sontra.ledger.urls import Url
from tests.support.site import Reply, Site, moved, text


class Clock:
    time = 1000.0

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds


@pytest.fixture
def site():
    with Site({"*": text("data")}) as site:
        yield site


@pytest.fixture
def visit(site):
    """Gives the network of one more page of the same crawl."""
    clock, turns = Clock(), defaultdict(HostTurns)
    shared = SharedReplies(clock)

    def visit(claims=(), rows=(), **given):
        options = SourceOptions(**{"delay": 0, "allow_private": True} | given)
        scope = Scope(Source("s", site.url("/app/"), site.url("/app/"), options=options))
        requests = Requests(web, scope, "Sontra", lambda: None, Gates(), lambda *_: False)
        page, rows = Url(site.url("/app/"), "s"), [Url(site.url("/forgotten"), forgotten=True), *rows]
        withholding = Withholding(scope.source, claims, lambda urls: [row for row in rows if row.url in urls])
        return Resources(page, requests, clock, shared, turns.__getitem__, withholding, lambda: False, web)

    with closing(HttpFetcher()) as web:
        yield visit


def get(resources, url, kind="fetch", method="GET", body=b"", **headers):
    request = PageRequest(url, kind, method, headers, body)
    return resources.load(request) if resources.admits(request) else None


def test_scripts_are_shared_for_long_and_data_briefly(site, visit):
    site.pages["/fresh"] = Reply("data", headers={"Cache-Control": "no-store"})
    for pause in (0, 1, 100):
        resources = visit()
        resources.clock.sleep(pause)
        assert all(get(resources, site.url(path), kind) for path, kind in [("/a.js", "script"), ("/menu", "xhr")])
        assert get(resources, site.url("/fresh"))
    assert [site.paths.count(path) for path in ("/robots.txt", "/a.js", "/menu", "/fresh")] == [1, 1, 2, 3]


def test_the_longest_unused_reply_goes_first():
    shared, fetched = SharedReplies(Clock(), most_bytes=25_000), []
    for key in "abacab":
        shared.get(key, 9, lambda key=key: fetched.append(key) or FetchResponse(200, body=bytes(10_000)), bool)
    assert fetched == list("abcb")


@pytest.mark.parametrize(
    ("path", "kind", "method"),
    [
        *(("/a", kind, "GET") for kind in ("image", "font", "media", "eventsource", "manifest", "other")),
        *(("/a", "fetch", method) for method in ("PUT", "DELETE", "PATCH")),
        ("/a", "ping", "POST"),
        ("/film.mp4", "fetch", "GET"),
        ("/forgotten", "fetch", "GET"),
        ("/forgotten?t=1", "fetch", "GET"),
        ("/staff/list", "fetch", "GET"),
        ("/STAFF//list.js", "script", "GET"),
    ],
)
def test_what_is_never_fetched(site, visit, path, kind, method):
    staff = Source("t", site.url("/staff/"), site.url("/staff/"), options=SourceOptions(groups=("staff",)))
    assert get(visit(claims=(staff,)), site.url(path), kind, method) is None
    assert site.page_paths == []


def test_images_are_fetched_if_allowed(site, visit):
    assert get(visit(render_images=True), site.url("/a.png"), "image").body == b"data"


def test_an_allowed_host_is_still_behind_the_guard(site, visit):
    with Site({"*": text("data")}) as other:
        resources = visit(allow_private=False, render_hosts=(f"127.0.0.1:{other.port}",))
        assert get(resources, other.url("/a")) is None and other.log == []
        assert "not a public address" in resources.failed[other.url("/a")]


def test_credentials_do_not_follow_a_redirect_to_another_host(site, visit):
    with Site({"*": text("there")}) as other:
        site.pages["/a"] = moved(other.url("/b"), 307)
        resources = visit(headers={"X-Key": "secret"}, render_hosts=(f"127.0.0.1:{other.port}",))
        assert get(resources, site.url("/a"), authorization="own", cookie="a=1").body == b"there"
        names = "X-Key", "Authorization", "Cookie"
        sent = [[server.log[-1].headers[name] for name in names] for server in (site, other)]
        assert sent == [["secret", "own", "a=1"], [None] * 3]


def test_requests_keep_the_crawl_delay_and_end_when_the_host_asks_for_a_pause(site, visit):
    site.pages |= {"/robots.txt": text("User-agent: *\nCrawl-delay: 7"), "/busy": Reply(status=429)}
    resources = visit()
    began = resources.clock.now()
    assert get(resources, site.url("/a")) and get(resources, site.url("/busy")).status == 429
    assert resources.clock.now() - began == 14
    assert get(resources, site.url("/b")) is None and resources.overloaded
    assert site.page_paths == ["/a", "/busy"]


def test_a_page_has_a_limit_of_requests(site, visit):
    resources = visit()
    replies = [get(resources, site.url(f"/{number}")) for number in range(MOST_REQUESTS + 1)]
    assert replies[-1] is None and len(site.page_paths) == MOST_REQUESTS


def claim(start, *groups):
    return Source(start, start, start, options=SourceOptions(groups=groups))


@pytest.mark.parametrize(
    ("own", "others", "path", "is_given"),
    [
        ((), {"/s/": ["staff"]}, "/s/pay", False),
        ((), {"/": ["staff"]}, "/pay", False),
        ((), {"/": ["staff"]}, "/app/news", True),
        ((), {"/": ["staff"], "/static/": []}, "/static/a", True),
        ((), {"/app/inner/": ["staff"]}, "/app/inner/pay", False),
        (("staff",), {"/board/": ["board"]}, "/board/pay", False),
        (("staff",), {"/other/": ["staff"]}, "/other/pay", True),
        (("staff",), {"/public/": []}, "/public/news", True),
    ],
)
def test_a_page_gets_only_what_its_own_readers_may_see(site, visit, own, others, path, is_given):
    resources = visit([claim(site.url(start), *groups) for start, groups in others.items()], groups=own)
    assert bool(get(resources, site.url(path))) == (path in site.paths) == is_given


def test_other_groups_hold_on_an_allowed_host_and_for_a_linked_document(site, visit):
    with Site({"*": text("data")}) as other:
        staff = claim(other.url("/"), "staff")
        linked = Url(site.url("/pay.pdf"), staff.id, role="document")
        resources = visit([staff], [linked], render_hosts=(f"127.0.0.1:{other.port}",))
        assert get(resources, other.url("/pay")) is get(resources, linked.url) is None
        assert other.log == site.log == []


@pytest.mark.parametrize("path", ["/s/pay", "/old"])
def test_a_shared_reply_is_withheld_once_its_address_is(site, visit, path):
    site.pages["/old"] = moved("/s/pay")
    assert get(visit(), site.url(path)).body == b"data"
    assert get(visit([claim(site.url("/s/"), "staff")]), site.url(path)) is None
    assert get(visit(rows=[Url(site.url("/s/pay"), forgotten=True)]), site.url(path)) is None


@pytest.mark.parametrize(
    ("body", "is_query"),
    [
        (b"{fees}", True),
        (
            b'{"query": "# All\\nquery Fees($y: Int) { fees(year: $y) }", "variables": {}, "operationName": "Fees"}',
            True,
        ),
        (b'[{"query": "{a}"}, {"query": "{b}"}]', True),
        (b'[{"query": "{a}"}, {"query": "mutation { markRead }"}]', False),
        (b'{"query": "query A {a} mutation B {b}", "operationName": "B"}', False),
        (b'{"extensions": {"persistedQuery": {"sha256Hash": "ab"}}}', False),
        (b'{"read": true}', False),
        (b"{}", False),
        (b"action=logout", False),
        (b"", False),
    ],
)
def test_the_login_goes_with_a_post_only_if_that_is_a_graphql_query(site, visit, body, is_query):
    assert bool(get(visit(headers={"X-Key": "secret"}), site.url("/api"), method="POST", body=body)) == is_query
    assert len(site.page_paths) == is_query
    assert get(visit(), site.url("/api"), method="POST", body=body)


def test_a_post_cannot_stand_for_another_method(site, visit):
    assert get(visit(), site.url("/a"), method="POST", **{"x-http-method-override": "DELETE"}) is None

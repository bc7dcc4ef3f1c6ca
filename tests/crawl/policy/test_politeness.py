import threading
import time
from contextlib import closing
from itertools import pairwise

import pytest

from sontra.crawl.fetch.fetcher import FetchFailure
from sontra.crawl.fetch.fetcher import FetchResponse as Answer
from sontra.crawl.fetch.requests import product_token
from sontra.crawl.frontier.host_locks import HostLocks
from sontra.crawl.pacing import Pacer
from sontra.crawl.policy.politeness import Backoff, retry_after
from sontra.ledger.urls import Url
from sontra.maintenance.settings import update_settings
from sontra.operations.sources.managing import add_source
from sontra.settings import Settings
from tests.support.crawling import Crawler, MadeUpWeb, numbered_site, word
from tests.support.site import Reply, Site, links, moved, page, text


def gaps(log):
    return [later.time - earlier.time for earlier, later in pairwise(log)]


def test_robots_rules_as_servers_really_send_them():
    rules = b"\xef\xbb\xbfuser-agent: SONTRA\r\n\r\nDisallow: /p1\r\nAllow: /p10$\r\n\xff\nUser-agent: *\nDisallow: /"
    web = MadeUpWeb(numbered_site(12) | {"/robots.txt": moved("/rules"), "/rules": Reply(rules)}).crawl()
    assert {"/p1", "/p11"}.isdisjoint(web.paths)
    assert {"/p0", "/p10"} <= web.texts().keys()
    assert web.status.causes == {"robots": 2}


def test_robots_rules_address_the_configured_name():
    assert product_token("Mozilla/5.0 (compatible; CampusBot/1.0; +https://site.test)") == "campusbot"
    web = MadeUpWeb(numbered_site(2) | {"/robots.txt": text("User-agent: campus\nDisallow: /p0")})
    update_settings(web.node(), lambda _: Settings(user_agent="Campus/1.0"))
    assert web.crawl().paths == ["/", "/p1"]


@pytest.mark.parametrize("answer", [Reply(status=401), Reply(status=403), Reply(status=404), moved("/robots.txt")])
def test_a_robots_file_that_is_not_to_be_had_allows_everything(answer):
    assert len(MadeUpWeb(numbered_site(2) | {"/robots.txt": answer}).crawl().texts()) == 3


@pytest.mark.parametrize("answer", [Reply(status=500), Reply(status=429), FetchFailure("timeout", "no answer")])
def test_a_robots_file_that_fails_closes_its_host_for_now_and_no_other(answer):
    web = MadeUpWeb(numbered_site(2) | {"/robots.txt": answer, "https://other.test/": page("open")})
    web.add("https://other.test/")
    web.crawl()
    assert web.paths == ["https://other.test/"]
    del web.pages["/robots.txt"]
    web.run(after=120)
    assert len(web.texts()) == 4


def test_noindex_and_nofollow():
    def marked(content, body):
        return page(body, head=f'<meta name="robots" content="{content}">')

    pages = {
        "/noindex": marked("noindex", links("/followed")),
        "/nofollow": marked("nofollow", "text " + links("/not-followed")),
        "/header": Reply(page("text"), headers={"X-Robots-Tag": "noindex"}),
    }
    web = MadeUpWeb({"/": page(links(*pages)), **pages, "*": page("any")}).crawl()
    assert sorted(web.texts()) == ["/", "/followed", "/nofollow"]


def test_the_delay_is_one_second_by_default_and_covers_robots_txt():
    web = MadeUpWeb(numbered_site(5)).crawl(delay=None)
    assert len(web.log) == 8
    assert 1 <= min(gaps(web.log)) <= max(gaps(web.log)) < 1.1


@pytest.mark.parametrize("delay", [0, 1])
def test_crawl_delay_lengthens_the_delay(delay):
    web = MadeUpWeb(numbered_site(4) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 7")}).crawl(delay=delay)
    web.again()
    assert len(web.paths) == 10
    assert min(gaps(web.log)) >= 7


def test_the_delay_holds_from_one_function_run_to_the_next():
    web = MadeUpWeb(numbered_site(12), "ab").crawl(delay=200)
    assert len(web.texts()) == 13
    assert [fetch.url for fetch in web.log].count(f"{web.ORIGIN}/robots.txt") > 2
    assert min(gaps(web.log)) >= 200


def test_hosts_are_crawled_side_by_side_but_those_on_one_server_share_a_delay():
    hosts = [f"https://{name}.site.test/" for name in "abc"]
    pages = {"/": page(links(*hosts))} | {host: page(host + links("1", "2", "3")) for host in hosts}
    web = MadeUpWeb({**pages, "*": lambda fetch: page(fetch.url)})
    web.addresses = {"a.site.test": "192.0.2.1", "b.site.test": "192.0.2.1"}
    web.crawl(scope="domain", delay=5)
    assert len(web.texts()) == 13
    assert min(gaps([fetch for fetch in web.log if fetch.url.startswith(tuple(hosts[:2]))])) >= 5
    assert min(gaps([fetch for fetch in web.log if fetch.url.startswith(tuple(hosts))])) < 5


def test_two_regions_never_break_the_delay_as_the_servers_log_shows():
    pages = {f"/{part}/{at}": page(f"{part} {at}") for part in "ab" for at in range(4)}
    pages |= {f"/{part}/": page(links(*"0123")) for part in "ab"}
    with closing(Crawler(("east", "west"))) as crawler, Site(pages) as site:
        crawler.add(site.url("/a/"), delay=0.05, regions=["east"])
        crawler.crawl(site.url("/b/"), delay=0.05, regions=["west"])
        assert {crawler.row(site.url(path)).region for path in pages} == {"east", "west"}
    assert sorted(site.page_paths) == sorted(pages)
    assert min(gaps(site.log)) >= 0.05


def test_a_short_retry_after_is_waited_out():
    replies = iter([Reply(status=429, headers={"Retry-After": "8"})])
    web = MadeUpWeb(numbered_site(3) | {"/p0": lambda _: next(replies, page("at last"))}).crawl()
    first = next(at for at, fetch in enumerate(web.log) if fetch.url.endswith("/p0"))
    assert gaps(web.log)[first] >= 8
    assert (len(web.texts()), web.status.urls.error) == (4, 0)


def test_a_long_retry_after_closes_the_host_until_then_whatever_is_commanded():
    replies = iter([Reply(status=503, headers={"Retry-After": "3600"})])
    web = MadeUpWeb(numbered_site(3) | {"/p0": lambda _: next(replies, page("at last"))}).crawl()
    asked = len(web.log)
    web.again()
    web.crawl()
    web.run(after=3000)
    assert len(web.log) == asked
    web.run(after=700)
    assert len(web.texts()) == 4


def test_a_server_in_trouble_is_asked_ever_more_slowly_and_then_left_alone():
    web = MadeUpWeb({"/": numbered_site(40)["/"], "*": Reply(status=503)}).crawl()
    waits = gaps([fetch for fetch in web.log if "/p" in fetch.url])
    assert len(waits) < 8
    assert all(later > 1.5 * earlier for earlier, later in pairwise(waits))
    web.pages = numbered_site(40)
    web.run(after=1000)
    assert len(web.texts()) == 41


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": " 120 "}, 120),
        ({"retry-after": "9" * 400}, 86_400),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT", "date": "Wed, 21 Oct 2015 07:27:00 GMT"}, 60),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after_in_each_spelling(headers, seconds):
    assert retry_after(Answer(503, headers), 1.8e9) == seconds


def test_pages_that_came_before_trouble_and_are_judged_after_it_show_no_recovery():
    backoff = Backoff()
    backoff.record(Answer(429, {}), started=10, ended=11)
    for _ in range(20):
        backoff.record(Answer(200, {}), started=9, ended=10)
    assert backoff.slowed
    for _ in range(20):
        backoff.record(Answer(200, {}), started=12, ended=13)
    assert not backoff.slowed


def test_only_pages_that_are_downloaded_make_room_for_more_requests():
    def room(delay, downloaded):
        web = MadeUpWeb(numbered_site(1))
        pacer = Pacer(
            HostLocks(web.node(), "worker"), add_source(web.node(), "https://a.test/", {"delay": delay}), 0, 0
        )
        while not pacer.busy:
            pacer.begin(url := Url(f"https://a.test/{len(pacer.in_flight)}"))
            if len(pacer.in_flight) <= downloaded:
                pacer.note_downloaded(url)
        return len(pacer.in_flight)

    assert [room(0, downloaded) for downloaded in (0, 5, 100)] == [6, 11, 24]
    assert room(1, 100) == 1


def test_a_server_never_has_more_than_six_requests_at_once_however_many_pages_wait_to_be_read():
    seats, crowded = threading.Semaphore(6), []

    def answer(asked):
        if not seats.acquire(blocking=False):
            crowded.append(asked.path)
        time.sleep(0.01)
        seats.release()
        return page(asked.path)

    paths = [f"/{word(number)}" for number in range(39)]
    with closing(Crawler()) as crawler, Site({"/": page(links(*paths)), **dict.fromkeys(paths, answer)}) as site:
        crawler.crawl(site.url(), delay=0)
    assert sorted(site.page_paths) == sorted(["/", *paths])
    assert not crowded

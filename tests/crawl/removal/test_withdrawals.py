"""An outage is not taken for a withdrawal, nor a withdrawal for an outage."""

from datetime import UTC, datetime
from random import Random

import pytest
from msgspec.structs import replace

from sontra.cluster.copies import find_record
from sontra.crawl.fetch.fetcher import FetchFailure
from sontra.crawl.frontier.editing import refetch
from sontra.crawl.policy.revisits import DAY, HOUR
from sontra.engine import Engine
from sontra.ledger.urls import URLS, Seen
from sontra.operations.pages.forgetting import forget
from sontra.operations.sources.managing import confirm_source, pause_source, recrawl_source
from sontra.platforms import EMBEDDED
from tests.support.crawling import MadeUpWeb, numbered_site, word
from tests.support.site import Reply, links, moved, page, text

ORIGIN = MadeUpWeb.ORIGIN
NOINDEX = page("hidden", head='<meta name="robots" content="noindex">')
LOGIN = page("Please sign in", "Login")
WITHDRAWALS = {
    "401": Reply(status=401),
    "403": Reply(status=403),
    "noindex": NOINDEX,
    "login": moved("/dang-nhap", 302),
    "login elsewhere": lambda fetch: moved(f"https://id.test/?return={fetch.url}", 302),
}
OUTAGES = {
    **WITHDRAWALS,
    "404": Reply(status=404),
    "notice": moved("/notice", 302),
    "one page": page("Closed for works", "Notice"),
}
ASIDE = {"/dang-nhap": LOGIN, "/notice": page("Back soon", "Notice")}


def paths(count):
    return [f"/p{at}" for at in range(count)]


def visit(web, *addresses):
    """A visit at which only these are due."""
    refetch(web.node(), [ORIGIN + one if one.startswith("/") else one for one in addresses])
    web.run()


def texts(web):
    return {path: said for path, said in web.texts().items() if path not in ASIDE}


@pytest.mark.parametrize("kind", WITHDRAWALS)
@pytest.mark.parametrize(("size", "withdrawn"), [(3, 1), (60, 60)])
def test_withdrawn_pages_leave_however_many_and_return_by_themselves(kind, size, withdrawn):
    web = MadeUpWeb(numbered_site(size) | ASIDE).crawl()
    before = texts(web)
    web.pages |= dict.fromkeys(paths(withdrawn), WITHDRAWALS[kind])
    visit(web, *paths(withdrawn))
    assert (set(before) - set(texts(web)), web.source.held) == (set(paths(withdrawn)), None)
    assert find_record(web.node(), f"{ORIGIN}/p0").original is None
    asked = web.paths
    assert "/" in asked[max(at for at, path in enumerate(asked) if path.startswith("/p")) :]
    web.pages = numbered_site(size)
    web.run(after=1.1 * HOUR)
    assert texts(web) == before


def test_pages_that_robots_txt_now_forbids_leave_however_many():
    web = MadeUpWeb(numbered_site(60)).crawl()
    web.pages["/robots.txt"] = text("User-agent: *\nDisallow: /p")
    web.again()
    assert (list(web.texts()), web.source.held) == (["/"], None)


@pytest.mark.parametrize("kind", ["403", "noindex"])
def test_a_page_that_was_away_for_weeks_returns_within_a_day(kind):
    web = MadeUpWeb(numbered_site(1)).crawl()
    web.pages["/p0"] = WITHDRAWALS[kind]
    web.again()
    for _ in range(9):
        web.run(after=2 * DAY)
    assert "/p0" not in web.texts()
    web.pages = numbered_site(1)
    web.run(after=1.2 * DAY)
    assert "/p0" in web.texts()


def test_a_withdrawal_does_not_wait_for_the_end_of_a_long_visit():
    web = MadeUpWeb(numbered_site(60)).crawl()
    web.pages |= dict.fromkeys(paths(60), Reply(status=403))
    recrawl_source(web.node(), web.add(delay=30).id)
    web.invoke("a", "schedule")
    web.deliver()
    assert web.status.urls.waiting > 20
    assert len(web.texts()) < 55


@pytest.mark.parametrize("kind", OUTAGES)
@pytest.mark.parametrize("due", [["/", *paths(5)], ["/p0"], ["/"]], ids=["all", "one", "start"])
def test_with_the_start_page_failing_too_a_small_source_loses_nothing(kind, due):
    web = MadeUpWeb(numbered_site(5)).crawl()
    before = texts(web)
    web.pages = {"*": OUTAGES[kind], **ASIDE}
    visit(web, *due)
    assert texts(web) == before
    web.run(after=2 * DAY)
    assert texts(web) == before
    assert "may be an outage" in web.source.held
    web.pages = numbered_site(5)
    web.run(after=2 * DAY)
    assert (texts(web), web.source.held, web.source.withdrawn) == (MadeUpWeb(web.pages).crawl().texts(), None, None)


@pytest.mark.parametrize("failure", [Reply(status=500), Reply(status=503), FetchFailure("timeout", "no answer")])
def test_what_was_found_in_an_outage_is_not_acted_on_when_the_start_page_recovers(failure):
    web = MadeUpWeb(numbered_site(4)).crawl()
    before = web.texts()
    web.pages |= {"/": failure, "/p0": Reply(status=404), "/p1": Reply(status=403), "/p2": Reply(status=401)}
    visit(web, *paths(3))
    assert web.texts() == before
    web.pages = numbered_site(4) | {"/p2": Reply(status=401)}
    web.run(after=0.3 * HOUR)
    assert (set(before) - set(web.texts()), web.source.held) == ({"/p2"}, None)


def test_a_confirmed_outage_empties_the_source():
    web = MadeUpWeb(numbered_site(3)).crawl()
    web.pages = {}
    web.again()
    assert confirm_source(web.node(), web.source.id) == 4
    web.run()
    assert (web.texts(), web.source.held) == ({}, None)


@pytest.mark.parametrize("ban", [{"*": NOINDEX}, {"/robots.txt": text("User-agent: *\nDisallow: /")}])
def test_a_ban_on_the_whole_site_is_obeyed_once_it_has_lasted_a_week(ban):
    web = MadeUpWeb(numbered_site(4)).crawl()
    web.pages = ban
    web.again()
    web.run(after=6 * DAY)
    assert len(web.texts()) == 5
    web.run(after=1.1 * DAY)
    assert (web.texts(), web.source.held) == ({}, None)


@pytest.mark.parametrize("start", [NOINDEX, moved("/new", 302), page("short", "Another title")])
@pytest.mark.parametrize("size", [0, 5])
def test_a_start_page_that_changes_alone_is_believed(start, size):
    web = MadeUpWeb(numbered_site(size)).crawl()
    web.pages |= {"/": start, "/new": page("new")}
    visit(web, "/")
    assert (web.source.held, web.texts().get("/", "short")) == (None, "short")
    assert set(paths(size)) <= set(web.texts())


def test_a_start_page_and_its_own_copy_may_change_together():
    web = MadeUpWeb(dict.fromkeys(["/", "/index.html"], page("old " + links("/index.html")))).crawl()
    web.pages = dict.fromkeys(web.pages, page("new " + links("/index.html"), "Renamed"))
    web.again()
    assert (set(web.texts().values()), web.source.held) == ({"new link"}, None)


@pytest.mark.parametrize("size", [1, 4, 60])
@pytest.mark.parametrize("all_due", [True, False])
def test_a_site_may_rename_every_page(size, all_due):
    web = MadeUpWeb(numbered_site(size)).crawl()
    web.pages = {path: body.replace("</title>", " | Renamed</title>") for path, body in web.pages.items()}
    web.pages["/p0"] = web.pages["/p0"] if size == 1 else Reply(status=404)
    visit(web, "/", *paths(size * all_due))
    assert (web.source.held, find_record(web.node(), f"{ORIGIN}/").documents[0].title) == (None, "Page | Renamed")


def test_a_renamed_start_page_still_answers():
    web = MadeUpWeb(numbered_site(5)).crawl()
    web.pages = {"/": page("Members only from now on", "Club"), "*": Reply(status=403)}
    web.again()
    assert list(web.texts()) == ["/"]


def forwarding_site():
    pages = numbered_site(5)
    return pages | {"/": moved("/vi/", 302), "/vi/": pages["/"]}


def test_a_start_address_that_always_redirects_answers_normally():
    web = MadeUpWeb(forwarding_site()).crawl()
    web.pages |= dict.fromkeys(paths(4), Reply(status=403)) | {"/p4": moved("/vi/", 302)}
    visit(web, *paths(5))
    assert (list(web.texts()), web.source.held) == (["/vi/"], None)


@pytest.mark.parametrize("kind", ["404", "login", "notice"])
def test_a_start_address_that_redirected_and_now_fails_first_is_still_an_outage(kind):
    web = MadeUpWeb(forwarding_site()).crawl()
    before = texts(web)
    web.pages = {"*": OUTAGES[kind], **ASIDE}
    visit(web, "/")
    visit(web, *paths(5))
    assert texts(web) == before


def test_where_the_start_was_never_a_page_others_stand_in_for_it():
    listed = "".join(f"<url><loc>{ORIGIN}{path}</loc></url>" for path in paths(4))
    pages = numbered_site(4) | {"/": Reply(status=403), "/sitemap.xml": text(f"<urlset>{listed}</urlset>")}
    web = MadeUpWeb(pages).crawl()
    web.pages["/p0"] = Reply(status=403)
    visit(web, "/p0")
    assert sorted(web.texts()) == paths(4)[1:]
    web.pages = {"*": Reply(status=403)}
    visit(web, "/p1")
    assert sorted(web.texts()) == paths(4)[1:]


def test_others_stand_in_for_a_start_page_that_was_forgotten():
    web = MadeUpWeb(numbered_site(4)).crawl()
    forget(web.node(), f"{ORIGIN}/")
    web.pages["/p0"] = Reply(status=403)
    visit(web, "/p0")
    assert sorted(web.texts()) == paths(4)[1:]
    web.pages = {"*": Reply(status=403)}
    visit(web, "/p1")
    assert (sorted(web.texts()), web.paths.count("/")) == (paths(4)[1:], 1)


STAFF = [f"https://staff.site.test/{at}" for at in range(3)]


@pytest.mark.parametrize(
    ("staff", "start", "left"),
    [
        ([403, 403, 403], 200, 0),
        ([403, 403, 403], 403, 3),
        ([403, 403, 403], FetchFailure("unreachable", "refused"), 3),
        ([403, 404, 200], 503, 1),
        ([404, 404, 404], 200, 3),
    ],
)
def test_another_host_is_judged_by_its_own_pages_and_then_by_the_start_page(staff, start, left):
    pages = {"/": page(links(*STAFF))} | {address: page(word(at)) for at, address in enumerate(STAFF)}
    web = MadeUpWeb(pages).crawl(scope="domain")
    changes = zip([*STAFF, "/" if isinstance(start, int) else "/robots.txt"], [*staff, start], strict=True)
    web.pages |= {at: Reply(status=to) if isinstance(to, int) else to for at, to in changes if to != 200}
    visit(web, *STAFF)
    assert (len(web.texts()) - 1, bool(web.source.held)) == (left, left == 3)


@pytest.mark.parametrize("status", [403, 404])
def test_a_linked_document_on_another_host_leaves(status):
    address = "https://files.test/a.rtf"
    web = MadeUpWeb({"/": page(links(address)), address: text(r"{\rtf1 words}", "application/rtf")})
    assert address in web.crawl(linked_documents=True).texts()
    web.pages[address] = Reply(status=status)
    visit(web, address)
    assert list(web.texts()) == ["/"]


def test_a_folder_that_is_found_empty_is_an_outage(crawler, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(name)
    crawler.crawl(tmp_path)
    for name in "abc":
        (tmp_path / f"{name}.txt").unlink()
    crawler.again()
    assert (len(crawler.texts()), "the folder is empty" in crawler.source.held) == (3, True)
    (tmp_path / "a.txt").write_text("again")
    crawler.again()
    assert (list(crawler.texts().values()), crawler.source.held) == (["again"], None)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))])
def test_after_any_run_of_mishaps_the_index_is_what_a_first_crawl_would_give(seed):
    random, site = Random(seed), numbered_site(6)
    mishaps = [*OUTAGES.values(), Reply(status=500), Reply(status=503), FetchFailure("timeout", "no answer")]
    web = MadeUpWeb(site, "ab").crawl(delay=seed % 2)
    for _ in range(6):
        struck = random.sample(sorted(site), random.choice((1, 3, 7)))
        web.pages = site | ASIDE | dict.fromkeys(struck, random.choice(mishaps))
        visit(web, *random.sample(sorted(site), random.choice((1, 3, 7))))
        web.run(after=random.choice((0, HOUR, DAY)))
    web.pages = site | {"/p0": Reply(status=403)}
    web.run(after=DAY)
    web.again()
    assert (web.texts(), web.source.held) == (MadeUpWeb(web.pages).crawl().texts(), None)


def until(seconds):
    return f"unavailable_after: {datetime.fromtimestamp(seconds, UTC).isoformat()}"


def test_a_page_past_its_time_is_out_with_a_cause_of_its_own():
    web = MadeUpWeb(numbered_site(2))
    over = page("offer", head=f'<meta name="robots" content="{until(web.time - 60)}">')
    web.pages["/p0"] = over
    web.crawl()
    assert (sorted(web.texts()), web.row("/p0").cause) == (["/", "/p1"], "expired")
    web.pages |= {"/": Reply(status=500), "/p1": over}
    web.again()
    assert (list(web.texts()), web.status.causes["expired"]) == (["/"], 2)


@pytest.mark.parametrize("meanwhile", ["unchanged", "down", "paused"])
def test_a_page_leaves_at_its_time_without_a_visit(meanwhile):
    web = MadeUpWeb(numbered_site(1))
    web.pages["/p0"] = Reply(page("offer"), headers={"X-Robots-Tag": until(web.time + HOUR)})
    web.crawl()
    if meanwhile == "down":
        web.pages = {"/robots.txt": Reply(status=500)}
    if meanwhile == "paused":
        pause_source(web.node(), web.source.id)
    web.run(after=0.9 * HOUR)
    assert "/p0" in web.texts()
    web.run(after=0.1 * HOUR)
    assert (list(web.texts()), web.row("/p0").cause, web.source.pages) == (["/"], "expired", 1)


def test_where_no_upkeep_runs_the_next_search_takes_an_expired_page_out():
    web = MadeUpWeb(numbered_site(1))
    web.pages["/p0"] = Reply(page("offer"), headers={"X-Robots-Tag": until(web.time + HOUR)})
    engine = Engine(web.crawl().node(), web.node, lambda: None)
    engine.node.platform = EMBEDDED
    assert engine.search("offer").total == 1
    web.time += HOUR
    assert (engine.search("offer", correct=False).total, engine.suggest("off")) == (0, [])


def test_words_of_a_withdrawn_page_are_no_longer_suggested():
    web = MadeUpWeb(numbered_site(1) | {"/p0": page("redundancies")}).crawl()
    engine = Engine(web.node(), web.node, lambda: None)
    assert engine.suggest("redu") == ["redundancies"]
    web.pages["/p0"] = Reply(status=401)
    refetch(web.node(), [f"{ORIGIN}/p0"])
    web.invoke("a", "schedule")
    web.deliver()
    web.time += 10
    assert engine.suggest("redu") == []


def tagged(rule="", on_304=True):
    def reply(fetch):
        is_fresh = fetch.headers.get("If-None-Match") == '"1"'
        headers = {"ETag": '"1"'} | ({"X-Robots-Tag": rule} if rule and (on_304 or not is_fresh) else {})
        return Reply(status=304, headers=headers) if is_fresh else Reply(page("tagged"), headers=headers)

    return reply


def test_a_304_hides_no_rule_that_was_added_or_dropped():
    web = MadeUpWeb(numbered_site(1) | {"/p0": tagged()}).crawl()
    for rule, kept in [("noarchive", (True, False)), ("noindex", (False, True)), ("", (True, True))]:
        web.pages["/p0"] = tagged(rule)
        web.again()
        record = find_record(web.node(), f"{ORIGIN}/p0")
        assert (bool(record.documents), record.archived) == kept
    web.again()
    assert web.row("/p0").status == 304


def test_a_rule_that_the_server_leaves_off_its_304_is_found_after_a_week():
    web = MadeUpWeb(numbered_site(1) | {"/p0": tagged()}).crawl(reread="1d")
    web.pages["/p0"] = tagged("noindex", on_304=False)
    web.run(after=7.1 * DAY)
    assert list(web.texts()) == ["/"]


def test_a_page_read_by_an_older_version_is_fetched_whole_once():
    twins = {f"/twin{at}": page("the same") for at in range(60)}
    web = MadeUpWeb({"/": page(links("/p0", *twins)), "/p0": tagged(), **twins}).crawl()
    olds = [
        replace(row, seen=Seen(row.seen.body, 1, row.seen.title, row.seen.size, row.seen.etag)) for row in web.rows()
    ]
    URLS.write(web.table, olds)
    version = web.row("/p0").version
    web.again()
    assert (web.row("/p0").status, web.row("/p0").version > version, web.source.held) == (200, True, None)
    web.again()
    assert web.row("/p0").status == 304


@pytest.mark.parametrize(("body", "cause"), [(NOINDEX, "noindex"), (page(""), "no_text")])
def test_passing_errors_do_not_erase_a_cause(body, cause):
    web = MadeUpWeb(numbered_site(1) | {"/p0": body}).crawl()
    detail = web.row("/p0").detail
    web.pages["/p0"] = Reply(status=500)
    web.again()
    web.again()
    assert (web.row("/p0").cause, web.row("/p0").detail.count(detail)) == ("http_5xx", 1)
    web.pages["/p0"] = body
    web.again()
    assert (web.row("/p0").detail, web.status.causes) == (detail, {cause: 1})


def test_a_site_that_answers_with_nothing_for_long_is_not_blanked():
    web = MadeUpWeb(numbered_site(1)).crawl()
    before = web.texts()
    web.pages = {"*": Reply("")}
    for _ in range(11):
        web.again()
    assert web.texts() == before

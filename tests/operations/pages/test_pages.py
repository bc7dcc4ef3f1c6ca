import pytest

from sontra.cluster.copies import find_record
from sontra.operations.importing import add_documents
from sontra.operations.pages.explaining import explain
from sontra.operations.pages.forgetting import forget
from sontra.operations.pages.problems import list_problems
from tests.support.crawling import MadeUpWeb, numbered_site
from tests.support.site import Reply, links, moved, page, text

DOCS = "https://site.test/docs/"


@pytest.fixture(scope="module")
def web():
    pages = {
        "/robots.txt": text("User-agent: *\nDisallow: /docs/private"),
        "/docs/": page("docs " + links("a", "gone", "private", "old/x", "moved", "app", "down")),
        "/docs/a": page("a " + links("deep")),
        "/docs/moved": moved("a"),
        "/docs/app": page('<div id="app"></div><script src="app.js"></script>'),
        "/docs/down": Reply(status=500),
    }
    web = MadeUpWeb(pages)
    add_documents(web.node(), [{"url": "https://shelf.test/1", "text": "imported"}])
    return web.crawl(DOCS, exclude=["/old/"], max_depth=1)


@pytest.mark.parametrize(
    ("address", "state", "words"),
    [
        (f"{DOCS}a#part", "complete", "It is indexed."),
        (f"{DOCS}gone", "error", "answers 404"),
        (f"{DOCS}down", "error", "answers 500"),
        (f"{DOCS}private", "complete", "robots.txt forbids it"),
        (f"{DOCS}moved", "complete", f"redirects to {DOCS}a"),
        (f"{DOCS}app", "complete", "needs JavaScript"),
        (f"{DOCS}old/x", "excluded", "exclude pattern /old/"),
        (f"{DOCS}deep", "unknown", "max_depth (1)"),
        (f"{DOCS}a.zip", "excluded", "no text to read"),
        ("https://site.test/blog", "excluded", "outside the folder /docs/"),
        ("https://other.test/", "excluded", "outside the scope of every source"),
        ("https://shelf.test/1", "imported", "imported"),
    ],
)
def test_why(web, address, state, words):
    why = explain(web.node(), address)
    assert why.state == state
    assert words in why.reason


def test_why_tells_where_a_url_was_found_its_last_reply_and_its_next_visit(web):
    why = explain(web.node(), f"{DOCS}a")
    assert (why.found_on, why.depth, why.last_status, why.region, why.indexed) == (DOCS, 1, 200, "a", True)
    assert (why.last_visit[:10], why.next_visit[:10]) == ("2027-01-15", "2027-01-16")


def test_why_names_the_page_that_is_shown_in_place_of_a_duplicate():
    same = page("The library opens at eight in the morning and closes at nine in the evening on every working day")
    web = MadeUpWeb({"/": page(links("/hours", "/hours/print")), "*": same}, "ab").crawl()
    [shown] = [hit.url for hit in web.search("library").hits]
    [hidden] = {f"{web.ORIGIN}/hours", f"{web.ORIGIN}/hours/print"} - {shown}
    assert f"duplicate of {shown}," in explain(web.node(), hidden).reason
    assert explain(web.node(), shown).reason == "It is indexed."


def test_urls_are_listed_by_cause(web):
    assert web.status.causes == {"not_found": 1, "http_5xx": 1, "robots": 1, "redirect": 1} | dict.fromkeys(
        ("no_text", "needs_render"), 1
    )
    assert [why.url for why in list_problems(web.node())] == [f"{DOCS}down", f"{DOCS}gone"]
    assert [why.url for why in list_problems(web.node(), DOCS, "robots")] == [f"{DOCS}private"]


def test_a_forgotten_page_loses_its_copy_and_is_never_fetched_again():
    web = MadeUpWeb(numbered_site(2)).crawl()
    assert forget(web.node(), f"{web.ORIGIN}/p0").indexed
    assert not forget(web.node(), f"{web.ORIGIN}/later").indexed
    web.pages["/"] = page(links("/p0", "/p1", "/later"))
    web.log.clear()
    web.again()
    assert sorted(web.paths) == sorted(web.texts()) == ["/", "/p1"]
    assert find_record(web.node(), f"{web.ORIGIN}/p0").original is None
    assert explain(web.node(), f"{web.ORIGIN}/p0").state == "forgotten"


def test_a_page_that_is_forgotten_while_it_is_fetched_stays_out():
    def forgetting(fetch):
        forget(web.node(), fetch.url)
        return page("too late")

    web = MadeUpWeb(numbered_site(2) | {"/p0": forgetting})
    assert sorted(web.crawl().texts()) == ["/", "/p1"]
    assert (web.status.urls.complete, web.status.urls.running) == (2, 0)

"""An operator's ordinary slips publish nothing: that always takes a word which says so."""

from email.utils import formatdate

import pytest
from msgspec.structs import replace

from sontra.errors import BadInput, Forbidden
from sontra.extract.imports.findings import Findings
from sontra.maintenance.settings import update_settings
from sontra.operations.backup.copying import export, load
from sontra.operations.importing import add_documents, delete_documents
from sontra.operations.pages.explaining import explain
from sontra.operations.pages.forgetting import forget, lift
from sontra.operations.pushing import push_documents
from sontra.operations.sources.managing import remove_source
from sontra.rights import PUBLIC, Rights
from sontra.search.request import SearchRequest
from sontra.serving.wiring import build_router
from sontra.settings import Column, Pin, Profile
from tests.support.crawling import MadeUpWeb
from tests.support.site import Reply, links, page

SITE = MadeUpWeb.ORIGIN
STAFF, BOARD = Rights.of(["staff"]), Rights.of(["board"])
OPEN, CLOSED = {"/", "/fees", "/docs/map"}, {"/staff/", "/staff/pay"}


def site(*more):
    paths = sorted({*OPEN, *CLOSED, *more})
    pages = {path: page(f"<p>The campus w{'x' * at}.</p>{links(*paths)}", path) for at, path in enumerate(paths)}
    return MadeUpWeb(pages)


def seen(web, rights=PUBLIC):
    web.run()
    hits = build_router(web.node()).search(SearchRequest("campus", limit=100), rights=rights).hits
    return {hit.id.removeprefix(SITE) for hit in hits}


def paper(name, **more):
    return {"id": name, "title": name, "text": f"campus {name}"} | more


def backup(web):
    header, batches = export(web.node())
    return header, list(batches)


@pytest.fixture
def web():
    return site().crawl().crawl(f"{SITE}/staff/", groups=["staff"])


def test_a_new_document_takes_the_groups_of_those_that_it_comes_with():
    web = MadeUpWeb({})
    add_documents(web.node(), [paper("a", groups="board"), paper("gone", groups="board"), paper("open")])
    delete_documents(web.node(), ["gone"])
    web.run()
    add_documents(web.node(), [paper("a"), paper("b"), paper("gone"), paper("c", groups=[])])
    with pytest.raises(BadInput, match="d is new"):
        add_documents(web.node(), [paper("a"), paper("open"), paper("d")])
    add_documents(web.node(), [paper("a"), paper("open")])
    assert (seen(web), seen(web, BOARD)) == ({"open", "c"}, {"open", "c", "a", "b", "gone"})


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(("url", "again"), [("https://b.test/m1", "http://b.test/M%31#top"), ("/m1", "/m1")])
def test_a_copy_at_a_restricted_documents_address_has_its_groups(indexed, url, again):
    web = MadeUpWeb({})
    add_documents(web.node(), [paper("a", url=url, groups="board")])
    if indexed:
        web.run()
    with pytest.raises(Forbidden, match="more people"):
        push_documents(web.node(), [paper("b", url=again, groups=[])], Findings())
    add_documents(web.node(), [paper("b", url=again), paper("other", url=f"{url}0")])
    add_documents(web.node(), [{"url": url, "text": "campus again"}])
    assert (seen(web), seen(web, BOARD)) == ({"other"}, {"other", "a", "b", url})


def test_a_member_that_looks_like_groups_is_never_dropped():
    web = MadeUpWeb({})
    for stray in ({"group": "board"}, {"Allowed_Groups": ["board"]}, {"meta": {"groups": ["board"]}}):
        with pytest.raises(BadInput, match="restricts nothing"):
            add_documents(web.node(), [paper("a", **stray)])
    add_documents(web.node(), [paper("b", fields={"groups": ["board"]}), paper("c", group="B", groups=[])])
    add_documents(web.node(), [paper("d", group="B")], named=[Column("group")])
    assert (seen(web), seen(web, BOARD)) == ({"c", "d"}, {"b", "c", "d"})


def test_every_spelling_of_a_restricted_folder_is_restricted():
    spellings = ["/Staff/y", "/%73taff/z", "//staff/x"]
    web = site("/STAFF/pay").crawl().crawl(f"{SITE}/staff/", groups=["staff"])
    add_documents(web.node(), [paper(f"d{path}", url=SITE + path) for path in (*spellings, "/staffing")])
    assert seen(web) == OPEN | {"d/staffing"}
    assert {f"d{path}" for path in spellings} < seen(web, STAFF)


@pytest.mark.parametrize(("start", "redirects"), [("/staff", True), ("/staff", False), ("/docs/staff", True)])
def test_a_part_that_is_named_without_its_slash_takes_no_other_page(start, redirects):
    web = site(f"{start}/", f"{start}/pay")
    web.pages[start] = Reply(status=301, headers={"Location": f"{start}/"}) if redirects else page("Staff")
    before = seen(web.crawl())
    web.crawl(SITE + start, groups=["staff"])
    assert (seen(web), seen(web, STAFF)) == (before - {f"{start}/", f"{start}/pay"}, before)


def test_a_removed_sources_addresses_stay_closed_until_they_are_published(web):
    remove_source(web.node(), f"{SITE}/staff/")
    copy = site()
    load(copy.node(), *backup(web), tell=print)
    for one in (web, copy):
        one.again()
        add_documents(one.node(), [paper("a", url=f"{SITE}/staff/new")])
        assert (seen(one), seen(one, STAFF)) == (OPEN, OPEN | {"a"})
    assert "--public" in explain(web.node(), f"{SITE}/staff/pay").reason
    assert seen(copy.crawl(f"{SITE}/staff/")) == OPEN
    web.crawl(f"{SITE}/staff/", groups=[])
    remove_source(web.node(), f"{SITE}/staff/")
    web.again()
    assert seen(web) == OPEN | CLOSED


def test_a_new_source_in_a_restricted_one_has_its_groups(web):
    assert web.add(f"{SITE}/staff/forms/").options.groups == ("staff",)
    assert web.add(f"{SITE}/staff/jobs/", groups=[]).options.groups == web.add(f"{SITE}/docs/").options.groups == ()


def test_an_older_backup_widens_nothing():
    web, told = site().crawl(f"{SITE}/staff/", groups=["staff", "board"]), []
    add_documents(web.node(), [paper("a"), paper("b", groups="staff,board"), paper("c", url="https://i.test/c")])
    web.run()
    old = backup(web)
    for location in (f"{SITE}/staff/", "https://i.test/"):
        web.add(location, groups=["staff"])
    add_documents(web.node(), [paper("a", groups="staff"), paper("b", groups="staff")])
    delete_documents(web.node(), ["c"])
    load(web.node(), *old, overwrite=True, tell=told.append)
    assert (seen(web, BOARD), seen(web, STAFF)) == (set(), CLOSED | {"a", "b", "c"})
    assert "Kept the groups of 3 documents" in str(told) and "--overwrite" not in str(told)


@pytest.mark.parametrize("indexed", [False, True])
def test_an_older_backup_revives_a_deleted_document_with_its_last_groups(indexed):
    web = MadeUpWeb({})
    add_documents(web.node(), [paper("a"), paper("twice"), paper("open")])
    web.run()
    old = backup(web)
    add_documents(web.node(), [paper("a", groups="staff"), paper("twice", groups="staff")])
    for ids in (["twice"], ["a", "twice", "open"]):
        if indexed:
            web.run()
        delete_documents(web.node(), ids)
    copy = MadeUpWeb({})
    load(copy.node(), *backup(web), tell=print)
    for one in (web, copy):
        load(one.node(), *old, overwrite=True, tell=print)
        assert (seen(one), seen(one, STAFF)) == ({"open"}, {"open", "a", "twice"})


@pytest.mark.parametrize("key", ["a", f"{SITE}/a"])
def test_an_older_backup_revives_a_forgotten_or_expired_document_with_its_last_groups(key):
    web = MadeUpWeb({})
    add_documents(web.node(), [paper(key), paper("b"), paper("open")])
    web.run()
    old = backup(web)
    tomorrow = formatdate(web.node().clock.now() + 86400, usegmt=True)
    expiring = f'<meta name="robots" content="unavailable_after: {tomorrow}"><p>campus</p>'
    add_documents(web.node(), [paper(key, groups="staff"), {"id": "b", "html": expiring, "groups": "staff"}])
    assert seen(web, STAFF) == {key.removeprefix(SITE), "b", "open"}
    forget(web.node(), key)
    web.node().clock.sleep(2 * 86400)
    assert seen(web, STAFF) == {"open"}
    lift(web.node(), key)
    web.run()
    load(web.node(), *old, overwrite=True, tell=print)
    assert (seen(web), seen(web, STAFF)) == ({"open"}, {key.removeprefix(SITE), "b", "open"})


def test_an_address_that_is_only_a_path_has_the_groups_of_its_folder(web):
    paths = [paper("a", url="/staff/old"), paper("b", url="/old"), paper("c", url="/staff/lent", groups=[])]
    add_documents(web.node(), paths)
    assert (seen(web), seen(web, STAFF)) == (OPEN | {"b", "c"}, OPEN | CLOSED | {"a", "b", "c"})


@pytest.mark.parametrize("start", ["/staff/", "/"])
def test_a_backup_brings_its_restrictions(web, start):
    standby = site().crawl(SITE + start)
    add_documents(standby.node(), [paper("a", url=f"{SITE}/staff/old")])
    load(standby.node(), *backup(web), tell=print)
    assert seen(standby) == OPEN and "a" in seen(standby, STAFF)


@pytest.mark.parametrize("pinned_first", [False, True])
def test_a_pin_in_a_restricted_source_needs_no_page_to_be_withheld(pinned_first):
    web, urls = site(), [f"{SITE}/staff/index.html", f"{SITE}/Staff/plan.docx", f"{SITE}/plan.docx"]
    profile = Profile("p", pins=tuple(Pin(("plan",), url) for url in urls))
    steps = [
        lambda: update_settings(web.node(), lambda settings: replace(settings, profiles=(profile,))),
        lambda: web.add(f"{SITE}/staff/", groups=["staff"]),
    ]
    for step in steps if pinned_first else steps[::-1]:
        step()
    for rights, expected in ((PUBLIC, urls[2:]), (BOARD, urls[2:]), (STAFF, urls)):
        hits = build_router(web.node()).search(SearchRequest("plan"), "p", rights=rights).hits
        assert [hit.url for hit in hits] == expected

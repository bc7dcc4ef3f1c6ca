import pytest

from sontra.bootstrap import open_folder
from sontra.errors import NotFound
from sontra.operations.backup.copying import export, load
from sontra.operations.pages.cached import cached_copy, original_view, reading_view, route_with_copy
from sontra.operations.pages.explaining import explain
from sontra.operations.pages.forgetting import forget
from sontra.operations.reindex import reindex
from sontra.operations.sources.crawling import crawl_until_done
from sontra.operations.sources.managing import add_or_refresh, add_source
from sontra.rights import PUBLIC
from sontra.settings import Settings
from tests.support.applications import docsify_site, react_site
from tests.support.crawling import indexed_texts
from tests.support.site import Site, text

pytestmark = pytest.mark.browser

CHAPTERS = {
    "fees": "# Fees\n\nThey are paid yearly. See [the rooms](housing.md#rooms).\n\n## Hoàn phí\n\nRefunds take a week.",
    "housing": "# Housing\n\nHalls are near the river.\n\n## Rooms\n\nEach has a balcony.",
}


def ids(engine, query, site):
    return [hit.id.removeprefix(site.origin) for hit in engine.search(query).hits]


def test_a_docsify_site_is_crawled_whole_kept_and_followed_as_it_changes(tmp_path):
    with Site(docsify_site(CHAPTERS)) as site, open_folder(tmp_path / "first", create=True) as engine:
        node, fees = engine.node, site.url("/#/fees")
        add_source(node, site.url(), {"delay": 0}, typed=True)
        assert crawl_until_done(node).status.causes["needs_render"] == 1
        add_source(node, site.url(), {"render": True})
        assert crawl_until_done(node).status.causes == {}
        assert sorted(indexed_texts(node)) == [site.url(), fees, site.url("/#/housing")]
        assert site.paths.count("/docsify.js") == 1
        [hit] = engine.search("refunds").hits
        assert (hit.url, hit.section_url) == (fees, f"{fees}?id=ho%C3%A0n-ph%C3%AD")
        assert explain(node, fees).url == fees

        copy = cached_copy(node, fees)
        shown = original_view(copy, str)[0].decode()
        assert "paid yearly" in reading_view(copy) and "paid yearly" in shown and "<script" not in shown
        assert f'href="{site.url("/#/housing?id=rooms")}"' in reading_view(copy)
        assert route_with_copy(node, site.url(), "/housing?id=rooms", Settings(), PUBLIC) == site.url("/#/housing")
        asked, texts = len(site.log), indexed_texts(node)
        assert reindex(node) == {"extracted again": 3}
        with open_folder(tmp_path / "second", create=True) as restored:
            load(restored.node, *export(node), tell=lambda _: None)
            assert indexed_texts(restored.node) == indexed_texts(node) == texts
            assert "paid yearly" in reading_view(cached_copy(restored.node, fees))
        assert len(site.log) == asked

        site.pages["/housing.md"] = text("# Housing\n\nHalls are near the river.\n\n## Rooms\n\nEach has a kitchen.")
        add_or_refresh(node, site.url("/#/housing"), {})
        assert crawl_until_done(node).fetched == 1
        assert (ids(engine, "kitchen", site), ids(engine, "balcony", site)) == (["/#/housing"], [])

        forget(node, fees)
        assert sorted(indexed_texts(node)) == [site.url(), site.url("/#/housing")]
        del site.pages["/housing.md"]
        add_or_refresh(node, site.url("/#/housing"), {})
        assert crawl_until_done(node).status.causes == {"not_found": 1}
        assert list(indexed_texts(node)) == [site.url()]
        with pytest.raises(NotFound):
            cached_copy(node, fees)
        add_source(node, site.url(), {"render": False})
        assert crawl_until_done(node).status.causes["needs_render"] == 1
        assert indexed_texts(node) == {site.url(): ""}


@pytest.mark.parametrize(("router", "root"), [("BrowserRouter", ""), ("HashRouter", "/#")])
def test_a_react_application_is_crawled_whole_and_a_change_of_its_data_alone_is_picked_up(crawler, router, root):
    notices = {"1": ("Học phí", "Nộp trước tháng chín.")}
    with Site(react_site(notices, router)) as site:
        assert crawler.crawl(site.url(), render=True).status.causes == {}
        assert crawler.texts(site.origin) == {
            "/": "Bảng tin\nTin 1",
            f"{root}/about": "Trường thành lập năm 1957.",
            f"{root}/notices/1": "Học phí\nNộp trước tháng chín.",
        }
        notices |= {"1": ("Học phí", "Nộp trước tháng mười."), "2": ("Lịch thi", "Thi vào thứ bảy.")}
        assert crawler.again().published == 3
        texts = crawler.texts(site.origin)
        assert "tháng mười" in texts[f"{root}/notices/1"] and "thứ bảy" in texts[f"{root}/notices/2"]

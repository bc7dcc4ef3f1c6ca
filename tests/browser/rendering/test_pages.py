from contextlib import closing
from itertools import pairwise

import pytest

from sontra.operations.pages.explaining import explain
from sontra.operations.pages.forgetting import forget, lift
from sontra.operations.sources.managing import add_source
from tests.support.applications import SCRIPT, data, shell
from tests.support.crawling import Crawler
from tests.support.site import Raw, Reply, Site, links, moved, page, text

pytestmark = pytest.mark.browser

_COMPONENT = """
customElements.define("x-card", class extends HTMLElement {
  connectedCallback() { this.attachShadow({mode: "closed"}).innerHTML = "<p>Inside <slot></slot></p>"; }
});
show("<x-card>a component</x-card>");
"""
_LAZY = """
show('<p style="height: 3000px">Above</p><p id="below"></p>');
new IntersectionObserver(([seen]) => seen.isIntersecting && (below.innerText = "Below")).observe(below);
"""
_POST = 'show(await (await fetch("/graphql", {method: "POST", body: "{fees}"})).text())'
_RESTLESS = 'show("<p>Clock</p>"); setInterval(() => fetch(`/poll?t=${Date.now()}`), 200)'
_WORKER = 'new Worker("/worker.js").onmessage = (event) => show(event.data)'
READ = {
    "/late": ('show("Đang tải..."); setTimeout(() => show("Muộn"), 2200)', "Muộn"),
    "/component": (_COMPONENT, "Inside a component"),
    "/lazy": (_LAZY, "Above\nBelow"),
    "/post": (_POST, "POST {fees}"),
    "/restless": (_RESTLESS, "Clock"),
    "/worker": (_WORKER, "From a worker"),
    "/dialog": ('alert("Hello"); confirm("Sure?"); show("Answered")', "Answered"),
    "/moved-data": ('show(await (await fetch("/old.json")).json())', "Moved data"),
}


@pytest.fixture(scope="module")
def crawled():
    pages = {path: shell(script) for path, (script, _) in READ.items()}
    pages["/forwards"] = shell('if (window) location.replace("/" + "plain")')
    pages["/hidden"] = shell("""show('Secret<meta name="robots" content="noindex">')""")
    pages["/plain"] = page("Plain words<script src=/never.js></script>")
    others = {
        "/": page(links(*pages)),
        "/graphql": lambda asked: text(f"{asked.method} {asked.body.decode()}"),
        "/worker.js": Reply('postMessage("From a worker")', type=SCRIPT),
        "/old.json": moved("/new.json"),
        "/new.json": data("Moved data"),
    }
    with Site(pages | others) as site, closing(Crawler()) as crawler:
        crawler.crawl(site.url(), render=True)
        yield crawler, site


@pytest.mark.parametrize("path", READ)
def test_content_is_read_however_it_arrives(crawled, path):
    crawler, site = crawled
    assert crawler.texts(site.origin).get(path) == READ[path][1]


def test_scripts_can_forward_and_forbid_indexing_and_a_plain_page_is_not_rendered(crawled):
    crawler, site = crawled
    assert crawler.source.causes == {"redirect": 1, "noindex": 1}
    assert crawler.row(site.url("/forwards")).moved_to == site.url("/plain")
    assert "/never.js" not in site.paths


def test_a_page_that_hangs_or_loops_costs_one_error(crawler):
    bad = {
        "/loops": ("while (true);", "did not stop within 4 s"),
        "/hangs": ('show(await fetch("/never"))', "within 4 s"),
        "/reloads": ("location.reload()", "without end"),
    }
    pages = {path: shell(script) for path, (script, _) in bad.items()} | {"/good": shell('show("Fine")')}
    with Site({"/": page(links(*pages)), **pages, "/never": Raw(lambda _, stopping: stopping.wait())}) as site:
        assert crawler.crawl(site.url(), render=True, timeout=4).status.causes == {"render_failed": 3}
        assert crawler.texts(site.origin)["/good"] == "Fine"
        for path, (_, reason) in bad.items():
            assert reason in explain(crawler.node, site.url(path)).reason


def test_a_page_that_eats_memory_costs_one_error(crawler):
    eats = shell("const all = []; while (all.length < 30) all.push(new Uint8Array(1e8).fill(1)); show('Full')")
    with Site({"/": page(links("/eats", "/good")), "/eats": eats, "/good": shell('show("Fine")')}) as site:
        assert crawler.crawl(site.url(), render=True, timeout=120).status.causes == {"render_failed": 1}
        assert "more memory" in explain(crawler.node, site.url("/eats")).reason
        assert crawler.texts(site.origin)["/good"] == "Fine"


def test_a_pages_requests_keep_the_sources_rules(crawler):
    with Site({"/library.js": Reply("window.word = 'Library'", type=SCRIPT)}) as other, Site() as site:
        script = """
            const tried = ["/private/a.json", "/drafts/b.json", "/to-private", "/photo.png"].map((one) => fetch(one));
            await Promise.allSettled([...tried, fetch("/item", {method: "DELETE"})]);
            show(word + " " + await (await fetch("/whoami", {headers: {"X-Page": "1"}})).text());"""
        body = f'<div id="app"></div><img src="/logo.png"><script src="{other.url("/library.js")}"></script>'
        site.pages = {
            "/robots.txt": text("User-agent: *\nDisallow: /private/"),
            "/": Reply(shell(script, body), headers={"Set-Cookie": "visit=7"}),
            "/to-private": moved("/private/c.json"),
            "/whoami": lambda asked: text(" ".join(asked.headers[name] for name in ("X-Key", "X-Page", "Cookie"))),
        }
        options = {"headers": {"X-Key": "secret"}, "groups": ["staff"], "exclude": ["/drafts/"], "media": False}
        crawler.crawl(site.url(), render=True, **options)
        assert crawler.source.causes["render_blocked"] == 1 and other.log == []
        assert f"--render-host 127.0.0.1:{other.port}" in explain(crawler.node, site.url()).reason

        site.log.clear()
        crawler.crawl(site.url(), render_hosts=[other.origin], delay=0.2)
        assert crawler.texts(site.origin) == {"/": "Library secret 1 visit=7"}
        assert site.page_paths == ["/", "/to-private", "/whoami"]
        assert other.paths == ["/robots.txt", "/library.js"]
        assert not any(asked.headers["X-Key"] or asked.headers["Cookie"] for asked in other.log)
        assert all(asked.headers["User-Agent"].startswith("Sontra") for asked in (*site.log, *other.log))
        assert all(later.time - earlier.time >= 0.2 for earlier, later in pairwise(site.log))


def test_an_outage_of_its_data_leaves_a_page_as_it_was(crawler):
    script = 'const reply = await fetch("/fees"); show(reply.ok ? await reply.json() : "Đã có lỗi")'
    with Site({"/": shell(script), "/fees": Reply(status=500)}) as site:
        crawler.crawl(site.url(), render=True)
        assert crawler.texts() == {}
        site.pages["/fees"] = data("Fees are paid yearly.")
        crawler.again()
        site.pages["/fees"] = Reply(status=500)
        assert crawler.again().status.causes == {"render_failed": 1}
        assert crawler.texts(site.origin) == {"/": "Fees are paid yearly."}
        assert "/fees: the server answers 500" in explain(crawler.node, site.url()).reason


def test_a_folders_page_reads_its_own_files_and_no_others(crawler, tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    names = ["data.json", ".hidden.json", "../outside.json", "..%2Foutside.json", (tmp_path / "outside.json").as_uri()]
    script = f"""
        const read = async (name) => (await fetch(name)).json();
        show((await Promise.allSettled({names}.map(read))).map((one) => one.value ?? "").join(""));"""
    (folder / "index.html").write_text(shell(script))
    for path in (folder / "data.json", folder / ".hidden.json", tmp_path / "outside.json"):
        path.write_text(f'"{path.stem}"')
    crawler.crawl(folder, render=True)
    assert crawler.texts(folder.as_uri())["/index.html"] == "data"


def test_a_page_that_lacks_its_content_is_counted_with_the_reason(crawler):
    falls_back = 'show(await fetch("/private/a").then((reply) => reply.text(), () => "Không có dữ liệu"))'
    pages = {
        "/throws": shell('show("Đang tải..."); nope()'),
        "/lost": page('<div id="root"></div><script src="/lost.js"></script>'),
        "/falls-back": shell(falls_back),
    }
    with Site({"/": page(links(*pages)), "/robots.txt": text("User-agent: *\nDisallow: /private/"), **pages}) as site:
        assert crawler.crawl(site.url(), render=True).status.causes == {"render_empty": 2, "render_blocked": 1}
        for path, reason in zip(pages, ("nope is not defined", "answers 404", "robots.txt forbids"), strict=True):
            assert reason in explain(crawler.node, site.url(path)).reason


def test_a_page_loses_what_it_loaded_from_a_place_that_becomes_restricted(crawler):
    script = 'show(await fetch("/s/pay").then((reply) => reply.text(), () => "Nothing"))'
    with Site({"/public/": shell(script), "/s/": page("Staff"), "/s/pay": text("Salaries")}) as site:
        crawler.crawl(site.url("/public/"), render=True)
        assert crawler.texts(site.origin) == {"/public/": "Salaries"}
        add_source(crawler.node, site.url("/s/"), {"groups": ["staff"], "delay": 0}, typed=True)
        assert not crawler.row(site.url("/public/")).stored
        crawler.crawl(site.url("/public/"))
        assert crawler.texts(site.origin)["/public/"] == "Nothing" and site.paths.count("/s/pay") == 1


def test_forgetting_an_application_takes_all_its_routes(crawler):
    script = """show({"#/a": "Apples", "#/b": "Bicycles"}[location.hash] ?? '<a href="#/a">First</a>')"""
    front = shell("""show('Front <a href="/app">App</a>')""")
    with Site({"/": front, "/app": shell(script)}) as site:
        crawler.crawl(site.url(), render=True)
        assert sorted(crawler.texts(site.origin)) == ["/", "/app", "/app#/a"]
        assert forget(crawler.node, site.url("/app")).also == [site.url("/app#/a")]
        site.pages["/"] = shell("""show('Front <a href="/app#/b">New</a>')""")
        site.log.clear()
        crawler.again()
        assert list(crawler.texts(site.origin)) == ["/"] and "/app" not in site.paths
        lift(crawler.node, site.url("/app"))
        crawler.again()
        assert sorted(crawler.texts(site.origin)) == ["/", "/app", "/app#/a", "/app#/b"]

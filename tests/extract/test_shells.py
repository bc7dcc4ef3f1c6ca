import pytest

from sontra.extract.addresses import with_route
from sontra.extract.content import extract, extract_fetched
from sontra.extract.results import Fetched
from tests.support.site import page

URL = "https://site.test/app/"
SCRIPT = '<script src="main.js"></script>'
PROSE = "<p>" + "The library opens at eight and closes at ten. " * 15 + "</p>"
FILLS = "<script>fetch(`n.json`).then(async (r) => { document.querySelector('#news').innerHTML = r.url })</script>"


def needs(body):
    return extract(page(body).encode(), URL, {"content-type": "text/html"}).needs


@pytest.mark.parametrize(
    "body",
    [
        '<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>',
        '<div id="x">Đang tải...</div>',
        '<img src="spinner.gif"><p>Đang tải dữ liệu, vui lòng chờ trong giây lát</p>',
        "<h1>Cổng thông tin</h1><p>Chào mừng quý vị.</p><div>Loading…</div>",
        "<app-root>Loading Campus...</app-root>",
        "<p>Please enable JavaScript to use this site.</p>",
        '<nav><a href="/a">A</a></nav><p>© 2020 The Library</p><div id="__next"></div>',
        '<header id="top"><h1>Notices</h1></header><ul id="list"></ul>',
        '<div ng-app="a"><p>{{ notice.title }}</p></div>',
        f'<h1>News</h1><p>The latest from us.</p><div id="news"></div>{FILLS}',
        f"{PROSE}<main></main>",
        f'<div class="side">{PROSE}</div><div class="content">Đang tải dữ liệu...</div>',
        '<h1>Timetable</h1><table><thead><tr><th>Course<th>Room</thead><tbody id="rows"></tbody></table>',
        f'{PROSE}<table id="rows"><tr><th>Course<th>Room<tr><td colspan="2">Loading...</table>',
    ],
)
def test_a_shell_needs_rendering(body):
    assert needs(body + SCRIPT) == "render"


@pytest.mark.parametrize(
    "body",
    [
        '<div id="root"></div>',
        '<div id="root"></div><script type="application/ld+json">{}</script>',
        f'<div id="root"><p>Rendered on the server.</p></div>{SCRIPT}',
        f'{PROSE}<div id="app"></div><p>Loading...</p>{SCRIPT}',
        f'<div class="content">{PROSE}</div><div id="weather"><div class="content">Loading...</div></div>{SCRIPT}',
        f'<table id="rows"><tr><th>Course<tr><td>Law</table>{SCRIPT}',
        f'<table id="rows"><tr><th>Course<tr><th>Law</table>{SCRIPT}',
        f"<p>No course is open.</p><table><tr><th>Course</table>{SCRIPT}",
        f"<h1>Loading</h1><p>Loading a table takes a lock.</p>{SCRIPT}",
        f'<p>A short notice.</p><div id="comments"></div>{SCRIPT}',
        f'<div id="text"><h1>Appendix</h1></div><div id="banner-place"></div>{SCRIPT}',
        f'<img src="poster.jpg">{SCRIPT}',
        f'<iframe src="notice.pdf"></iframe>{SCRIPT}',
        f'<div id="app"><p>Write <code>{{{{ name }}}}</code> in a template.</p></div>{SCRIPT}',
        f'<h1>Search</h1><p>Type some words.</p><form><input></form><div id="news"></div>{FILLS}',
    ],
)
def test_other_pages_do_not(body):
    assert needs(body) == ""


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("#/học phí?year=2", "#/h%E1%BB%8Dc%20ph%C3%AD?year=2"),
        ("#!/guide#setup", "#!/guide"),
        ("#!guide", "#!guide"),
        *((address, "") for address in ("#/", "#!/", "#!", "#setup", "")),
    ],
)
def test_a_route_stays_in_an_address_and_an_anchor_does_not(address, expected):
    assert with_route(address, URL) == URL + expected


def rendered(body, url):
    return extract_fetched(Fetched(b"<div id=app></div>", url, rendered=page(body).encode()))


def test_only_a_rendered_page_has_routes():
    body = '<a href="#/item?id=7">Seven</a> <a href="#top">Top</a> <a href="#/">Home</a>'
    assert [link.url for link in rendered(body, f"{URL}#/list").links] == [f"{URL}#/item?id=7", URL]
    assert extract(page(body).encode(), URL).links == ()


def test_a_route_that_names_a_section_is_no_other_page():
    body = '<h2 id="a"><a href="#/one?id=a">A</a></h2><h2 id="b">B</h2><p><a href="#/two?id=c">Two</a>'
    found = rendered(body, f"{URL}#/one")
    assert [link.url for link in found.links] == [f"{URL}#/two"]
    assert [heading.anchor for heading in found.documents[0].headings] == ["/one?id=a", ""]


@pytest.mark.parametrize(
    ("link", "anchors"),
    [("#/law", ["", ""]), ("/app/#!/law", ["", ""]), ("/other/#/law", ["", "fees"]), ("/app/law", ["", "fees"])],
)
def test_no_anchor_is_given_that_a_router_would_take_for_a_route(link, anchors):
    found = rendered(f'<div id="app"><h1>Courses</h1><a href="{link}">Law</a><h2 id="fees">Fees</h2></div>', URL)
    assert [heading.anchor for heading in found.documents[0].headings] == anchors

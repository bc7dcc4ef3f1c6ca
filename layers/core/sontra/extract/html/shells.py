"""Whether a page is a shell, into which scripts put the content. Only a page with little text is looked at."""

import re

from selectolax.lexbor import LexborNode

from sontra.extract.html.head import Head
from sontra.extract.results import Fetched
from sontra.records import Document

_BRIEF = 500
"""Characters that a shell may have around the place for its content: a name, a welcome, an address."""
_FRAMED = 3000
"""The same, where that place is marked as the page's main part."""
_LABEL = 60
_PLACEHOLDER = re.compile(
    r"""^\W*(?: (?:[\w-]+\ ){0,2}?loading(?:\ (?:the\ )?(?:app|application|content|data|page))?
              | loading\ [\w ]{1,30}(?=\.\.\.|…) | initiali[sz]ing | (?:one|just\ a)\ moment
              | [đd]ang\ (?:t[ảa]i|nạp|kh[ởo]i\ (?:tạo|động))(?:\ (?:trang|dữ\ liệu|nội\ dung|ứng\ dụng))?
              | đang\ tải\ [\w ]{1,30}(?=\.\.\.|…) | (?=please|vui|xin) )
        \W*(?: please\ wait | (?:xin\ )?(?:vui\ lòng|xin)\ (?:chờ|đợi)[\w ]{0,20} )?\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enable|activate|turn on|requires?|needs?|without|bật|cần|kích hoạt) javascript"
    r"|javascript (?:is|must be) (?:required|disabled|enabled)",
    re.IGNORECASE,
)
MOUNT_IDS = ("root", "app", "__next", "__nuxt", "___gatsby", "q-app", "svelte", "react-root", "swagger-ui")
_MOUNTS = ",".join(
    [
        *(f"#{name}" for name in (*MOUNT_IDS, "application", "view", "main", "content", "main-content")),
        *("main", "[role=main]"),
        *("app-root", "router-view", "router-outlet", "ui-view", "ng-view", "redoc", "[ng-view]", "[ui-view]"),
    ]
)
_CONTENT_NAMES = ("content", "main-content", "page-content", "main", "noi-dung", "noidung")
_CONTENTS = ",".join(["article", *(f"{mark}{name}" for name in _CONTENT_NAMES for mark in "#.")])
_TEMPLATES = "[ng-app],[data-ng-app],[ng-repeat],[v-for],[v-if],[v-cloak],[x-data],#app"
_BINDING = re.compile(r"\{\{[^{}\n]{1,80}\}\}")
_PLACES = "div[id],section[id],article,main,ul[id],ol[id],tbody[id],table[id],p[id]"
_SHOWN = "img,video,audio,iframe,embed,object,canvas,form"
_WRITES = re.compile(r"\.(?:inner(?:HTML|Text)|textContent)\s*\+?=|\.(?:append\w*|insertAdjacent\w+|html|load)\(")
_LOADS = re.compile(r"\bfetch\(|XMLHttpRequest|\baxios\b|\$\.(?:ajax|get|getJSON|post)\(|\)\.load\(\s*['\"]")
_TOP = re.compile("head|title|banner|top", re.IGNORECASE)
_SEARCH = re.compile("search|tìm kiếm", re.IGNORECASE)
_SCRIPT = re.compile(rb"<script\b(?![^>]*(?:json|template))", re.IGNORECASE)


def is_shell(page: Document, body: LexborNode, head: Head, fetched: Fetched) -> bool:
    """`body` is without its navigation and its hidden parts, as the page's text is."""
    if len(page.text) > _FRAMED or not (head.scripts or fetched.rendered or _SCRIPT.search(fetched.body)):
        return False
    if len(page.text) > _BRIEF:
        main = body.css_first("main,[role=main]")
        return bool(main and _is_vacant(main)) or _awaits_content(page, body) or _awaits_rows(body)
    lines = page.text.splitlines()
    # A search page has nothing to show until it is asked.
    if lines and _SEARCH.fullmatch(lines[0]) and body.css_first("form"):
        return False
    titles = {heading.text for heading in page.headings} | {page.title}
    said = [line for line in lines if line not in titles and not _is_placeholder(line)]
    if any(_is_placeholder(line) for line in lines if line not in titles or not said):
        return True
    if any(map(_is_vacant, body.css(_MOUNTS))) or _awaits_rows(body):
        return True
    if _BINDING.search(page.text) and _is_template(body):
        return True
    return _is_filled_by(head.scripts, body, is_bare=not said) or (not lines and not body.css_first(_SHOWN))


def _is_placeholder(line: str) -> bool:
    if len(line) <= _LABEL and _PLACEHOLDER.match(line):
        return True
    return len(line) <= 3 * _LABEL and bool(_ASKS_FOR_SCRIPTS.search(line))


def _is_vacant(node: LexborNode) -> bool:
    text = " ".join(node.text().split())
    return _is_placeholder(text) if text else not node.css_first(_SHOWN)


def _awaits_content(page: Document, body: LexborNode) -> bool:
    """Whether every place that is named for the content says only that it is loading, and not just a widget's."""
    if not any(map(_is_placeholder, page.text.splitlines())):
        return False
    places = [node for node in body.css(_CONTENTS) if not any(one.mem_id != node.mem_id for one in node.css(_CONTENTS))]
    return bool(places) and all(_is_placeholder(" ".join(node.text().split())) for node in places)


def _awaits_rows(body: LexborNode) -> bool:
    """Whether a table has names for its columns, no rows, and an id by which a script can find it."""
    named = (table for table in body.css("table:has(th)") if table.id or table.css_first("tbody[id]"))
    return any(len(table.css("tr:has(th)")) == 1 and all(map(_is_vacant, table.css("td"))) for table in named)


def _is_template(body: LexborNode) -> bool:
    """A manual shows bindings too, but as code."""
    return not body.css_first("pre,code") and bool((body.parent or body).css_first(_TEMPLATES))


def _is_filled_by(scripts: list[str], body: LexborNode, is_bare: bool) -> bool:
    """Whether an empty place waits for a script. Beside real text, that must be one that loads data and names it."""
    if is_bare:
        return any(map(_is_vacant, _around_heading(body).css(_PLACES))) and not body.css_first(_SHOWN)
    places = [node for node in body.css(_PLACES) if _is_vacant(node)]
    writers = [script for script in scripts if _LOADS.search(script) and _WRITES.search(script)]
    names = [re.compile(rf"""['"#]{re.escape(node.id)}['" ]""") for node in places if node.id] if writers else []
    return any(name.search(script) for name in names for script in writers)


def _around_heading(body: LexborNode) -> LexborNode:
    """The content's own element. Empty places outside it wait for banners and widgets."""
    node = heading.parent if (heading := body.css_first("h1,h2")) else None
    while node and not (node.id or node.tag in ("main", "article", "body")):
        node = node.parent
    return node if node and not _TOP.search(node.id or "") else body

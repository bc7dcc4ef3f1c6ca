"""A page's content as plain, safe HTML. Only a short list of tags and attributes passes."""

import re
from collections.abc import Callable
from urllib.parse import unquote

import nh3
from selectolax.lexbor import LexborNode

from sontra.extract.addresses import is_route, normalise

_KEPT = (
    "p ul ol li dl dt dd pre code blockquote table caption thead tbody tfoot tr th td figure figcaption em strong b i"
    " u s sub sup kbd samp var mark small del ins div span a br hr h1 h2 h3 h4 h5 h6"
)
_BLOCKS = "section article main aside header footer details summary form address center fieldset legend"
# The page that shows the copy has the only h1, and its own header, main and forms.
_RENAMED = {**dict.fromkeys(_BLOCKS.split(), "div"), "h1": "h2"}
_RENAMED_TAG = re.compile(f"<(/?)({'|'.join(_RENAMED)})(?=>| id=)")


Onward = Callable[[str], str]
"""From the address of a link to another page, with its fragment, to the one that the copy gives it."""
PLACE = "place"


def safe_html(root: LexborNode, base: str, url: str, onward: Onward = str, place: str = "") -> str:
    """It changes the tree: empty links go, and images give way to their alternative text.

    Links to places in the page at `url` lead to those places in the copy. The fragment `place` gets the id `PLACE`.
    """
    targets = _link_within(root, base, url, place)
    for image in root.css("img[alt]:not([alt=''])"):
        note = root.parser.create_node("small")
        note.insert_child(f"[{image.attributes['alt']}]")
        image.replace_with(note)

    def checked(tag: str, name: str, value: str) -> str | None:
        if name == "id":
            return targets.get(value)
        if name == "href":
            return value if value.startswith("#") else ((live := web_address(value, base)) and onward(live)) or None
        return value if name == "rel" or value.isdecimal() else None

    markup = nh3.clean(
        root.html or "",
        tags={*_KEPT.split(), *_RENAMED},
        attributes={
            "a": {"href"},
            "ol": {"start"},
            "td": {"colspan", "rowspan"},
            "th": {"colspan", "rowspan"},
            "*": {"id"},
        },
        attribute_filter=checked,
        link_rel="nofollow noreferrer",
    )
    return _RENAMED_TAG.sub(lambda tag: f"<{tag[1]}{_RENAMED[tag[2]]}", markup)


def _link_within(root: LexborNode, base: str, url: str, place: str) -> dict[str, str]:
    """Gives a new id for each one that is linked to, so that none of a page's own can stand for the viewer's."""
    for anchor in root.css("a[name]:not([id])"):
        anchor.attrs["id"] = anchor.attributes.get("name") or ""
    present = {node.id for node in root.css("[id]")}
    targets = {place if place in present else unquote(place): PLACE} if place else {}
    for link in (link for link in root.css("a") if "href" in link.attributes):
        page, mark, fragment = (link.attributes["href"] or "").strip().partition("#")
        is_place = mark and (fragment in present or not is_route(fragment))
        if link.first_child and mark and not (page or is_place):
            link.attrs["href"] = f"{base.partition('#')[0]}#{fragment}"
        if link.first_child and not (is_place and (not page or normalise(page, base) == url)):
            continue
        target = fragment if fragment in present else unquote(fragment)
        if link.first_child and target in present:
            link.attrs["href"] = "#" + targets.setdefault(target, f"place-{len(targets)}")
        else:
            del link.attrs["href"]
    for link in root.css("a"):
        if not link.first_child and link.id not in targets:
            link.decompose()
    return targets


def web_address(href: str | None, base: str) -> str:
    """Where a link leads, with its fragment, if that is on the web."""
    url = normalise(href, base) if href else None
    return url + "".join((href or "").partition("#")[1:]) if url and not url.startswith("file:") else ""

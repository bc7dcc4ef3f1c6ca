"""Which requests a page may make while it is rendered, and which of its headers go with them."""

from sontra.crawl.policy.scope import Scope
from sontra.crawl.render.messages import PageRequest
from sontra.extract.addresses import extension_of
from sontra.extract.sniffing import IMAGES, VIDEOS
from sontra.ledger.urls import host_of

CODE, DATA = ("script", "stylesheet"), ("fetch", "xhr")
_PICTURES = ("image", "font")
_PICTURE_FILES = IMAGES - {"svg"} | {"woff", "woff2", "ttf", "otf", "eot"}
_OF_THE_CONNECTION = (
    *("host", "connection", "keep-alive", "content-length", "transfer-encoding", "upgrade", "te", "trailer"),
    *("user-agent", "accept-encoding", "accept-language", "if-none-match", "if-modified-since"),
)
_OF_THE_TRANSFER = ("content-encoding", "content-length", "transfer-encoding", "connection")
# These would have the browser make requests that it shows nobody.
_INSTRUCTIONS = ("link", "alt-svc", "report-to", "reporting-endpoints", "nel", "location", "speculation-rules")


def is_wanted(request: PageRequest, with_images: bool) -> bool:
    """Whether it can bear on the page's text. Interfaces such as GraphQL are read by POST, but nothing is by PUT."""
    extension = extension_of(request.url)
    if not request.url.startswith(("http://", "https://")) or extension in VIDEOS - {"ts"}:
        return False
    if request.kind in _PICTURES or extension in _PICTURE_FILES:
        return with_images and request.method == "GET" and request.kind in (*_PICTURES, *DATA)
    if request.kind in DATA:
        return request.method in ("GET", "HEAD", "POST")
    return request.kind in CODE and request.method == "GET"


def objection(scope: Scope, url: str) -> str:
    """Why the source does not let a page load an address. Scripts and data serve a whole site, not just its folder."""
    source = scope.source
    if source.folder and url.startswith(source.start):
        if url == source.first or any(step.startswith((".", "~$", "sontra.toml")) for step in _steps(scope, url)):
            return "it is hidden"
    elif (source.folder or not scope.is_site_of(url)) and not _is_allowed(host_of(url), source.options.render_hosts):
        return f"its host is not allowed (--render-host {host_of(url)})"
    return scope.exclusion(url) or ("it belongs to a source with other groups" if scope.rival_for(url, "asset") else "")


def sent_headers(request: PageRequest, is_trusted: bool) -> dict[str, str]:
    """A browser would share the site's cookies with its other ports and subdomains. They may stand for a login."""
    withheld = _OF_THE_CONNECTION if is_trusted else (*_OF_THE_CONNECTION, "cookie")
    names = (name for name in request.headers if not name.startswith((":", "sec-ch-", "proxy-")))
    return {name.title(): request.headers[name] for name in names if name not in withheld}


def shown_headers(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in (*_OF_THE_TRANSFER, *_INSTRUCTIONS)}


def _steps(scope: Scope, url: str) -> tuple[str, ...]:
    path = scope.path_of(url)
    return path.relative_to(scope.source.location).parts if path else (".",)


def _is_allowed(host: str, allowed: tuple[str, ...]) -> bool:
    return any(host == one or (one.startswith("*.") and host.endswith(one[1:])) for one in allowed)

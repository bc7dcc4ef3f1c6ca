"""Which requests a page may make while it is rendered, and which of its headers go with them."""

import re
from collections import Counter
from collections.abc import Iterable

import msgspec

from sontra.crawl.policy.scope import Scope
from sontra.crawl.render.messages import PageRequest
from sontra.crawl.render.withholding import RESTRICTED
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
_HOST_ADVICE = re.compile(r"\(--render-host ([\w.:-]+)\)")
_OTHER_METHOD = ("x-http-method-override", "x-http-method", "x-method-override")
_GRAPHQL_QUERY = re.compile(r"(?:\s|#.*+)*+(?:\{|query\b|fragment\b)(?=[^\w]*+\w)(?s:.*)\}\s*")
_GRAPHQL_CHANGE = re.compile(r"(?<![A-Za-z_])mutation\b")


class _Operation(msgspec.Struct, forbid_unknown_fields=True, rename="camel"):
    query: str
    operation_name: str | None = None
    variables: object = None
    extensions: object = None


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
    elif not may_load_from(scope, url):
        return f"its host is not allowed (--render-host {host_of(url)})"
    # Two folders may give one file different addresses.
    rival = scope.rival_for(url, "asset") if source.folder else None
    return scope.exclusion(url) or (RESTRICTED if rival and rival.options.groups else "")


def hosts_asked_for(reasons: Iterable[str]) -> list[str]:
    """Those that `objection` named in them, the most frequent first."""
    named = Counter(host for reason in reasons for host in _HOST_ADVICE.findall(reason))
    return [host for host, _ in named.most_common()]


def may_load_from(scope: Scope, url: str) -> bool:
    """Whether its host is the source's site, or one that is allowed."""
    is_own = not scope.source.folder and scope.is_site_of(url)
    return is_own or _is_allowed(host_of(url), scope.options.render_hosts)


def may_change_site(request: PageRequest, has_login: bool) -> bool:
    """Without a login, a POST does only what every visit does. With one, it must be seen to be a question."""
    if any(request.headers.get(name, "GET").upper() != "GET" for name in _OTHER_METHOD):
        return True
    return has_login and request.method == "POST" and not _is_graphql_query(request.body)


def _is_graphql_query(body: bytes) -> bool:
    try:
        sent = msgspec.json.decode(body, type=_Operation | list[_Operation])
        queries = [one.query for one in (sent if isinstance(sent, list) else [sent])]
    except (ValueError, msgspec.DecodeError, RecursionError):
        # As application/graphql. What has a quotation mark may be any other JSON.
        queries = [] if b'"' in body else [body.decode(errors="replace")]
    return bool(queries) and all(_GRAPHQL_QUERY.fullmatch(one) and not _GRAPHQL_CHANGE.search(one) for one in queries)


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

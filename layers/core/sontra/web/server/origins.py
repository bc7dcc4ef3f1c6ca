"""Keeping local content from the web sites that a user's browser visits.

A browser lets any page call a server on its own machine or network: across origins, or under the page's own name
once that resolves here (DNS rebinding). So `Origin` and `Host` are both checked.
"""

import logging
import math
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address

from chalice.app import Request, Response

from sontra.cluster.root import Root
from sontra.cluster.root_cache import FRESH_SECONDS
from sontra.cluster.source_mirror import read_mirror
from sontra.crawl.policy.local_content import is_local
from sontra.errors import BadInput, SontraError
from sontra.operations.config.origins import ANY, Origin, parse_origin
from sontra.web.app import Proceed
from sontra.web.context import Context
from sontra.web.responses import json_error, vary
from sontra.web.server.rate_limit import is_loopback

_log = logging.getLogger(__name__)
_MOST_LOGGED = 20


class LocalContent:
    """Whether an engine without a key has public local content, by the bucket's copy of the sources, not the ledger."""

    def __init__(self, context: Context) -> None:
        self._node = context.node
        self._router = context.router
        self._lock = threading.Lock()
        self._root: Root | None = None
        self._checked = -math.inf
        self._local = False

    def is_exposed(self) -> bool:
        try:
            root = self._router.root()
            if root.settings.private:
                return False
            with self._lock:
                # A source is mirrored before it is fetched, so its pages come no sooner than a new root does.
                if root is not self._root or not 0 <= self._node.clock.now() - self._checked < FRESH_SECONDS:
                    self._local, self._root, self._checked = self._read(), root, self._node.clock.now()
                return self._local
        except SontraError:
            return True

    def _read(self) -> bool:
        mirror, tag = read_mirror(self._node.bucket)
        if not (mirror.sources or mirror.bans):
            # Damaged, lost or never needed. Only an engine that has never had a source is known to be open.
            return bool(tag) or self._local
        unguarded = (source for source in mirror.sources if not source.options.groups)
        return any(source.was_local or (source.state != "removed" and is_local(source)) for source in unguarded)


class OriginGuard:
    """Middleware that refuses foreign origins and host names while local content is exposed."""

    def __init__(self, context: Context, allowed: Callable[[], Iterable[str]], own_names: Iterable[str] = ()) -> None:
        """`allowed` is asked at each request, since sontra.toml may change."""
        self._content = LocalContent(context)
        self._origins, self._own_names = allowed, {name.lower() for name in own_names}
        self._logged: set[str] = set()

    @property
    def _allowed(self) -> list[Origin]:
        return list(filter(None, map(_parsed, self._origins())))

    @property
    def _names(self) -> set[str]:
        return {origin.host for origin in self._allowed} | self._own_names

    def __call__(self, request: Request, proceed: Proceed) -> Response:
        exposed = self._content.is_exposed()
        if exposed and (stranger := self._stranger(request)):
            return self._refusal(request, stranger)
        response = proceed(request)
        # Asked again, since the search may have seen a later root. Administration has its token, and is done by now.
        if not exposed and (request.path.startswith("/admin/") or not self._content.is_exposed()):
            return response
        if not exposed and (stranger := self._stranger(request)):
            return self._refusal(request, stranger)
        return _confined(request, response)

    def _stranger(self, request: Request) -> str:
        """The host name or the origin that is not allowed; empty if all are."""
        headers = request.headers
        hosts = [text.strip() for name in ("host", "x-forwarded-host") for text in headers.get(name, "").split(",")]
        if stranger := next((host for host in hosts if host and not self._is_own(host)), ""):
            return stranger
        text = headers.get("origin")
        if text is None or ANY in self._names or text.partition("://")[2] in filter(None, hosts):
            return ""
        origin = _parsed(text) if "://" in text else None
        if origin and (names_this_machine(origin.host) or any(allowed.covers(origin) for allowed in self._allowed)):
            return ""
        return text or "null"

    def _is_own(self, text: str) -> bool:
        host = parsed.host if (parsed := _parsed(text)) else ""
        return _cannot_be_rebound(host) or not self._names.isdisjoint((host, ANY))

    def _refusal(self, request: Request, stranger: str) -> Response:
        # The advice may be pasted into a shell, so it repeats only what has been parsed.
        origin = _parsed(stranger) if stranger not in ("null", ANY) else None
        port = f":{origin.port}" if origin and origin.scheme and origin.port not in (80, 443) else ""
        name = f"{origin.scheme}://{origin.host}{port}".removeprefix("://") if origin else "ORIGIN"
        message = (
            "this engine holds local files or pages from a private address, so it does not answer "
            f"{name if origin else 'this origin'}. To allow that, start it with `sontra serve --allow-origin {name}`, "
            "or add it to `allow_origins` in sontra.toml, or give the engine a key with `sontra key`"
        )
        # A browser hides the reply from the page that asked, so the operator is told as well.
        if name not in self._logged and len(self._logged) < _MOST_LOGGED:
            self._logged.add(name)
            _log.warning("A request was refused: %s", message)
        response = json_error(request, 403, message)
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response


def is_allowed_origin(text: str, allowed: Iterable[str]) -> bool:
    """By name: `*` allows every site to search, but none to do so as its visitor."""
    origin = _parsed(text) if "://" in text else None
    return origin is not None and any(one and one.host != ANY and one.covers(origin) for one in map(_parsed, allowed))


def names_this_machine(host: str) -> bool:
    return host == "localhost" or host.endswith(".localhost") or is_loopback(host.strip("[]"))


def is_addressed_locally(headers: Mapping[str, str]) -> bool:
    host = _parsed(headers.get("host", "localhost"))
    return host is not None and (names_this_machine(host.host) or host.host == "0.0.0.0")


@lru_cache(maxsize=64)
def _cannot_be_rebound(host: str) -> bool:
    """Neither an IP address nor a name of loopback can be made to resolve anywhere else."""
    with suppress(ValueError):
        return bool(ip_address(host.strip("[]")))
    return names_this_machine(host)


def _confined(request: Request, response: Response) -> Response:
    headers = response.headers
    if headers.pop("Access-Control-Allow-Origin", None):
        vary(response, "Origin")
        if origin := request.headers.get("origin"):
            headers["Access-Control-Allow-Origin"] = origin
    if request.path != "/box.js" and not request.path.startswith(("/static/", "/admin/static/")):
        headers["Cache-Control"] = "no-store"
        # A page sends no Origin for an image, a style or a script, and could learn of a cached one that way.
        headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response


@lru_cache(maxsize=64)
def _parsed(text: str) -> Origin | None:
    with suppress(BadInput):
        return parse_origin(text)
    return None

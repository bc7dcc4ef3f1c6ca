"""The Chalice application: a view for each route, and middleware for what every reply needs."""

import gzip
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple
from urllib.parse import urlencode

from chalice.app import Chalice, Request, Response

from sontra.errors import SontraError
from sontra.web.access import keep_apart
from sontra.web.context import Caller, Context
from sontra.web.requests import prefix_of, query_of
from sontra.web.responses import empty_reply, json_error, redirect, vary

Event = dict[str, Any]
Proceed = Callable[[Request], Response]
Middleware = Callable[[Request, Proceed], Response]

_ACCEPTS_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", re.IGNORECASE)
_COMPRESSIBLE = re.compile(r"text/|application/json|[^;]*xml")
_ONE_PACKET = 1200
_PREFLIGHT = {
    "Access-Control-Allow-Headers": (
        "Authorization, Content-Type, X-Goog-Api-Key, MCP-Protocol-Version, Mcp-Method, Mcp-Name"
    ),
    "Access-Control-Max-Age": "86400",
}

_log = logging.getLogger(__name__)
# `Chalice.current_request` is one attribute, in which threads would see each other's requests.
_request: ContextVar[Request] = ContextVar("request")


def _json_refusal(context: Context, request: Request, status: int, message: str) -> Response:
    return json_error(request, status, message)


class Route(NamedTuple):
    method: str
    path: str
    handle: Callable[[Context, Request], Response]
    guard: Callable[[Context, Request], object] | None = None
    """Runs first, and raises `Forbidden` to refuse. Without a `Caller` from it, the handler has no rights."""
    refuse: Callable[[Context, Request, int, str], Response] = _json_refusal
    """Puts an error in the shape that this route's callers expect."""
    cors: bool = True
    """Whether pages of other origins may read the reply."""


class App(Chalice):
    """Takes events of payload format 1.0, and gives replies whose body is bytes. Threads may share it."""

    def __init__(self, context: Context, routes: Iterable[Route], middleware: Iterable[Middleware] = ()) -> None:
        super().__init__("sontra", configure_logs=False)
        # Chalice would refuse to send a binary type unless Accept named it.
        self.api.binary_types = []
        self.log = _log
        self._context = context
        self._by_path: dict[str, dict[str, Route]] = {}
        for route in routes:
            self._by_path.setdefault(route.path, {})[route.method] = route
            methods = ["GET", "HEAD"] if route.method == "GET" else [route.method]
            self.route(route.path, methods=methods, content_types=[])(self._view(route))
        chain = (*middleware, self._add_headers, self._answer_unrouted)
        for each in chain:
            self.register_middleware(each, "http")
        self.respond: Proceed = _through(chain, self._dispatch)
        """For a server, which needs no reply in Lambda's shape, nor the middleware put together for each request."""

    def __call__(self, event: Event, context: object = None) -> Event:
        reply = super().__call__(event, context)
        if isinstance(reply["body"], str):
            # Chalice's own reply to a failure in middleware.
            reply["body"] = reply["body"].encode()
        return reply

    def refuse(self, request: Request, status: int, message: str) -> Response:
        """An error in the route's own shape, for middleware that does not let a request through."""
        route = self._by_path.get(request.path, {}).get(request.method)
        refuse = route.refuse if route else _json_refusal
        return self._add_headers(request, lambda _: refuse(self._context, request, status, message))

    def _dispatch(self, request: Request) -> Response:
        response: Response = self.routes[request.path][request.method].view_function()
        return response

    def _view(self, route: Route) -> Callable[[], Response]:
        def view() -> Response:
            request = _request.get()
            try:
                caller = route.guard(self._context, request) if route.guard else None
                if not isinstance(caller, Caller):
                    return route.handle(self._context, request)
                context = self._context.for_caller(caller)
                return keep_apart(context, route.handle(context, request))
            except SontraError as error:
                if error.status >= 500:
                    _log.error("%s %s: %s", route.method, route.path, error)
                return route.refuse(self._context, request, error.status, str(error))
            except Exception:
                _log.exception("%s %s failed", route.method, route.path)
                return route.refuse(
                    self._context, request, 500, "the server failed unexpectedly; its log has the cause"
                )

        return view

    def _answer_unrouted(self, request: Request, proceed: Proceed) -> Response:
        """Chalice leaves unknown paths and OPTIONS to a REST API's gateway, which is not there."""
        if request.method in self.routes.get(request.path, ()):
            token = _request.set(request)
            try:
                return proceed(request)
            finally:
                _request.reset(token)
        if methods := self._by_path.get(request.path):
            return _other_method(self._context, request, methods)
        if not request.path:
            return redirect(f"{prefix_of(request)}/?{urlencode(query_of(request), doseq=True)}".removesuffix("?"))
        return json_error(request, 404, f"there is nothing at {request.path[:200]}")

    def _add_headers(self, request: Request, proceed: Proceed) -> Response:
        response = proceed(request)
        headers = response.headers
        headers["X-Content-Type-Options"] = "nosniff"
        if any(route.cors for route in self._by_path.get(request.path, {}).values()):
            # With `*`, browsers never show another origin a reply that was fetched with the key's cookie.
            headers["Access-Control-Allow-Origin"] = "*"
        _compress(request, response)
        if "ETag" in headers and headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(b"", headers, 304)
        return response


def _through(chain: Sequence[Middleware], last: Proceed) -> Proceed:
    if not chain:
        return last
    first, proceed = chain[0], _through(chain[1:], last)
    return lambda request: first(request, proceed)


def _other_method(context: Context, request: Request, methods: dict[str, Route]) -> Response:
    allowed = ", ".join([*methods, *(["HEAD"] if "GET" in methods else []), "OPTIONS"])
    route = next(iter(methods.values()))
    if request.method == "OPTIONS":
        response = empty_reply()
        if route.cors:
            response.headers |= {"Access-Control-Allow-Methods": allowed, **_PREFLIGHT}
    else:
        response = route.refuse(context, request, 405, f"{route.path} takes {allowed}")
    response.headers["Allow"] = allowed
    return response


def _compress(request: Request, response: Response) -> None:
    if len(response.body) > _ONE_PACKET and _COMPRESSIBLE.match(str(response.headers.get("Content-Type", ""))):
        vary(response, "Accept-Encoding")
        if _ACCEPTS_GZIP.search(request.headers.get("accept-encoding", "")):
            # Replies are small and made anew each time, so the fastest level serves best.
            response.body = gzip.compress(response.body, compresslevel=1, mtime=0)
            response.headers["Content-Encoding"] = "gzip"

"""The routes of all three HTTP functions as one WSGI application, with a prefix, proxies and a rate limit."""

from collections.abc import Callable, Collection, Iterable
from http import HTTPStatus
from ipaddress import ip_network
from typing import Any
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from chalice.app import Request, Response

from sontra.logs import tracing
from sontra.web import routes
from sontra.web.access import PROXY_GROUPS
from sontra.web.admin import routes as admin
from sontra.web.app import App, Event, Middleware, Proceed
from sontra.web.context import Context
from sontra.web.pages import cached
from sontra.web.request_log import Detail, request_log
from sontra.web.responses import json_error
from sontra.web.server.forwarding import UNNAMED, Networks, forwarded_client, is_trusted
from sontra.web.server.origins import OriginGuard, is_allowed_origin
from sontra.web.server.proxy_groups import ProxyGroups
from sontra.web.server.rate_limit import RateLimit

_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}


def wsgi_app(
    context: Context,
    prefix: str = "",
    limit: RateLimit | None = None,
    proxies: Collection[str] = (),
    origins: Collection[str] = (),
    own_names: Collection[str] = (),
    file_origins: Callable[[], Iterable[str]] = tuple,
    logged: Collection[Detail] = (),
    groups_header: str = "",
) -> WSGIApplication:
    """`proxies` are the addresses or networks, besides loopback, that may forward.

    Local content is served to the `origins`, to the `file_origins` of the moment, and under the `own_names`, besides
    loopback. Only the `proxies` may name a visitor's groups in the `groups_header`.
    """
    networks = [ip_network(proxy) for proxy in proxies]

    def admit(request: Request, proceed: Proceed) -> Response:
        if not f"{request.context['path']}/".startswith(f"{prefix}/"):
            return json_error(request, 404, f"this engine is served under {prefix}/")
        client = request.context["identity"]["sourceIp"]
        if limit and (seconds := limit.wait(client)):
            shared = ", for all clients together, since the proxy sends no X-Forwarded-For" * (client == UNNAMED)
            response = app.refuse(
                request, 429, f"too many requests; the limit is {limit.per_minute:,} a minute{shared}"
            )
            response.headers["Retry-After"] = str(seconds)
            return response
        return proceed(request)

    context.allows_origin = lambda origin: is_allowed_origin(origin, (*origins, *file_origins()))
    served = (*routes.ROUTES, *cached.ROUTES, *admin.ROUTES)
    middleware: list[Middleware] = [request_log(served, logged), admit]
    # What a stack without a key holds is on the internet already.
    if context.node.platform.on_operators_machine:
        middleware.append(OriginGuard(context, lambda: (*origins, *file_origins()), own_names))
    groups = ProxyGroups(groups_header, networks, lambda: (*origins, *file_origins())) if groups_header else None
    app = App(context, served, [*middleware, groups.vary] if groups else middleware)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with tracing() as trace:
            response = app.respond(Request(_event_of(environ, prefix, networks, groups)))
        status, body = response.status_code, response.body
        headers: dict[str, Any] = {**response.headers, "X-Request-Id": trace}
        if status not in (204, 304):
            headers["Content-Length"] = str(len(body))
        start_response(_STATUS_LINES[status], list(headers.items()))
        return [b"" if environ["REQUEST_METHOD"] == "HEAD" else body]

    return application


def _event_of(environ: WSGIEnvironment, prefix: str, proxies: Networks, groups: ProxyGroups | None) -> Event:
    """Stand in for API Gateway, which also says who the client is and which scheme it used."""
    headers = {name[5:].lower().replace("_", "-"): value for name, value in environ.items() if name[:5] == "HTTP_"}
    client, scheme, path = environ.get("REMOTE_ADDR", ""), environ["wsgi.url_scheme"], environ["PATH_INFO"]
    named = groups.named_in(headers, client) if groups else []
    if is_trusted(client, proxies):
        client = forwarded_client(headers, client, environ.get("SERVER_PROTOCOL", ""), proxies)
        if headers.get("x-forwarded-proto", "").partition(",")[0].strip() == "https":
            scheme = "https"
    headers["x-forwarded-proto"] = scheme
    size = int(environ.get("CONTENT_LENGTH") or 0)
    return {
        "multiValueQueryStringParameters": parse_qs(environ.get("QUERY_STRING", "")),
        "headers": headers,
        "body": environ["wsgi.input"].read(size) if size else None,
        "pathParameters": None,
        "stageVariables": None,
        "requestContext": {
            "httpMethod": environ["REQUEST_METHOD"],
            "path": path,
            "resourcePath": path.removeprefix(prefix),
            "identity": {"sourceIp": client},
            PROXY_GROUPS: [name for name in named if name.strip()],
        },
    }

"""`sontra serve`: the search page, the API and the console, with the crawl running behind them."""

import logging
import os
import re
import signal
import socket
import time
from contextlib import ExitStack, closing, suppress
from ipaddress import ip_network
from typing import get_args

import click

from sontra.cli.crawl import CrawlRequest, prepare, show_dry_run, with_crawl_options
from sontra.cli.server_log import ChangeLog, server_log
from sontra.cli.target import Target, with_regions, with_target
from sontra.cli.terminal import tell
from sontra.engine import Engine
from sontra.errors import BadInput, SontraError, Unavailable
from sontra.ledger.refusal import clear_refusal
from sontra.node import Node
from sontra.operations.config.origins import parse_origin
from sontra.operations.config.reloading import Reloader, content_of
from sontra.operations.config.secrets import issue_token
from sontra.operations.sources.background import BackgroundCrawl
from sontra.web.context import Context
from sontra.web.request_log import Detail
from sontra.web.server.listener import Server
from sontra.web.server.origins import names_this_machine
from sontra.web.server.wsgi import wsgi_app

_CHANGES_SECONDS = 2


def _clean_prefix(context: click.Context, parameter: click.Parameter, text: str) -> str:
    prefix = "".join(f"/{part}" for part in text.split("/") if part)
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
        raise click.BadParameter(f"{text!r} is not a path such as /search")
    return prefix


def _clean_proxies(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return tuple(str(ip_network(proxy, strict=False)) for proxy in given)
    except ValueError as error:
        raise click.BadParameter(f"{error}. Give one such as 10.0.0.5 or 10.0.0.0/24") from error


def _check_origins(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    try:
        for origin in given:
            parse_origin(origin)
    except BadInput as error:
        raise click.BadParameter(str(error)) from error
    return given


def _check_header(context: click.Context, parameter: click.Parameter, name: str | None) -> str:
    if name is not None and not re.fullmatch(r"[A-Za-z0-9-]+", name):
        raise click.BadParameter("give a header's name in letters, digits and hyphens, such as X-Forwarded-Groups")
    return name or ""


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on; 0.0.0.0 for all.")
@click.option("--prefix", default="", metavar="/PATH", callback=_clean_prefix, help="Serve under this path.")
@click.option(
    "--rate-limit",
    type=click.IntRange(0),
    default=600,
    show_default=True,
    metavar="N",
    help="Requests a minute for each client that is not on this machine; 0 for no limit.",
)
@click.option(
    "--proxy",
    "proxies",
    multiple=True,
    metavar="ADDRESS",
    callback=_clean_proxies,
    help="The IP address or network of a proxy on another machine, whose X-Forwarded-For is believed. Repeatable.",
)
@click.option(
    "--groups-header",
    metavar="NAME",
    callback=_check_header,
    help="The header in which a --proxy names its visitor's groups. The proxy must set it on every request.",
)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="ORIGIN",
    callback=_check_origins,
    help="A site that may search local files and private pages, or a host name to serve them under. Repeatable.",
)
@click.option(
    "--log",
    metavar="FILE",
    help="Where to log: a file, - for standard error, or off (default: .logs/serve.log in --data).",
)
@click.option(
    "--log-also",
    type=click.Choice(get_args(Detail)),
    multiple=True,
    help="Also log the clients' addresses, or the text of their queries. Repeatable.",
)
@with_crawl_options
@with_regions
@with_target
def serve_command(
    target: Target,
    request: CrawlRequest,
    regions: str | None,
    replicas: str | None,
    host: str,
    port: int,
    prefix: str,
    rate_limit: int,
    proxies: tuple[str, ...],
    groups_header: str,
    origins: tuple[str, ...],
    log: str | None,
    log_also: tuple[Detail, ...],
) -> None:
    """Serve the search page and API, and crawl the sources meanwhile.

    A source is a URL or a local folder. Without sources, it serves what is stored and fetches only what is due.
    """
    if groups_header and (not proxies or any(proxy.endswith("/0") for proxy in proxies)):
        raise click.UsageError("--groups-header needs the proxy's own address in --proxy, be that 127.0.0.1")
    # Before it is parsed, so that no later change is missed.
    content = content_of(request.path)
    request.check(target)
    if request.dry_run:
        show_dry_run(target, request, regions, replicas)
        return
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with ExitStack() as running:
        server = running.enter_context(closing(Server(host, port)))
        engine = running.enter_context(_prepared(target, request, regions, replicas))
        node, context = engine.node, Context(engine.node, engine.router)
        running.enter_context(server_log(target, log, node.region))
        reloader = Reloader(node, request.path, os.environ, tell, content, request.configuration)
        changes = ChangeLog(node)
        changes.check()
        running.callback(changes.check)
        received = _watch_signals()
        _announce(context, server.url + prefix)
        running.callback(context.query_counter.flush)
        running.callback(context.search_meter.flush)
        # A stack's own schedule does its crawling.
        if not node.platform.has_schedule:
            crawl = BackgroundCrawl(node, report=tell)
            crawl.start()
            running.callback(crawl.stop)
        # An embedded search waits for nothing but the GIL, so more threads would only take turns.
        threads = node.platform.server_threads
        application = wsgi_app(
            context,
            prefix,
            rate_limit,
            proxies,
            origins,
            _own_names(host),
            lambda: reloader.allow_origins,
            log_also,
            groups_header,
        )
        running.enter_context(server.serving(application, threads, waits=node.platform.networked))
        # Not an Event: a handler that set one could interrupt this thread while it holds that Event's lock.
        while not received:
            time.sleep(0.2)
            _keep_up(node, reloader, changes)
        tell("Stopping.")


def _keep_up(node: Node, reloader: Reloader, changes: ChangeLog) -> None:
    try:
        reloader.check()
        if node.throttle.allows(changes, node.clock.now(), _CHANGES_SECONDS):
            changes.check()
    except Exception:
        # Whatever a file holds, it must not stop the server.
        logging.getLogger(__name__).exception("following the settings failed")


def _own_names(host: str) -> list[str]:
    """A neighbour can claim this machine's name, which matters while only this machine can connect."""
    if names_this_machine(host):
        return []
    name = socket.gethostname()
    return [host, name, name.partition(".")[0], f"{name.partition('.')[0]}.local"]


def _prepared(target: Target, request: CrawlRequest, regions: str | None, replicas: str | None) -> Engine:
    try:
        engine = target.create(regions, replicas)
    except SontraError as error:
        if regions or replicas or request.locations or not _is_searchable(target):
            raise
        tell(f"Serving what is stored, without crawling: {error}")
        return target.open()
    try:
        prepare(engine.node, request)
        # The file that an earlier server refused may since have been given up.
        clear_refusal(engine.node)
    except BaseException:
        engine.close()
        raise
    return engine


def _is_searchable(target: Target) -> bool:
    """Searching needs no ledger, so a server can come back up while that is lost."""
    with suppress(SontraError), target.open() as engine:
        engine.router.root()
        return True
    return False


def _announce(context: Context, address: str) -> None:
    lines = [f"Search:  {address}/", f"Console: {address}/admin"]
    has_token = bool(context.settings().admin_token_hash)
    if not has_token and _logs_to_journal():
        lines.append("Token:   none yet, since the journal would keep it. `sontra token` makes one")
    elif not has_token:
        # Without the ledger none can be made, and the console stays closed until a later start.
        with suppress(Unavailable):
            lines.append(
                f"Token:   {issue_token(context.node)}  (shown only this once; `sontra token` makes a new one)"
            )
    tell("\n".join(lines))


def _logs_to_journal() -> bool:
    """systemd names the stream that it reads, as systemd.exec(5) says."""
    if not (stream := os.environ.get("JOURNAL_STREAM")):
        return False
    status = os.fstat(2)
    return stream == f"{status.st_dev}:{status.st_ino}"


def _watch_signals() -> list[int]:
    """Gets the first Ctrl-C or SIGTERM. A second one ends the process at once, which loses nothing stored."""
    received: list[int] = []
    signals = (signal.SIGINT, signal.SIGTERM)

    def on_signal(first: int, frame: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
        received.append(first)

    for number in signals:
        signal.signal(number, on_signal)
    return received

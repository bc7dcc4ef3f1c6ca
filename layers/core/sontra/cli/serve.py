"""`sontra serve`: the search page, the API and the console, with the crawl running behind them."""

import logging
import os
import re
import socket
from contextlib import closing, suppress
from ipaddress import ip_network
from typing import get_args

import click

from sontra.cli.crawl import CrawlRequest, prepare, show_dry_run, with_crawl_options
from sontra.cli.server.leading import lead
from sontra.cli.server.plan import LOG_FORMAT, Plan
from sontra.cli.target import Target, with_regions, with_target
from sontra.cli.terminal import tell
from sontra.engine import Engine
from sontra.errors import BadInput, SontraError
from sontra.ledger.refusal import clear_refusal
from sontra.ledger.settings import read_settings
from sontra.operations.config.origins import parse_origin
from sontra.operations.config.reloading import Reloader, content_of
from sontra.web.request_log import Detail
from sontra.web.server.listener import Server
from sontra.web.server.origins import names_this_machine
from sontra.web.server.resources import room_for_processes
from sontra.web.server.shared import MOST_PROCESSES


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
    "--workers",
    type=click.IntRange(1, MOST_PROCESSES if os.name == "posix" else 1),
    metavar="N",
    help="Processes that answer requests (default: as many as the load needs, up to one for each core).",
)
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
    workers: int | None,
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
    logging.basicConfig(format=LOG_FORMAT)
    with closing(Server(host, port)) as server, _prepared(target, request, regions, replicas) as engine:
        plan = Plan(
            data=str(target.data),
            stack=target.stack,
            region=engine.node.region,
            processes=workers or min(room_for_processes(_may_have_meaning(engine)), MOST_PROCESSES),
            prefix=prefix,
            rate_limit=rate_limit,
            proxies=proxies,
            groups_header=groups_header,
            origins=origins,
            own_names=_own_names(host),
            log=log,
            log_also=log_also,
        )
        reloader = Reloader(engine.node, request.path, os.environ, tell, content, request.configuration)
        lead(plan, workers or 1, engine, server, reloader)


def _may_have_meaning(engine: Engine) -> bool:
    with suppress(SontraError):
        return read_settings(engine.node).meaning is not None
    return True


def _own_names(host: str) -> tuple[str, ...]:
    """A neighbour can claim this machine's name, which matters while only this machine can connect."""
    if names_this_machine(host):
        return ()
    name = socket.gethostname()
    return host, name, name.partition(".")[0], f"{name.partition('.')[0]}.local"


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

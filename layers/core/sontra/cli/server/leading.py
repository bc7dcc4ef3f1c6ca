"""The main process: it answers as a worker does, and also crawls, follows sontra.toml and looks after the workers."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from sontra.cli.server.logs import ChangeLog, server_log
from sontra.cli.server.plan import Plan, answering
from sontra.cli.server.pool import Pool
from sontra.cli.target import Target
from sontra.cli.terminal import tell
from sontra.engine import Engine
from sontra.errors import Unavailable
from sontra.meaning.embedding import start_loading
from sontra.node import Node
from sontra.operations.config.reloading import Reloader
from sontra.operations.config.secrets import issue_token
from sontra.operations.sources.background import BackgroundCrawl
from sontra.threads import in_background
from sontra.web.context import Context
from sontra.web.server.listener import Server
from sontra.web.server.shared import Shared, nameless_file

_TICK_SECONDS = 0.2
_CHANGES_SECONDS = 2


def lead(plan: Plan, least: int, engine: Engine, server: Server, reloader: Reloader) -> None:
    """Serve until a signal comes, with at least so many processes."""
    node, context = engine.node, Context(engine.node, engine.router, plan.processes)
    changes = ChangeLog(node)
    with ExitStack() as running:
        rotate = running.enter_context(server_log(Target(Path(plan.data), plan.stack), plan.log, node.region))
        chores: list[Callable[[], None]] = [rotate]
        chores += [partial(_keep_up, node, reloader, changes), partial(_flush_if_due, context)]
        changes.check()
        running.callback(changes.check)
        received = _watch_signals()
        _announce(context, server.url + plan.prefix)
        start_loading(node, context.settings().meaning)
        running.callback(context.flush)
        # A stack's own schedule does its crawling.
        if not node.platform.has_schedule:
            crawl = BackgroundCrawl(node, report=tell)
            crawl.start()
            running.callback(crawl.stop)
        chores += running.enter_context(_all_answering(plan, least, context, server, lambda: reloader.allow_origins))
        # Not an Event: a handler that set one could interrupt this thread while it holds that Event's lock.
        while not received:
            time.sleep(_TICK_SECONDS)
            for chore in chores:
                chore()
        tell("Stopping.")


@contextmanager
def _all_answering(
    plan: Plan, least: int, context: Context, server: Server, file_origins: Callable[[], Iterable[str]]
) -> Iterator[list[Callable[[], None]]]:
    """Gives what must be done at each tick."""
    if plan.processes == 1:
        with answering(plan, context, server.socket, file_origins, None):
            yield []
        return
    with ExitStack() as running:
        shared = Shared(running.enter_context(nameless_file()))
        pool = Pool(plan, least, context, server.socket, file_origins, shared)
        context.flush_all, context.check_others = pool.flush, partial(pool.check_health, 0)
        running.callback(pool.stop)
        running.enter_context(answering(plan, context, server.socket, file_origins, shared))
        # So that all finish their requests side by side.
        running.callback(pool.ask_to_stop)
        yield [pool.check]


def _flush_if_due(context: Context) -> None:
    """A search sets off a write as well, but the last counts before a quiet time would wait for the next."""
    node = context.node
    if node.throttle.allows(context, node.clock.now(), node.platform.query_count_interval):
        in_background(context.flush)


def _keep_up(node: Node, reloader: Reloader, changes: ChangeLog) -> None:
    origins = reloader.allow_origins
    try:
        reloader.check()
        if node.throttle.allows(changes, node.clock.now(), _CHANGES_SECONDS):
            changes.check()
    except Exception:
        # Whatever a file holds, it must not stop the server.
        logging.getLogger(__name__).exception("following the settings failed")
    if reloader.allow_origins != origins:
        node.root_changes.announce()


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

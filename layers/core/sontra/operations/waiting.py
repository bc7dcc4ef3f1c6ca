"""Waiting for indexing or a crawl to end, in this process or on behalf of an HTTP client.

An HTTP request has 29 seconds, so the client polls with a ticket. A poll starts the `wait` function, unless that has
recorded the ticket's outcome in the bucket or was started lately. A run that is cut off is taken up by a later poll.
"""

from contextlib import suppress

import msgspec
from msgspec import Struct

from sontra.cluster.root_cache import FRESH_SECONDS
from sontra.errors import BadInput, Conflict, MissingObject, NotFound, SontraError, Unavailable
from sontra.ledger.duty_locks import duty_lock, release_start, reserve_start
from sontra.ledger.membership import read_membership
from sontra.node import Node
from sontra.operations.changes import Crawled, Waited
from sontra.operations.pages.explaining import explain
from sontra.operations.sources.crawling import Progress, crawl_until_done
from sontra.operations.sources.managing import find_source
from sontra.operations.upkeep import settle
from sontra.ports import ABSENT

_OUTCOMES = "upkeep/waits"
_OUTCOMES_KEPT = 100
_STOPPING_SECONDS = 30
_RESTART_SECONDS = 30


class Wait(Struct, frozen=True):
    ticket: str
    source: str = ""
    """The source to crawl first, if any."""
    page: str = ""
    indexed: bool = False
    """Whether the index had the page when it was asked for."""

    @property
    def duty(self) -> str:
        return f"wait/{self.source}"


class _Outcome(Struct, frozen=True, omit_defaults=True):
    crawled: Crawled | None = None
    error: str = ""
    status: int = 0


class _OutOfTime(Exception):
    pass


def finish_crawl(
    node: Node, name: str, page: str = "", indexed: bool = False, progress: Progress | None = None
) -> Crawled:
    """Crawl until nothing of the source is due and all of it is searchable. `page` is the one that was asked for."""
    source = find_source(node, name)
    if source.state != "active":
        raise BadInput(f"{source.label} is {source.state}, so it is not crawled. See `sontra source resume`")
    summary = crawl_until_done(node, progress, only=source.id)
    status = next((one for one in summary.status.sources if one.id == source.id), None)
    if status is None:
        raise BadInput(f"{source.label} was removed while it was being crawled")
    if page:
        found = explain(node, page)
        is_gone = found.cause == "not_found" and not found.indexed
        if found.state != "complete" and not (is_gone and indexed):
            step = "read" if found.cause == "render_failed" else "fetched"
            raise (NotFound if is_gone else Unavailable)(f"{page} could not be {step}: {found.reason}")
    elif source.id in summary.unread:
        raise Unavailable(f"cannot read {status.problem}")
    return Crawled(source.id, status.pages, status.urls.error, status.causes)


def poll(node: Node, wait: Wait) -> Waited:
    """Returns at once. Raises the error that ended the wait."""
    outcome = _read_outcomes(node)[0].get(wait.ticket)
    if outcome is None:
        if wait.source and find_source(node, wait.source).folder and not node.platform.on_operators_machine:
            raise BadInput("a deployed engine cannot read a folder. Run `sontra crawl` on the machine that has it")
        if reserve_start(node, wait.duty, _RESTART_SECONDS):
            node.invoker.send(node.region, "wait", msgspec.json.encode(wait))
        return Waited(False, wait.ticket)
    if outcome.error:
        error = SontraError(outcome.error)
        error.status = outcome.status
        raise error
    return Waited(True, wait.ticket, outcome.crawled)


def handle(node: Node, payload: bytes, deadline: float) -> bytes:
    wait, mine = msgspec.json.decode(payload, type=Wait), False
    try:
        with duty_lock(node, wait.duty, deadline - node.clock.now()) as mine, suppress(_OutOfTime):
            if mine and wait.ticket not in _read_outcomes(node)[0]:
                _record(node, wait.ticket, _run(node, wait, deadline))
    except SontraError as error:
        _record(node, wait.ticket, _Outcome(error=str(error), status=error.status))
    except Exception:
        _record(node, wait.ticket, _Outcome(error="the wait failed unexpectedly; the log has the cause", status=500))
        raise
    finally:
        if mine:
            release_start(node, wait.duty)
    return b""


def _run(node: Node, wait: Wait, deadline: float) -> _Outcome:
    def stop_in_time(*_: object) -> None:
        if node.clock.now() > deadline - _STOPPING_SECONDS:
            raise _OutOfTime

    crawled = None
    if wait.source:
        crawled = finish_crawl(node, wait.source, wait.page, wait.indexed, stop_in_time)
    else:
        settle(node, embedding=stop_in_time)
    if node.platform.networked or len(read_membership(node).names) > 1:
        # Until every router has looked at its root again.
        node.clock.sleep(2 * FRESH_SECONDS)
    return _Outcome(crawled)


def _read_outcomes(node: Node) -> tuple[dict[str, _Outcome], str]:
    """By ticket, the oldest first, and the object's tag. Losing them only makes a wait run again."""
    try:
        data, tag = node.bucket.get(_OUTCOMES)
    except MissingObject:
        return {}, ABSENT
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(data, type=dict[str, _Outcome]), tag
    return {}, tag


def _record(node: Node, ticket: str, outcome: _Outcome) -> None:
    outcomes, tag = _read_outcomes(node)
    kept = dict([*outcomes.items(), (ticket, outcome)][-_OUTCOMES_KEPT:])
    with suppress(Conflict):
        node.bucket.put(_OUTCOMES, msgspec.json.encode(kept), tag)

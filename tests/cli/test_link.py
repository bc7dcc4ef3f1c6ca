import socket
import threading
from multiprocessing import Pipe
from types import SimpleNamespace

import pytest

from sontra.cli.server.link import Link
from sontra.cli.server.worker import Delegating
from sontra.errors import NotFound, Unavailable
from sontra.logs import current_trace, tracing


@pytest.fixture
def ends():
    """A worker's link to a main process that notes what is sent, and answers a call as its function's name says."""
    near, far = Pipe()
    line, sent, release = socket.fromfd(far.fileno(), socket.AF_UNIX, socket.SOCK_STREAM), [], threading.Event()

    def cut():
        line.shutdown(socket.SHUT_RDWR)

    def call(region, function, payload, timeout):
        if function == "missing":
            raise NotFound("no such function")
        if function == "fatal":
            cut()
        if function == "late":
            release.wait(30)
        return f"main {current_trace()}".encode()

    link = Link(near)
    link.open({})
    Link(far).open({"call": call, "send": lambda *arguments: sent.append(arguments)})
    with line:
        yield Delegating(link, SimpleNamespace(call=lambda *_: b"own")), sent
        release.set()
        cut()


def test_a_worker_runs_only_searches_itself(ends):
    invoker, sent = ends
    invoker.send("a", "index", b"1")
    with tracing("7"):
        assert [invoker.call("a", function, b"", 30) for function in ("shard_query", "embed")] == [b"own", b"main 7"]
    assert sent == [("a", "index", b"1")]


def test_failures_keep_their_kind_and_a_late_call_holds_up_no_other(ends):
    invoker, _ = ends
    with pytest.raises(Unavailable, match="did not answer"):
        invoker.call("a", "late", b"", 0.01)
    with pytest.raises(NotFound, match="no such function"):
        invoker.call("a", "missing", b"", 30)


def test_calls_fail_at_once_when_the_other_process_is_gone(ends):
    for function in ("fatal", "embed"):
        with pytest.raises(Unavailable, match="has ended"):
            ends[0].call("a", function, b"", 30)

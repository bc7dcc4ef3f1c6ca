import http.client
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from sontra.web.server import channel
from sontra.web.server.listener import Server
from tests.support.web import eventually

REQUEST = b"GET /large HTTP/1.1\r\nHost: localhost\r\n\r\n"
UNFINISHED = [b"", b"GET / HTTP/1.1\r\nX-Slow: ", b"POST / HTTP/1.1\r\nContent-Length: 100000\r\n\r\n"]
LARGE = bytes(30_000_000)


def application(environ, start_response):
    body = LARGE if environ["PATH_INFO"] == "/large" else b"ok"
    start_response("200 OK", [("Content-Length", str(len(body)))])
    return [body]


@contextmanager
def clients_of(**limits):
    """Gives a function that connects to a new server, and sends what it is given."""
    options = {"clients": channel.ClientLimits(**limits)} if limits else {}
    with closing(Server()) as server, server.serving(application, 2, **options), ExitStack() as sockets:

        def connect(data):
            client = sockets.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 8))
            client.sendall(data)
            return client

        yield connect


def reply_on(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return response


def is_answered(connect):
    return reply_on(connect(b"GET / HTTP/1.1\r\n\r\n")).read() == b"ok"


def is_cut_off(client, data=b"a"):
    with suppress(ConnectionError):
        client.sendall(data)
        return False
    return True


def test_more_unfinished_requests_than_connections_keep_nobody_out():
    with clients_of() as connect:
        for number in range(530):
            connect(UNFINISHED[number % 3])
        assert is_answered(connect)


def test_clients_that_ask_ahead_and_never_read_hold_no_worker():
    with clients_of() as connect:
        for client in [connect(REQUEST * 20) for _ in range(2)]:
            client.recv(1)
        assert is_answered(connect)


@pytest.mark.parametrize(("first", "drip"), [*((data, b"a") for data in UNFINISHED), (b"", b"\r\n\r\n")])
def test_dripping_does_not_put_off_the_deadline(first, drip):
    with clients_of(seconds=0.3) as connect:
        client = connect(first)
        eventually(lambda: is_cut_off(client, drip), 30)


def test_a_late_request_is_told_so_and_a_quiet_connection_is_kept():
    with clients_of(seconds=0.3) as connect:
        kept = connect(b"GET / HTTP/1.1\r\n\r\n")
        reply_on(kept).read()
        assert reply_on(connect(UNFINISHED[1])).status == 408
        kept.sendall(REQUEST)
        assert len(reply_on(kept).read()) == len(LARGE)


@pytest.mark.parametrize(
    "limits", [{"seconds": 0.3, "bytes_a_second": 10**9}, {"idle_seconds": 0.5}, {"buffered_bytes": 1_000_000}]
)
def test_an_unread_reply_is_given_up(limits):
    with clients_of(**limits) as connect:
        client = connect(REQUEST)
        eventually(lambda: is_cut_off(client), 30)


@pytest.mark.parametrize(
    ("start", "status"),
    [
        (b"POST / HTTP/1.1\r\nContent-Length: 30000000\r\n\r\n", 413),
        (b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1c9c380\r\n", 413),
        (b"GET / HTTP/1.1\r\nX-Long: ", 431),
        (b"what is this\r\n\r\n", 400),
    ],
)
def test_a_client_that_sends_all_before_it_reads_gets_its_refusal(start, status):
    with clients_of() as connect:
        client = connect(start + LARGE)
        with reply_on(client) as response:
            assert response.status == status and b"error" in response.read()
        assert client.recv(1) == b""


def test_a_refused_client_cannot_send_for_ever():
    with clients_of(idle_seconds=0.3) as connect:
        client = connect(b"POST / HTTP/1.1\r\nContent-Length: 30000000\r\n\r\n")
        eventually(lambda: is_cut_off(client), 30)


@pytest.mark.parametrize("cut", [10, -2], ids=["in the headers", "in the body"])
def test_stopping_closes_idle_connections_and_answers_a_request_that_is_still_coming(cut):
    request = b"POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\nbody"
    with closing(Server()) as server, ThreadPoolExecutor(1) as pool, ExitStack() as running:
        running.enter_context(server.serving(application, 2))
        address = server.socket.getsockname()
        with socket.create_connection(address, 8) as sending, socket.create_connection(address, 8) as idle:
            sending.sendall(request[:cut])
            idle.sendall(request)
            reply_on(idle).read()
            stopping = pool.submit(running.pop_all().close)
            assert idle.recv(1) == b""
            sending.sendall(request[cut:])
            assert reply_on(sending).read() == b"ok"
            stopping.result()

import http.client
import json
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest

from sontra.operations.sources.crawling import crawl_until_done
from sontra.operations.sources.managing import add_source, recrawl_source
from sontra.web.server.listener import Server
from tests.support.site import Site, links, page
from tests.support.web import Caller, eventually, filled_engine, record, served

CLIENTS = 32


def test_stopping_finishes_the_requests_under_way_and_frees_the_port():
    entered, release = threading.Event(), threading.Event()

    def slow(environ, start_response):
        entered.set()
        release.wait(30)
        start_response("200 OK", [("Content-Length", "30000000")])
        return [bytes(30_000_000)]

    with ThreadPoolExecutor(1) as pool, closing(Server()) as server:
        with server.serving(slow):
            reply = pool.submit(Caller(server.url).get, "/")
            assert entered.wait(30)
            threading.Timer(0.3, release.set).start()
        assert len(reply.result().data) == 30_000_000
    with pytest.raises(ConnectionRefusedError):
        http.client.HTTPConnection(urlsplit(server.url).netloc).connect()


@pytest.mark.slow
def test_concurrent_clients_get_their_own_answers_while_a_crawl_publishes(tmp_path):
    own = [record(f"https://a.example/{number}", "Own", f"client{number}x" * 2) for number in range(CLIENTS)]
    paths = [f"/{number}" for number in range(30)]
    done, answered = threading.Event(), [0] * CLIENTS

    def ask(url, number):
        with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)) as connection:
            connection.connect()
            first = connection.sock
            while not done.is_set():
                word = f"client{number}x" * 2
                connection.request("GET", f"/search?q=%22{word}%22")
                reply = json.load(connection.getresponse())
                assert (reply["query"], reply["partial"]) == (f'"{word}"', False)
                assert [hit["url"] for hit in reply["hits"]] == [f"https://a.example/{number}"]
                assert connection.sock is first
                answered[number] += 1
                done.wait(0.05)

    with (
        filled_engine(tmp_path / "data", own, regions=["a", "b"]) as engine,
        served(engine.node) as web,
        Site({"/": page(links(*paths))}) as site,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        clients = [pool.submit(ask, web.url, number) for number in range(CLIENTS)]
        try:
            source = add_source(engine.node, site.url(), {"delay": 0}, typed=True)
            for word in ("walnut", "hazel", "chestnut"):
                site.pages.update({path: page(f"{word} number {path}", title=path) for path in paths})
                recrawl_source(engine.node, source.id)
                crawl_until_done(engine.node)
                eventually(lambda word=word: web.json("/search", q=word)["total"] == len(paths))
        finally:
            done.set()
        for client in clients:
            client.result()
    assert min(answered) >= 3


@pytest.mark.parametrize(
    ("head", "status", "expected"),
    [
        ("GET /search?q=thầy HTTP/1.1\r\n", 200, {"query": "thầy", "total": 1}),
        ("what is this\r\n", 400, {}),
        ("POST /admin/api/documents HTTP/1.1\r\nContent-Length: 99999999\r\n", 413, {}),
    ],
)
def test_raw_requests_get_json(web, head, status, expected):
    address = urlsplit(web.url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        connection.sendall(f"{head}\r\n".encode())
        response = http.client.HTTPResponse(connection)
        response.begin()
        reply = json.load(response)
    assert (response.status, "error" in reply) == (status, not expected)
    assert expected.items() <= reply.items()


def echo(environ, start_response):
    start_response("200 OK", [("X-Path", environ["PATH_INFO"])])
    return [environ["PATH_INFO"].encode(), environ["wsgi.input"].read()]


@contextmanager
def connected(application):
    with (
        closing(Server()) as server,
        server.serving(application),
        socket.create_connection(server.socket.getsockname(), timeout=60) as connection,
        connection.makefile("rb") as replies,
    ):
        yield connection, replies


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ("GET /a HTTP/1.1||GET //b HTTP/1.1|Connection: close||GET /c HTTP/1.1||", "200 /a 200 /b"),
        ("HEAD /a HTTP/1.1||||GET /b HTTP/1.0||", "200 200 /b"),
        ("GET /a HTTP/1.0|Connection: keep-alive||GET /b HTTP/1.0||", "200 /a 200 /b"),
        ("PUT /a HTTP/1.1|Content-Length: 2||xyGET /b HTTP/1.0||", "200 /axy 200 /b"),
        ("PUT /a HTTP/1.1|Transfer-Encoding: chunked||1|x|1|y|0||GET /b HTTP/1.0||", "200 /axy 200 /b"),
        ("PUT /a HTTP/1.0|Connection: keep-alive|Transfer-Encoding: chunked||GET /b HTTP/1.0||", "200 /a"),
        ("PUT /a HTTP/1.1|Content-Length: -1||GET /b HTTP/1.0||", "400"),
        ("GET /a%0ASet-Cookie:%20b HTTP/1.1||", "500"),
    ],
)
def test_requests_that_are_sent_ahead_are_answered_in_order_until_one_ends_the_connection(sent, expected):
    with connected(echo) as (connection, replies):
        connection.sendall(sent.replace("|", "\r\n").encode())
        found = re.findall(r"HTTP/1.1 (\d+).*?\r\n\r\n(/[a-z]*)?", replies.read().decode(), re.DOTALL)
    assert [part for reply in found for part in reply if part] == expected.split()


def test_a_client_that_expects_to_be_asked_for_its_body_is():
    with connected(echo) as (connection, replies):
        connection.sendall(b"PUT /a HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\nConnection: close\r\n\r\n")
        assert replies.readline() == b"HTTP/1.1 100 Continue\r\n"
        connection.sendall(b"x")
        assert replies.read().endswith(b"\r\n\r\n/ax")


@pytest.mark.parametrize("waits", [False, True])
def test_long_answers_hold_up_no_others_and_no_more_run_than_there_are_threads(waits):
    together, running, most = threading.Barrier(3), [], []

    def application(environ, start_response):
        running.append(1)
        together.wait(30)
        most.append(len(running))
        time.sleep(0.05)
        running.pop()
        return echo(environ, start_response)

    with closing(Server()) as server, server.serving(application, 3, waits=waits), ThreadPoolExecutor(6) as pool:
        paths = [f"/{number}" for number in range(6)]
        assert list(pool.map(lambda path: Caller(server.url).get(path).data.decode(), paths)) == paths
    assert max(most) == 3

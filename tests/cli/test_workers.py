"""`sontra serve` in several processes. A test reaches one of them by pausing the others while it connects."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest

import sontra
from sontra.web.query_counts import read_report
from sontra.web.search_totals import read_totals
from sontra.web.server.resources import room_for_processes
from tests.support.site import Site, page
from tests.support.web import eventually, filled_engine, serve_process

pytestmark = pytest.mark.slow


def processes():
    listed = subprocess.run(["ps", "-Aww", "-o", "pid=,ppid=,stat=,args="], capture_output=True, text=True).stdout
    return [line.split(None, 3) for line in listed.splitlines()]


def workers_of(serving):
    parent = str(serving.process.pid)
    return [int(pid) for pid, ppid, _, command in processes() if ppid == parent and "server.worker" in command]


def state_of(process):
    return next((state[0] for pid, _, state, _ in processes() if int(pid) == process), "Z")


@contextmanager
def paused(process):
    os.kill(process, signal.SIGSTOP)
    try:
        eventually(lambda: state_of(process) == "T")
        yield
    finally:
        os.kill(process, signal.SIGCONT)


class Line:
    """One connection, and so one process."""

    def __init__(self, serving):
        self.connection = http.client.HTTPConnection(urlsplit(serving.caller.url).netloc, timeout=60)
        self.admin = {"Authorization": f"Bearer {serving.token}"}
        self.status("/health")

    def send(self, path, headers=None, method="GET", body=None):
        self.connection.request(method, path, body and json.dumps(body), headers or {})
        response = self.connection.getresponse()
        return response.status, response.read().decode()

    def status(self, *arguments):
        return self.send(*arguments)[0]


@contextmanager
def lines_to(serving):
    """A server's one worker, and a line to each of the two processes."""
    [worker] = eventually(lambda: workers_of(serving))
    with paused(serving.process.pid):
        to_worker = Line(serving)
    with paused(worker):
        to_main = Line(serving)
    with closing(to_main.connection), closing(to_worker.connection):
        yield worker, to_main, to_worker


@contextmanager
def two_processes(folder, *arguments):
    """The server, its worker, and a line to each of the two."""
    with filled_engine(folder / "data"):
        pass
    with serve_process(folder, "--workers", "2", *arguments) as serving, lines_to(serving) as lines:
        yield serving, *lines


def test_the_processes_share_the_limit_the_counts_the_log_and_every_change(tmp_path):
    with two_processes(tmp_path, "--rate-limit", "4") as (_, _, main, worker):
        # A new minute may begin among a client's requests, but not among those of both.
        statuses = [
            [line.status("/health", {"X-Forwarded-For": client}) for line in [main, worker] * 3]
            for client in ("192.0.2.1", "192.0.2.2")
        ]
        assert [200] * 4 + [429] * 2 in statuses
        for asked, line in enumerate([main, worker], 1):
            for each in [main, worker] * 3:
                assert each.status("/search?q=compost") == 200
            metrics = line.send("/metrics", line.admin)[1]
            assert float(re.search(r'sontra_searches_total\{outcome="found".*\} (\S+)', metrics)[1]) == 12 * asked - 6
            for each in [main, worker] * 3:
                each.status("/search?q=compost")
            assert json.loads(line.send("/admin/api/queries", line.admin)[1])["top"] == [["compost", 12 * asked]]
        for name, writer, reader in [("one", main, worker), ("two", worker, main)]:
            assert reader.status(f"/search?profile={name}") != 200
            assert writer.status("/admin/api/profiles", writer.admin, "PUT", {"name": name}) == 200
            assert reader.status(f"/search?profile={name}") == 200
        logged = [json.loads(line) for line in (tmp_path / "data/.logs/serve.log").read_text().splitlines()]
        assert sum(event.get("path") == "/search" for event in logged) == 28


def test_a_worker_leaves_crawling_and_indexing_to_the_main_process_and_follows_its_file(tmp_path):
    wiki = {"Origin": "https://wiki.example"}
    with Site({"/": page("walnut")}) as site, two_processes(tmp_path) as (_, pid, main, worker):
        assert worker.status("/admin/api/documents", worker.admin, "POST", [{"id": "1", "text": "hazel"}]) == 202
        with paused(pid):
            eventually(lambda: json.loads(main.send("/search?q=hazel")[1])["total"])
        file, source = tmp_path / "sontra.toml", f'[[source]]\nurl = "{site.url()}"\nallow_private = true\n'
        file.write_text(source)
        eventually(lambda: json.loads(worker.send("/search?q=walnut")[1])["total"])
        assert site.paths.count("/") == 1
        assert worker.status("/search", wiki) == 403
        file.write_text(f'allow_origins = ["wiki.example"]\n{source}')
        eventually(lambda: worker.status("/search", wiki) == 200)


@pytest.mark.parametrize("finder", [0, 1], ids=["main", "worker"])
def test_damage_that_one_process_meets_fails_health_in_all_until_it_is_mended(tmp_path, finder):
    with two_processes(tmp_path) as (_, _, *lines):
        sound = {path: path.read_bytes() for path in tmp_path.rglob("*.segment")}
        for path, data in sound.items():
            path.write_bytes(bytes(byte ^ 0x55 for byte in data))
        assert lines[finder].status("/search?q=compost") == 500
        other = lines[1 - finder]
        status, body = other.send("/health")
        assert status == 503 and "verify --repair" in body
        assert lines[finder].send("/health") == (status, body)
        for path, data in sound.items():
            path.write_bytes(data)
        eventually(lambda: other.status("/health") == 200)
        assert lines[finder].status("/health") == 200


def test_a_worker_that_dies_is_replaced(tmp_path):
    with two_processes(tmp_path) as (serving, pid, main, _):
        os.kill(pid, signal.SIGKILL)
        assert main.status("/metrics", main.admin) == 200
        eventually(lambda: set(workers_of(serving)) - {pid})
        with paused(serving.process.pid):
            assert serving.caller.json("/search", q="compost")["total"] == 27
    assert f"worker {pid} ended with status -9" in (tmp_path / "serve.log").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_however_it_ends_it_leaves_no_process_and_the_workers_counts_are_kept(tmp_path, number):
    with two_processes(tmp_path) as (serving, pid, main, worker):
        lines = [worker] * 5 + [main] * 5 * (number != signal.SIGKILL)
        for line in lines:
            line.status("/search?q=compost")
        serving.process.send_signal(number)
        assert serving.process.wait(60) == (-number if number == signal.SIGKILL else 0)
        eventually(lambda: state_of(pid) == "Z", 30 if number == signal.SIGKILL else 0)
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", urlsplit(serving.caller.url).port))
    with sontra.open(tmp_path / "data") as engine:
        assert read_totals(engine.node.bucket).outcomes == {"found": len(lines)}
        assert read_report(engine.node, [engine.node.region], 2).top == [("compost", len(lines))]
    assert "Traceback" not in (tmp_path / "serve.log").read_text()


@pytest.mark.skipif(room_for_processes() < 2, reason="there is room for one process only")
def test_by_default_load_brings_a_worker_and_kept_connections_move_to_it(tmp_path):
    moved = threading.Event()

    def ask(serving):
        with closing((line := Line(serving)).connection):
            first = line.connection.sock
            while not moved.is_set():
                assert line.status("/search?q=compost") == 200
                if line.connection.sock is not first:
                    moved.set()

    with filled_engine(tmp_path / "data"):
        pass
    with serve_process(tmp_path) as serving, ThreadPoolExecutor(3) as pool:
        assert serving.caller.urls("compost") and not workers_of(serving)
        clients = [pool.submit(ask, serving) for _ in range(3)]
        has_moved = moved.wait(60)
        moved.set()
        assert [client.result() for client in clients] and has_moved
        assert 1 <= len(workers_of(serving)) < room_for_processes()

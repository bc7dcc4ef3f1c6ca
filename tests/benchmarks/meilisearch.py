"""Meilisearch on loopback, with its default settings and the same documents."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count

import urllib3

from tests.support.web import Caller, eventually

SEARCH = "/indexes/pages/search?limit=10&attributesToRetrieve=title,url&"
"""Ten titles and addresses, with no snippets and no facets."""
_BATCH = 4000
_JSON = {"Content-Type": "application/json"}


@contextmanager
def meilisearch(program, folder, documents):
    """Its process and its address. A folder that already holds the documents is not filled again."""
    folder.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [program, "--no-analytics", "--http-addr", address, "--log-level", "OFF"]
    command += ["--http-payload-size-limit", "1GB"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            caller = Caller(f"http://{address}")
            eventually(lambda: _is_up(caller))
            if _held(caller) != len(documents):
                _fill(caller, documents)
            assert _held(caller) == len(documents)
            yield process, caller
        finally:
            process.terminate()


def _is_up(caller):
    with suppress(urllib3.exceptions.HTTPError):
        return caller.get("/health").status == 200
    return False


def _held(caller):
    """Once it has done its tasks, which may be those of a run that was cut short."""
    while caller.json("/tasks", statuses="enqueued,processing")["results"]:
        time.sleep(1)
    return caller.get("/indexes/pages/stats").json().get("numberOfDocuments")


def _fill(caller, documents):
    caller.send("DELETE", "/indexes/pages")
    caller.send("PATCH", "/indexes/pages/settings", _JSON, {"searchableAttributes": ["title", "text"]})
    numbers = count()
    for first in range(0, len(documents), _BATCH):
        some = documents[first : first + _BATCH]
        rows = [{"id": next(numbers), "url": one.url, "title": one.title, "text": one.text} for one in some]
        caller.send("POST", "/indexes/pages/documents", _JSON, rows, primaryKey="id")

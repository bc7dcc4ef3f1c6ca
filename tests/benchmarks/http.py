"""Throughput and latency of `sontra serve` under wrk, beside Meilisearch; and the start-up time of `sontra search`.

    python -m tests.benchmarks.http DATA [--meilisearch PROGRAM [--keep FOLDER]] [--queries FILE] [--seconds 10]

DATA is an engine's folder; a copy of it is served with the default options, and its sources paused. Without a file of
queries, one a line, they are drawn from the engine's own text. Both servers are warmed with other queries, then take
turns with the same unseen ones. Ours gives snippets and facets, and logs each request; Meilisearch does none of these.
CPU is that of all a server's processes, as Linux counts it, and can be judged on a busy machine too. The floor for HTTP
is our server sending a reply that it need not compute; the floor for start-up is Python importing numpy.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import sontra
from sontra.ledger.sources import read_sources
from sontra.operations.sources.managing import pause_source
from sontra.web.server.listener import Server
from tests.benchmarks.meilisearch import SEARCH, meilisearch
from tests.benchmarks.peer import documents_of
from tests.benchmarks.workload import drawn
from tests.support.web import SONTRA, serve_process

_ROUNDS = 3
_CONNECTIONS = 16
_SHARES = _ROUNDS + 3
"""Of the queries: one for each round, and for the warming, a lone client and the search page."""
_QUERIES_A_SECOND = 2500
_SCRIPT = """
local paths, at = {}, 0
function init(args) for line in io.lines(args[1]) do paths[#paths + 1] = wrk.format("GET", line) end end
function request() at = at % #paths + 1; return paths[at] end
function done(summary, latency)
  local e = summary.errors
  io.write(string.format('\\n{"requests": %d, "rate": %f, "median": %f, "p99": %f, "errors": %d}\\n',
    summary.requests, summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout))
end
"""


class Load(NamedTuple):
    label: str
    process: int
    url: str
    path: str
    """Up to where the query goes."""


def drawn_queries(documents, count):
    """Words and phrases as the other benchmarks draw them, each once."""
    kinds = drawn(documents, count * 3 // 2, seed=1)
    texts = list(dict.fromkeys(text for kind in ("words", "phrases") for text, _ in kinds[kind]))
    random.Random(1).shuffle(texts)
    return texts


def cpu_seconds(process):
    """Its own and its children's. See proc_pid_stat(5)."""
    ticks = 0
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = file.read_text().rpartition(")")[2].split()
            if process in (int(file.parent.name), int(fields[1])):
                ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def wrk(load, queries, connections, seconds, folder):
    (folder / "paths").write_text("\n".join(load.path + urlencode({"q": query}) for query in queries))
    (folder / "wrk.lua").write_text(_SCRIPT)
    options = f"-t1 -c{connections} -d{seconds}s --timeout 30s -s wrk.lua {load.url} -- paths".split()
    before = cpu_seconds(load.process)
    output = subprocess.run(["wrk", *options], cwd=folder, capture_output=True, text=True, check=True).stdout
    figures = json.loads(output.splitlines()[-1])
    cpu = (cpu_seconds(load.process) - before) * 1000 / max(figures["requests"], 1)
    # So that the next load does not wait behind what this one left in the queue.
    time.sleep(0.5)
    return figures | {"cpu": cpu, "repeats": len(queries) > 1 and figures["requests"] > len(queries)}


def show(load, connections, runs):
    middle = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    row = "{rate:,.0f} | {median:.2f} | {p99:.2f} | {cpu:.2f}".format(**middle)
    note = " (it ran out of queries, and repeated them)" * any(run["repeats"] for run in runs)
    print(f"| {load.label}{note} | {connections} | {row} | {sum(run['errors'] for run in runs)} |", flush=True)
    return middle


def compare(loads, shares, seconds, folder):
    """The first share warms, and each of the others is a round. Gives the medians of the rounds."""
    rounds = [[wrk(load, queries, _CONNECTIONS, seconds, folder) for load in loads] for queries in shares]
    return [show(load, _CONNECTIONS, runs) for load, *runs in zip(loads, *rounds[1:], strict=True)]


def measure_http(folder, queries, seconds, peers):
    alone, for_page, *shares = [queries[share::_SHARES] or queries for share in range(_SHARES)]
    print("| Route | Connections | Requests a second | Median, ms | p99, ms | CPU, ms a request | Errors |")
    print("|---|---|---|---|---|---|---|")
    with serve_process(folder) as (process, caller, _):
        search, page, health = (Load(path, process.pid, caller.url, f"{path}?") for path in ("/search", "/", "/health"))
        ours, *theirs = compare([search, *peers], shares, seconds, folder)
        # Each process loads the page's templates.
        wrk(page, shares[0], _CONNECTIONS, seconds, folder)
        others = [(load, alone, 1) for load in (search, *peers)]
        for load, some, connections in [*others, (page, for_page, _CONNECTIONS), (health, [""], _CONNECTIONS)]:
            show(load, connections, [wrk(load, some, connections, seconds, folder)])
        size = round(statistics.mean(len(caller.get("/search", q=query).data) for query in alone[:200]))

    def constant(environ, start_response):
        start_response("200 OK", [("Content-Length", str(size))])
        return [bytes(size)]

    with closing(Server()) as server, server.serving(constant):
        floor = Load(f"one process, a constant {size:,} bytes", os.getpid(), server.url, "/?")
        show(floor, _CONNECTIONS, [wrk(floor, [""], _CONNECTIONS, seconds, folder)])
    for peer in theirs:
        rate, cpu = ours["rate"] / peer["rate"], peer["cpu"] / ours["cpu"]
        print(f"\n{rate:.2f} times Meilisearch's searches a second; {cpu:.2f} times its searches for the same CPU")


def median_run(command, runs):
    def once():
        started = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""})
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(runs)) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--meilisearch", default=shutil.which("meilisearch"), help="by default, the one on the path")
    parser.add_argument("--keep", type=Path, help="a folder in which Meilisearch's index is kept between runs")
    parser.add_argument("--queries", type=Path)
    parser.add_argument("--seconds", type=int, default=10)
    arguments = parser.parse_args()
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        data = shutil.copytree(arguments.data, folder / "data")
        with sontra.open(data) as engine:
            for source in read_sources(engine.node):
                pause_source(engine.node, source.id)
            documents = documents_of(engine)
        given = arguments.queries and arguments.queries.read_text(encoding="utf-8-sig").splitlines()
        queries = given or drawn_queries(documents, _SHARES * arguments.seconds * _QUERIES_A_SECOND)
        print(f"{len(documents):,} documents, {len(queries):,} queries, no result cache\n", flush=True)
        peers = []
        if arguments.meilisearch:
            program, kept = Path(arguments.meilisearch).absolute(), arguments.keep or folder / "meilisearch"
            process, caller = running.enter_context(meilisearch(program, kept, documents))
            peers.append(Load(f"Meilisearch {caller.json('/version')['pkgVersion']}", process.pid, caller.url, SEARCH))
        measure_http(folder, queries, arguments.seconds, peers)
        search = median_run([*SONTRA, "search", "--data", data, "--", queries[0]], arguments.seconds)
        floor = median_run([sys.executable, "-c", "import numpy"], arguments.seconds)
        print(f"\n`sontra search`, start to exit: {search:.0f} ms (Python importing numpy: {floor:.0f} ms)")


if __name__ == "__main__":
    main()

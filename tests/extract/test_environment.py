"""Reading does not depend on the machine's tables, and keeps within a function's memory."""

import os
import subprocess
import sys

import pytest

from tests.support.files import pdf

BARE_TABLE = "import mimetypes; mimetypes.knownfiles.clear(); mimetypes.init()\n"
FOLDER = """
import sys
from sontra.crawl.fetch.fetcher import FetchRequest
from sontra.crawl.fetch.folders import FolderFetcher
from sontra.ledger.sources import Source
fetcher = FolderFetcher(Source(id="s", location=sys.argv[1], start="https://a.test/"))
print(*(fetcher.fetch(FetchRequest(f"https://a.test/{name}", {})).headers["content-type"] for name in sys.argv[2:]))
"""
READERS = """
import contextlib, pathlib, sys, time
from concurrent.futures import ThreadPoolExecutor
from sontra.extract.content import extract
from sontra.extract.isolation import MEMORY_BYTES

def children():
    count = 0
    for task in pathlib.Path("/proc/self/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # the thread has ended
            count += len((task / "children").read_text().split())
    return count

with ThreadPoolExecutor(2) as pool:
    body, most = sys.stdin.buffer.read(), 0
    readings = [pool.submit(extract, body, "https://a.test/a") for _ in range(2)]
    while not all(one.done() for one in readings):
        most = max(most, children())
        time.sleep(0.005)
print(most * MEMORY_BYTES, *(one.result().documents[0].text for one in readings))
"""


def python(program, *arguments, given=b"", **environment):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(
        command, input=given, env=os.environ | environment, stdout=subprocess.PIPE, check=True
    ).stdout.split()


def test_files_have_their_types_without_a_system_table(tmp_path):
    for name in ("a.XLSX", "b.sql"):
        (tmp_path / name).touch()
    assert python(BARE_TABLE + FOLDER, tmp_path, "a.XLSX", "b.sql") == [
        b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        b"application/sql",
    ]


@pytest.mark.skipif(not os.access(f"/proc/self/task/{os.getpid()}/children", os.R_OK), reason="needs Linux's /proc")
def test_readers_share_one_budget_of_memory():
    most, *texts = python(READERS, given=pdf(["tea"]), AWS_LAMBDA_FUNCTION_MEMORY_SIZE="1024")
    assert 0 < int(most) <= 0.6 * 1024 * 2**20
    assert texts == [b"tea", b"tea"]


def test_an_extraction_process_starts_without_the_libraries_that_few_pages_need():
    program = "import sys, sontra.extract.child; print(*{'numpy', 'lxml'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program]).split() == []

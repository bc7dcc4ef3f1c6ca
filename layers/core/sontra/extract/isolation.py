"""Extraction in a subprocess, and its limits of time and memory.

A few kilobytes of PDF can inflate to gigabytes or loop for ever inside native code, where no check of ours runs.
Only a process can be held to a time and a size, and lost without losing the crawl. It is spoken to through pipes,
since Lambda lacks the shared memory that `multiprocessing` needs.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import IO

import msgspec

from sontra.extract.results import Cause, Extracted, Fetched, Unreadable

SECONDS = 60
CORES, _MOST_BYTES = os.cpu_count() or 1, 1_200_000_000
_BUDGET = int(os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", 0)) * 600_000 or CORES * _MOST_BYTES
"""For all isolated files together. On Lambda, running out of memory would end the crawl, so they get only a share."""
MEMORY_BYTES = min(_MOST_BYTES, _BUDGET)

# A small budget means fewer processes rather than smaller ones, so that a file's fate does not depend on others.
AT_ONCE = min(CORES, _BUDGET // MEMORY_BYTES)
_slots = threading.BoundedSemaphore(AT_ONCE)


class ExtractorProcess:
    """A running `extract.child`. Several threads may use it at once."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self._process, self._requests, self._replies = process, process.stdin, process.stdout
        self._writing, self._reading = threading.Lock(), threading.Lock()

    @classmethod
    def start(cls, *, isolated: bool) -> "ExtractorProcess":
        """Unless it is isolated, it refuses the bodies that must be."""
        return cls(start_child("sontra.extract.child", 2 * SECONDS if isolated else 0))

    def extract(self, fetched: Fetched) -> Extracted | Unreadable | None:
        """None once the process has ended."""
        with suppress(OSError, ValueError):
            # The next body is sent while this one is being extracted, and the replies are taken in the same order.
            with self._writing:
                send(self._requests, fetched)
                self._reading.acquire()
            try:
                data = receive(self._replies)
            finally:
                self._reading.release()
            reply = msgspec.msgpack.decode(data, type=Extracted | tuple[Cause, str]) if data else None
            return Unreadable(*reply) if isinstance(reply, tuple) else reply
        return None

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()


def extract_isolated(fetched: Fetched, seconds: float = SECONDS) -> Extracted:
    """Each file has a new process, so that none can affect the next."""
    with _slots, closing(ExtractorProcess.start(isolated=True)) as process:
        timer = threading.Timer(seconds, process.kill)
        timer.daemon = True
        started = time.monotonic()
        timer.start()
        result = process.extract(fetched)
        timer.cancel()
    if isinstance(result, Extracted):
        return result
    if result is None and time.monotonic() - started >= seconds:
        raise Unreadable("too large", f"reading it takes longer than the limit of {seconds:g} seconds")
    raise result or Unreadable(
        "broken", f"the file is broken, or needs more than {MEMORY_BYTES:,} bytes of memory to read"
    )


def start_child(
    module: str, cpu_seconds: int, *arguments: str, variables: Mapping[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    """Its first two arguments are those of `confine`. It needs no credentials, so it gets none."""
    command = [sys.executable, "-P", "-m", module, str(MEMORY_BYTES), str(cpu_seconds), *arguments]
    environment = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "SYSTEMROOT") if name in os.environ}
    environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    environment |= variables or {}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)


def confine(memory_bytes: int, cpu_seconds: int) -> None:
    """Hold this process to these limits. That of CPU time, unless 0, ends it if its parent was killed."""
    if sys.platform == "linux":
        import resource

        for kind, most in ((resource.RLIMIT_AS, memory_bytes), (resource.RLIMIT_CPU, cpu_seconds)):
            hard = resource.getrlimit(kind)[1]
            if most:
                resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def send(pipe: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    pipe.write(len(data).to_bytes(4, "little") + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """Empty once the other end has closed."""
    size = int.from_bytes(pipe.read(4), "little")
    data = pipe.read(size)
    return data if len(data) == size else b""

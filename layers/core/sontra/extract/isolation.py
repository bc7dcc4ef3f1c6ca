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
_PIPE_BYTES = 1 << 20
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
        self._writing = threading.Lock()
        self._last_reply = threading.Lock()
        """Held until the reply to the last request has been read."""

    @classmethod
    def start(cls, *, isolated: bool) -> "ExtractorProcess":
        """Unless it is isolated, it refuses the bodies that must be."""
        return cls(start_child("sontra.extract.child", 2 * SECONDS if isolated else 0))

    def extract(self, fetched: Fetched) -> Extracted | Unreadable | None:
        """None once the process has ended."""
        with suppress(OSError, ValueError):
            # Bodies queue in the pipe, so that the process never waits for a thread. Replies come in the same order.
            own_reply = threading.Lock()
            with own_reply:
                with self._writing:
                    send(self._requests, fetched)
                    reply_before, self._last_reply = self._last_reply, own_reply
                with reply_before:
                    data = receive(self._replies)
            reply = msgspec.msgpack.decode(data, type=Extracted | tuple[Cause, str]) if data else None
            return Unreadable(*reply) if isinstance(reply, tuple) else reply
        return None

    def widen_pipes(self) -> None:
        """Make room for a few dozen pages each way, where the system allows it."""
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError, ValueError):
                for pipe in (self._requests, self._replies):
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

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

"""Running crawl functions from a command: the schedule's work, without its minute of waiting."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sontra.crawl.frontier.leases import drop_lease
from sontra.crawl.frontier.leasing import Leasing
from sontra.crawl.jobs import Job, JobReport
from sontra.crawl.render.chromium import has_chromium
from sontra.errors import SontraError
from sontra.ledger.hosts import Host, change_host
from sontra.ledger.membership import read_membership
from sontra.ledger.sources import Source
from sontra.node import Node
from sontra.threads import in_background

STOPPING_SECONDS = 5
POLL_SECONDS = 0.25
_FUNCTION_SECONDS = 900


class _Ended(NamedTuple):
    region: str
    job: Job
    result: JobReport | Exception


class Dispatcher:
    def __init__(self, node: Node, index_every: float = 0) -> None:
        self.fetched = 0
        self.published = 0
        self.changed = 0
        self.failures = 0
        """Since a job last succeeded."""
        self._node = node
        self._index_every = index_every
        self._running: dict[str, Job] = {}
        self._ended: SimpleQueue[_Ended | None] = SimpleQueue()
        self._avoided: set[str] = set()
        self._has_browser = "render" in node.lacks and has_chromium()

    @property
    def running(self) -> bool:
        return bool(self._running)

    def start(self, sources: Mapping[str, Source], hosts: Iterable[Host]) -> list[Host]:
        """Lease what can be leased and start work on it. Gives the hosts that someone could work on at all."""
        leasing = Leasing(
            self._node, read_membership(self._node), sources, avoided=self._avoided, has_browser=self._has_browser
        )
        workable = [
            host for host in hosts if host.source not in sources or self._can_read(leasing, sources[host.source])
        ]
        for region, job in leasing.jobs(workable):
            self._running[job.ticket] = job
            here = sources[job.hosts[0][0]].folder and not self._node.platform.on_operators_machine
            in_background(self._run, region, job, here or job.function in self._node.lacks)
        return workable

    def wait(self, seconds: float) -> None:
        """Until a job ends, `interrupt` is called or the time is up. Raises the job's failure."""
        try:
            ended = self._ended.get(timeout=seconds)
        except Empty:
            return
        if ended is None:
            return
        del self._running[ended.job.ticket]
        if isinstance(ended.result, Exception):
            self._avoided.add(ended.region)
            self._free(ended.job)
            raise ended.result
        self._avoided.discard(ended.region)
        self.failures = 0
        self.fetched += ended.result.fetched
        self.published += ended.result.published
        self.changed += ended.result.changed

    def interrupt(self) -> None:
        self._ended.put(None)

    def stop(self) -> None:
        """Ask the workers that were started from here to save what they have and end, and wait a little for them."""
        until = time.monotonic() + STOPPING_SECONDS

        def revoked(host: Host) -> Host:
            return host.revoked(lambda lease: lease.ticket in self._running)

        with suppress(SontraError):
            for source, name in [key for job in list(self._running.values()) for key in job.hosts]:
                change_host(self._node, source, name, revoked)
            while self.running and time.monotonic() < until:
                self.wait(POLL_SECONDS)

    def _can_read(self, leasing: Leasing, source: Source) -> bool:
        elsewhere = (
            source.folder and not self._node.platform.on_operators_machine and not Path(source.location).is_dir()
        )
        return bool(leasing.regions_for(source)) and not elsewhere

    def _run(self, region: str, job: Job, here: bool) -> None:
        node, payload = self._node, msgspec.msgpack.encode(replace(job, index_every=self._index_every))
        try:
            if here:
                from sontra.crawl.worker import handle

                reply = handle(node, payload, node.clock.now() + _FUNCTION_SECONDS)
            else:
                reply = node.invoker.call(region, job.function, payload, _FUNCTION_SECONDS)
            self._ended.put(_Ended(region, job, msgspec.msgpack.decode(reply, type=JobReport)))
        except Exception as error:
            self._ended.put(_Ended(region, job, error))

    def _free(self, job: Job) -> None:
        with suppress(SontraError):
            for source, name in job.hosts:
                drop_lease(self._node, source, name, job.ticket)

"""When the next request to a host may start: its delay, its host locks, its back-off and the requests in flight."""

import math

from sontra.crawl.fetch.fetcher import Fetcher
from sontra.crawl.frontier.host_locks import HeldLock, HostLocks
from sontra.crawl.policy.politeness import PARALLEL, Backoff
from sontra.extract.addresses import parts_of
from sontra.ledger.sources import Source
from sontra.ledger.urls import Url

_MOST_UNJUDGED = 4 * PARALLEL
"""Enough pages to keep extraction busy while the worker claims or saves."""


class Pacer:
    def __init__(self, locks: HostLocks, source: Source, seat: int, crawl_delay: float) -> None:
        self.crawl_delay = crawl_delay
        """What robots.txt asks for."""
        self.resume_at = 0.0
        self.backoff = Backoff()
        self.in_flight: list[Url | None] = []
        """None stands for robots.txt, or for an address that cannot exist."""
        self._downloaded: set[str] = set()
        self._locks = locks
        self._source = source
        self._seat = seat
        self._held: list[HeldLock] = []

    @property
    def delay(self) -> float:
        return 0 if self._source.folder else max(self._source.options.delay, self.crawl_delay)

    @property
    def ready_at(self) -> float:
        return max(self.resume_at, self.backoff.ready_at, *(lock.ready_at for lock in self._held))

    @property
    def busy(self) -> bool:
        """The next request must wait for one that is in flight."""
        serial = self.delay or self.backoff.slowed or self._source.options.order == "depth" or None in self.in_flight
        unjudged = len(self.in_flight)
        is_full = unjudged >= (1 if serial else min(PARALLEL + len(self._downloaded), _MOST_UNJUDGED))
        return is_full or any(lock.busy for lock in self._held)

    @property
    def locked_until(self) -> float:
        return min((lock.expires for lock in self._held), default=math.inf)

    def lock(self, source: Source, host: str, fetcher: Fetcher) -> bool:
        """False while another worker has the host, or a server that several of the source's hosts may share."""
        if self._held or not self.delay:
            return True
        seat = 0 if self.crawl_delay else self._seat
        names = [f"{host}/{seat}"]
        if source.options.scope == "domain" or source.options.linked_documents or source.former:
            names.append(f"{source.id}/{fetcher.address_of(parts_of(f'http://{host}/').host)}/{seat}")
        for name in names:
            if (lock := self._locks.acquire(name, self.delay)) is None:
                return False
            self._held.append(lock)
        return True

    def unlock(self) -> None:
        while self._held:
            self._locks.release(self._held.pop())

    def pause_until(self, time: float) -> None:
        self.resume_at = time

    def set_crawl_delay(self, seconds: float, now: float) -> None:
        """The locks were taken for the former delay, so they are taken anew."""
        self.crawl_delay = seconds
        self.resume_at = now + self.delay
        self.unlock()

    def begin(self, url: Url | None) -> None:
        self.in_flight.append(url)
        for lock in self._held:
            lock.busy = True

    def note_downloaded(self, url: Url) -> None:
        """It came whole and needs no more requests, so another may start while it is read. Fetching threads call it."""
        self._downloaded.add(url.url)

    def end(self, url: Url | None, ended: float) -> None:
        self.in_flight.remove(url)
        self._downloaded.discard(url.url if url else "")
        for lock in self._held:
            # From the end of one request to the start of the next, so that the server never sees less.
            lock.busy, lock.ready_at = False, ended + lock.delay

    def cancel(self, now: float) -> list[Url]:
        """Stop waiting for the requests in flight, and give their URLs."""
        urls = list(self.in_flight)
        for url in urls:
            self.end(url, now)
        return list(filter(None, urls))

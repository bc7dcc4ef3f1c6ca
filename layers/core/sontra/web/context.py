"""What every handler is given besides the request."""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

from sontra.errors import SontraError
from sontra.logs import log
from sontra.node import Node
from sontra.rights import PUBLIC, Rights
from sontra.routing.deadline import Deadline
from sontra.search.request import SearchRequest
from sontra.search.results import Results
from sontra.serving.router import Router
from sontra.serving.widening import Answered
from sontra.serving.wiring import build_router
from sontra.settings import Settings
from sontra.web.query_counts import QueryCounter
from sontra.web.search_totals import SearchMeter

_FRESH_SECONDS = 10


class Caller(NamedTuple):
    """Who a request is from, as far as searching goes."""

    rights: Rights = PUBLIC
    key: str = ""
    """The key or token that was accepted."""
    expires: float | None = None


class Context:
    """One for each function or server, shared by its threads. A route's guard gives a copy that knows the caller."""

    caller = Caller()

    def __init__(self, node: Node, router: Router | None = None, writers: int = 1) -> None:
        """`writers` is how many processes may well write their counts at the same moment."""
        self.node = node
        self.router = router or build_router(node)
        self.query_counter = QueryCounter(node, writers)
        self.search_meter = SearchMeter(node, writers)
        self.flush_all: Callable[[], None] = self.flush
        """Comes before the counts are read. A server puts one here that reaches all its processes."""
        self.check_others: Callable[[], None] = lambda: None
        """A server puts one here that raises if another of its processes cannot search."""
        self.allows_origin: Callable[[str], bool] = lambda origin: False
        """Whether the operator has named another site as one whose pages may use MCP."""

    def flush(self) -> None:
        self.query_counter.flush()
        self.search_meter.flush()

    def for_caller(self, caller: Caller) -> "Context":
        if caller == self.caller:
            return self
        bound = copy(self)
        bound.caller = caller
        return bound

    def settings(self) -> Settings:
        """As this region's root has them, so that no request for content waits on the ledger."""
        return self.router.root().settings

    def search(self, request: SearchRequest, profile: str, deadline: Deadline, *, count: bool = True) -> Results:
        """Search within a profile, log the search, and count its query."""
        return self.answer(request, profile, deadline, count=count).results

    def answer(self, request: SearchRequest, profile: str, deadline: Deadline, *, count: bool = True) -> Answered:
        found = self._metered(request, profile, deadline)
        results = found.results
        metrics = {"search_ms": results.took_ms, "partial": int(results.partial)}
        log("search", metrics, regions=[region.name for region in results.regions])
        if count and request.limit and not request.offset:
            self.count_query(request.q, results)
        return found

    def count_query(self, query: str, results: Results) -> None:
        """For the operator's report. A member's is left out, since it may quote what is restricted."""
        if self.settings().count_queries and self.caller.rights.is_public and not results.partial:
            self.query_counter.add(query, found=bool(results.total or results.pinned) and not results.corrected)

    def suggest(self, text: str, limit: int, profile: str, deadline: Deadline) -> list[str]:
        return self.router.suggest(text, limit, profile, deadline, rights=self.caller.rights)

    def _metered(self, request: SearchRequest, profile: str, deadline: Deadline) -> Answered:
        try:
            found = self.router.answer(request, profile, deadline, rights=self.caller.rights)
        except Exception as error:
            self.search_meter.add("refused" if isinstance(error, SontraError) and error.status < 500 else "failed")
            raise
        results = found.results
        self.search_meter.add("partial" if results.partial else "found" if results.total else "empty", results.took_ms)
        return found

    def cache_control(self, cacheable: bool = True) -> str:
        """For a reply that shows content."""
        is_shared = cacheable and self.caller == Caller() and not self.settings().private
        return f"public, max-age={_FRESH_SECONDS}" if is_shared else "no-store"


def is_cacheable(results: Results) -> bool:
    """A partial or empty reply is soon put right, by a region's return or by the crawl. So is a cold model."""
    return bool(results.total) and not results.partial and results.meaning != "unavailable"

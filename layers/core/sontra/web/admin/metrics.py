"""`GET /metrics`, for Prometheus. It reads what is stored, so any region reports on the whole engine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import accumulate
from typing import get_args

from chalice.app import Request, Response
from msgspec.structs import asdict
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from sontra.cluster.copies import count_by_region
from sontra.cluster.state import read_cluster_state
from sontra.errors import SontraError
from sontra.indexing.batches import waiting_batches
from sontra.ledger.refusal import read_refusal
from sontra.ledger.sources import read_sources
from sontra.operations.monitoring.status import SourceStatus, source_status
from sontra.web.context import Context
from sontra.web.responses import reply
from sontra.web.search_totals import BOUNDS_MS, Outcome, Totals, read_totals

_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_TROUBLES = ("held", "stale", "shrunk", "failing")

Row = Sequence[str | float]
"""The labels' values, then the figure."""


def show(context: Context, request: Request) -> Response:
    return reply(generate_latest(_Engine(context)), _MEDIA_TYPE)


class _Engine(Collector):
    def __init__(self, context: Context) -> None:
        self._context = context

    def collect(self) -> Iterator[Metric]:
        """A part that cannot be read is left out and flagged, since the others matter most just then."""
        parts: dict[str, Callable[[Context], Iterable[Metric]]] = {
            "searches": _searches,
            "regions": _regions,
            "index": _index,
            "ledger": _ledger,
        }
        read = {}
        for name, part in parts.items():
            with suppress(SontraError):
                read[name] = list(part(self._context))
                yield from read[name]
        yield _gauge("readable", "Whether that part could be read.", ["part"], ((one, one in read) for one in parts))


def _searches(context: Context) -> Iterator[Metric]:
    context.flush_all()
    totals: dict[str, Totals] = {}
    for region in context.router.root().membership.live:
        with suppress(SontraError):
            totals[region] = read_totals(context.node.bucket_of(region))
    counts = ((name, kind, one.outcomes.get(kind, 0)) for name, one in totals.items() for kind in get_args(Outcome))
    yield _counter("searches", "Searches, by the region that was asked.", ["region", "outcome"], counts)
    latency = HistogramMetricFamily("sontra_search_duration_seconds", "Of answered searches.", labels=["region"])
    for region, one in totals.items():
        within = accumulate(one.within_ms.get(bound, 0) for bound in BOUNDS_MS)
        buckets = [(str(bound / 1000), count) for bound, count in zip(BOUNDS_MS, within, strict=True)]
        latency.add_metric([region], [*buckets, ("+Inf", one.answered)], one.total_ms / 1000)
    yield latency


def _regions(context: Context) -> Iterator[Metric]:
    regions, silent = context.router.overview().regions, read_cluster_state(context.node).unreachable
    up = ((one.name, one.status not in ("down", "failing") and one.name not in silent) for one in regions)
    yield _gauge("region_up", "Whether the region and its bucket answer.", ["region"], up)
    costs = ((one.name, one.cost_ms / 1000) for one in regions if one.cost_ms is not None and one.status == "up")
    yield _gauge("region_latency_seconds", "What a call to it is expected to take, from here.", ["region"], costs)


def _index(context: Context) -> Iterator[Metric]:
    node = context.node
    yield _gauge("documents", "Searchable documents, by their home.", ["region"], count_by_region(node).items())
    waiting = {batch.name for batch in waiting_batches(node, read_cluster_state(node))}
    yield _gauge("batches_waiting", "Batches of changes that some shard may still lack.", [], [[len(waiting)]])


def _ledger(context: Context) -> Iterator[Metric]:
    is_refused = bool(read_refusal(context.node))
    yield _gauge("configuration_refused", "Whether sontra.toml could not be applied.", [], [[is_refused]])
    yield from _sources(context)


def _sources(context: Context) -> Iterator[Metric]:
    node = context.node
    sources = [(source.safe_label, source_status(node, source)) for source in read_sources(node)]

    def rows(figures: Callable[[SourceStatus], Iterable[Row]]) -> Iterator[Row]:
        return ((one.id, label, *row) for label, one in sources for row in figures(one))

    by, now = ["id", "source"], node.clock.now()
    yield _gauge("source_pages", "Pages in the index.", by, rows(lambda one: [[one.pages]]))
    yield _gauge("source_paused", "Whether it is paused.", by, rows(lambda one: [[one.state == "paused"]]))
    yield _gauge("source_urls", "URLs by state.", [*by, "state"], rows(lambda one: asdict(one.urls).items()))
    causes = rows(lambda one: one.causes.items())
    yield _gauge("source_urls_by_cause", "URLs that failed, are left out or have a remark.", [*by, "cause"], causes)
    yield _counter("source_fetches", "Fetches that succeeded.", by, rows(lambda one: [[one.answers]]))
    overdue = rows(lambda one: [[_overdue(one, now)]])
    yield _gauge("source_overdue_seconds", "For how long a visit has been due.", by, overdue)
    troubles = rows(lambda one: [(kind, kind in one.troubles) for kind in _TROUBLES])
    yield _gauge("source_trouble", "What `sontra status --check` fails on.", [*by, "kind"], troubles)


def _overdue(source: SourceStatus, now: float) -> float:
    return max(0, now - datetime.fromisoformat(source.next_visit).timestamp()) if source.next_visit else 0


def _gauge(name: str, about: str, labels: list[str], rows: Iterable[Row]) -> Metric:
    return _filled(GaugeMetricFamily(f"sontra_{name}", about, labels=labels), rows)


def _counter(name: str, about: str, labels: list[str], rows: Iterable[Row]) -> Metric:
    return _filled(CounterMetricFamily(f"sontra_{name}", about, labels=labels), rows)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, rows: Iterable[Row]) -> Metric:
    for *labels, figure in rows:
        family.add_metric(list(map(str, labels)), float(figure))
    return family

"""A month's bill for one region: measured usage, scaled to a workload and priced."""

import math
from collections.abc import Callable
from importlib.resources import files

import msgspec
from msgspec import Struct

from sontra_infra import optional_usage, prices
from sontra_infra.concurrency import DEFAULT_RATE
from sontra_infra.usage import GB, LOG_BYTES, Usage

MONTH_DAYS = 365 / 12
MANY_HOSTS = 20
FETCH_SECONDS = 0.25
"""Assumed of the sites. The measurement's own pages answer at once."""
CRAWL_GB = 1.0
_HOSTS_IN_A_FUNCTION = 100
_STATISTICS_WRITES_A_DAY = 288
"""A router writes its counts of queries, its totals of searches and its latency every five minutes."""
_ALARMS = 2
_START_GB_SECONDS = 2.0
"""Assumed of a cold start, which Lambda bills: a second of a whole core, of which imports were measured as 0.4."""
_IDLE_MINUTES, _LIFE_MINUTES = 10, 120
"""Assumed: how long Lambda keeps a copy of a function that is not used, and one that is."""
_MONTH_MINUTES = MONTH_DAYS * 1440
_PAGE_BYTES = 25_000
"""Assumed of a visit to the search page: its results, script, style and icon, compressed."""
_PAGE_FILES = 3
_WORKERS = 3


class Crawl(Struct, frozen=True):
    """For one page, from the schedule's event to final ranking, at a delay of one second."""

    new: Usage
    revisit: Usage
    """With a tenth of the pages changed."""


class Measured(Struct, frozen=True):
    """What `python -m tests.benchmarks.usage` found."""

    pages: int
    tick: Usage
    one_host: Crawl
    many_hosts: Crawl
    warm_query: Usage
    """Its function already holds the blocks that it needs."""
    unseen_query: Usage
    """Its function has just read the index's heads, and none of this query's words."""
    reply_bytes: float
    bucket_bytes: float
    ledger_bytes: float


class Workload(Struct, frozen=True):
    pages: int = 100_000
    hosts: int = 20
    revisit_days: float = 7
    changed: float = 0.1
    delay: float = 1
    queries: int = 100_000
    schedule_minutes: float = 1
    visits: int | None = None
    """To the search page, by a browser that does not have its files. None is one for ten queries."""
    cached: int | None = None
    """Cached copies shown. None is one for a hundred queries."""
    cached_kb: float = 200
    log_days: int = 14
    rate: int = DEFAULT_RATE
    cached_rate: int = 1
    meaning: bool = False
    passages: float = 10
    """Of a page."""
    rendered: int = 0
    """How many of the pages."""
    scanned: int = 0
    """Pages of scans, in all files."""


class Bill(Struct, frozen=True):
    """In dollars."""

    workload: Workload
    prices: str
    monthly: dict[str, float]
    total: float
    first_crawl: float
    warm_queries_per_dollar: int
    unseen_queries_per_dollar: int
    crawl_days: float
    """How long one round of all pages takes at this delay."""


def read_measured() -> Measured:
    return msgspec.json.decode((files("sontra_infra") / "usage.json").read_bytes(), type=Measured)


def bill(workload: Workload, measured: Measured) -> Bill:
    crawl_days = workload.pages / workload.hosts * (workload.delay + FETCH_SECONDS) / 86_400
    visits = workload.pages * MONTH_DAYS / max(workload.revisit_days, crawl_days)
    ticks = _MONTH_MINUTES / workload.schedule_minutes
    new = _per_page(workload, measured, lambda crawl: crawl.new)
    revisit = _per_page(workload, measured, lambda crawl: crawl.revisit)
    # Each further change is priced as a new page, which is a little more than it costs.
    revisit += max(0.0, workload.changed - 0.1) / 0.9 * max(0.0, new - revisit)
    serving = prices.API_REQUEST + measured.reply_bytes / GB * prices.GB_TO_INTERNET
    stored = measured.bucket_bytes * prices.S3_GB_MONTH + measured.ledger_bytes * prices.LEDGER_GB_MONTH
    visitors = workload.queries / 10 if workload.visits is None else workload.visits
    copies = workload.queries / 100 if workload.cached is None else workload.cached
    page_files = visitors * _PAGE_FILES
    work = visits * (measured.one_host if workload.hosts < MANY_HOSTS else measured.many_hosts).revisit.invocations
    sent = workload.queries * measured.reply_bytes + visitors * _PAGE_BYTES
    sent += copies * workload.cached_kb * 1000
    starts = ticks if workload.schedule_minutes > _IDLE_MINUTES else _MONTH_MINUTES / _LIFE_MINUTES
    starts += _cold_starts(workload.queries) + _cold_starts(copies) + _WORKERS * _cold_starts(work / _WORKERS)
    logged = (ticks + workload.queries + page_files + copies + work) * LOG_BYTES
    monthly = {
        "alarms": _ALARMS * prices.ALARM_MONTH,
        "schedule": measured.tick.dollars * ticks,
        "storage": workload.pages * stored / GB,
        "revisits": visits * revisit,
        "queries": workload.queries * (measured.unseen_query.dollars + prices.API_REQUEST),
        "pages": page_files * (Usage(invocations=1).dollars + prices.API_REQUEST)
        + copies * (measured.unseen_query.dollars + prices.API_REQUEST),
        "transfer": sent / GB * prices.GB_TO_INTERNET,
        "start-up": starts * _START_GB_SECONDS * prices.LAMBDA_GB_SECOND,
        "log storage": logged / GB * workload.log_days / MONTH_DAYS * prices.LOG_GB_MONTH,
        "statistics": min(workload.queries, MONTH_DAYS * _STATISTICS_WRITES_A_DAY) * Usage(gets=3, puts=3).dollars,
    }
    once, embedding, reading = _first_optional(workload, measured), _embedding(workload), reading_vectors(workload)
    monthly |= _monthly_optional(workload, once, MONTH_DAYS / max(workload.revisit_days, crawl_days))
    return Bill(
        workload,
        f"us-east-1, {prices.DATE}",
        monthly,
        sum(monthly.values()),
        workload.pages * new + sum(once.values()),
        int(1 / (measured.warm_query.dollars + embedding.dollars + serving)),
        int(1 / ((measured.unseen_query + embedding + reading).dollars + serving)),
        crawl_days,
    )


def reading_vectors(workload: Workload) -> Usage:
    return optional_usage.reading_vectors(workload.pages * workload.passages) if workload.meaning else Usage()


def _embedding(workload: Workload) -> Usage:
    return optional_usage.query(workload.pages * workload.passages) if workload.meaning else Usage()


def _first_optional(workload: Workload, measured: Measured) -> dict[str, float]:
    """Each optional function's work on all pages, once. Indexing a page again, with its vectors, is priced as new."""
    new_page = measured.many_hosts.new.dollars
    waiting = (workload.delay + FETCH_SECONDS) / min(workload.hosts, _HOSTS_IN_A_FUNCTION)
    work = {
        "meaning": workload.meaning * workload.pages * (optional_usage.PASSAGE.dollars * workload.passages + new_page),
        "rendering": workload.rendered * optional_usage.rendered_page(waiting).dollars,
        "scans": workload.scanned * optional_usage.SCANNED_PAGE.dollars,
    }
    return {name: dollars for name, dollars in work.items() if dollars}


def _monthly_optional(workload: Workload, once: dict[str, float], rounds: float) -> dict[str, float]:
    """An unchanged shell does not prove an unchanged page, so only rendering is repeated at every visit."""
    monthly = {name: cost * rounds * (1 if name == "rendering" else workload.changed) for name, cost in once.items()}
    if workload.meaning:
        starts = (optional_usage.LOADING + Usage(gb_seconds=_START_GB_SECONDS)) * (_MONTH_MINUTES / _LIFE_MINUTES)
        searches = (_embedding(workload) + reading_vectors(workload)) * workload.queries
        used = starts + searches + optional_usage.WARMING_A_MINUTE * _MONTH_MINUTES
        stored = optional_usage.MODEL_BYTES + workload.pages * workload.passages * optional_usage.PASSAGE_BYTES
        monthly["meaning"] = monthly.get("meaning", 0) + used.dollars + stored / GB * prices.S3_GB_MONTH
    return monthly


def _cold_starts(invocations: float) -> float:
    """In a month, of invocations that come at random: after each long gap, and whenever a copy in use is retired."""
    after_gap = math.exp(-invocations / _MONTH_MINUTES * _IDLE_MINUTES)
    return invocations * after_gap + (1 - after_gap) * _MONTH_MINUTES / _LIFE_MINUTES


def _per_page(workload: Workload, measured: Measured, of: Callable[[Crawl], Usage]) -> float:
    """A page costs its own work, and the seconds for which a function runs on its account.

    Those seconds are the delay, shared among the hosts that one function serves. Two measurements tell them apart.
    """
    alone, shared = of(measured.one_host).dollars, of(measured.many_hosts).dollars
    per_second = max((alone - shared) / (1 - 1 / MANY_HOSTS), CRAWL_GB * prices.LAMBDA_GB_SECOND)
    seconds = (workload.delay + FETCH_SECONDS) / min(workload.hosts, _HOSTS_IN_A_FUNCTION)
    return shared + per_second * max(0.0, seconds - 1 / MANY_HOSTS)

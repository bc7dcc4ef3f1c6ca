"""`sontra crawl`, and the part of it that `sontra serve` shares."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, fields
from functools import cached_property, wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from msgspec.structs import replace

from sontra.cli.crawl_options import check_source, with_separate, with_source_options
from sontra.cli.reports import progress_line, show_summary
from sontra.cli.target import Target, with_regions, with_target
from sontra.cli.terminal import show, show_json, tell
from sontra.cluster.source_mirror import mirror_sources
from sontra.crawl.frontier.editing import refetch
from sontra.crawl.frontier.overlaps import share_rules
from sontra.crawl.render.admission import hosts_asked_for
from sontra.errors import NotFound, SontraError
from sontra.ledger.refusal import clear_refusal
from sontra.ledger.sources import Source, read_sources
from sontra.ledger.urls import read_urls
from sontra.node import Node
from sontra.operations.columns import unfilled_fields
from sontra.operations.config.applying import apply_configuration
from sontra.operations.config.differences import Setup, changes_between
from sontra.operations.config.reading import Configuration, read_configuration
from sontra.operations.config.rehearsal import rehearsal_of
from sontra.operations.pages.explaining import Explanation, explain
from sontra.operations.pages.problems import list_problems
from sontra.operations.sources.crawling import Progress, Summary, crawl_until_done
from sontra.operations.sources.managing import add_or_refresh, change_sources, recrawl_source
from sontra.operations.sources.options import CUMULATIVE, without_removals
from sontra.operations.sources.refreshing import Page

_CONFIGURATION = Path("sontra.toml")


@dataclass
class CrawlRequest:
    locations: tuple[str, ...]
    changes: dict[str, object]
    again: bool
    config: Path | None
    overwrite: bool = False
    separate: bool = False
    dry_run: bool = False

    @property
    def path(self) -> Path:
        return self.config or _CONFIGURATION

    @cached_property
    def configuration(self) -> Configuration | None:
        return read_configuration(self.path, os.environ) if self.config or self.path.is_file() else None

    def check(self, target: Target) -> None:
        """Refuse bad input before an engine is made or changed."""
        for location in self.locations:
            check_source(target, location, self.changes)
        if "name" in self.changes and len(self.locations) != 1:
            raise click.UsageError("--name names one source, so give exactly one")
        if "groups" in self.changes and not self.locations:
            raise click.UsageError("--groups and --public hold for the sources that are named, so name at least one")
        _ = self.configuration

    @property
    def names_sources(self) -> bool:
        return bool(self.locations or (self.configuration and self.configuration.sources))


def with_crawl_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the sources, their options, `--again` and `--config`, and pass them on as `request`."""

    @click.argument("locations", metavar="[SOURCE]...", nargs=-1)
    @click.option("--again", is_flag=True, help="Make every known URL due now, once.")
    @click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Sources and settings (default: sontra.toml, if there is one).",
    )
    @click.option("--overwrite", is_flag=True, help="Let sontra.toml replace what was set in the console or by flags.")
    @click.option("--dry-run", is_flag=True, help="Show what sontra.toml and the flags would change, and stop.")
    @with_separate
    @with_source_options
    @wraps(command)
    def run(**given: Any) -> None:
        request = CrawlRequest(**{field.name: given.pop(field.name) for field in fields(CrawlRequest)})
        command(request=request, **given)

    return run


def prepare(node: Node, request: CrawlRequest) -> list[Source | Page]:
    """Apply the configuration and the flags. Gives the sources and pages that were named, or else all sources."""
    changes = request.changes
    if request.configuration:
        # Patterns and headers add to the file's, below.
        flags = {name: value for name, value in without_removals(changes).items() if name not in CUMULATIVE}
        given = {} if request.locations else flags
        for notice in apply_configuration(
            node, request.configuration, given, overwrite=request.overwrite, named=request.locations
        ):
            tell(notice)
        clear_refusal(node, request.path)
    named = [
        add_or_refresh(node, location, changes, typed=True, separate=request.separate, tell=tell)
        for location in request.locations
    ]
    if changes and not named:
        change_sources(node, changes)
    # For an engine of format 1, a start that has moved, and a command that was cut short.
    share_rules(node)
    mirror_sources(node)
    known = [source for source in read_sources(node) if source.state != "removing"]
    for source in known if request.again else ():
        recrawl_source(node, source.id)
    for source in [one.source if isinstance(one, Page) else one for one in named] or known:
        if source.state == "paused":
            tell(f"{source.label} is paused. `sontra source resume {source.id}` lets it go on")
    return named or [*known]


def show_dry_run(target: Target, request: CrawlRequest, regions: str | None, replicas: str | None) -> None:
    with ExitStack() as opened:
        try:
            engine = opened.enter_context(target.open())
        except NotFound:
            if target.stack:
                raise
            scratch = Target(Path(opened.enter_context(TemporaryDirectory())), None)
            engine = opened.enter_context(scratch.create(regions, replicas))
        rehearsal = rehearsal_of(engine.node)
        before = Setup.of(rehearsal)
        prepare(rehearsal, request)
        changes = changes_between(before, Setup.of(rehearsal))
    for change in changes:
        show(f"Would {change}")
    tell("This was a dry run, and changed nothing." if changes else "No setting or source would change.")


def _crawl(node: Node, pages: list[Page], progress: Progress) -> tuple[Summary, list[tuple[Explanation, bool]]]:
    """Also says what became of each page that was named, and whether it has just left the index."""
    before = [explain(node, page.url) for page in pages]
    summary = crawl_until_done(node, progress)
    after = [explain(node, page.url) for page in pages]
    moved = [new.moved_to for old, new in zip(before, after, strict=True) if new.moved_to != old.moved_to]
    # A redirect that is new leads to a page that was not made due with it.
    if targets := [url.url for url in read_urls(node, list(filter(None, moved))) if url and url.source]:
        refetch(node, targets)
        more = crawl_until_done(node, progress)
        totals = {name: getattr(summary, name) + getattr(more, name) for name in ("fetched", "published", "recognised")}
        summary = replace(more, **totals)
    return summary, [(new, old.indexed and not new.indexed) for old, new in zip(before, after, strict=True)]


def _hosts_to_allow(node: Node) -> list[str]:
    return hosts_asked_for(problem.reason for problem in list_problems(node, cause="render_blocked", limit=100))[:5]


@click.command("crawl")
@with_crawl_options
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@with_regions
@with_target
def crawl_command(
    target: Target, request: CrawlRequest, as_json: bool, regions: str | None, replicas: str | None
) -> None:
    """Crawl until nothing is due and all of it is searchable. Run again, it resumes.

    A source is a URL or a local folder. Options are remembered for the sources named; with none named, they apply
    to all. A page or file inside a known source is fetched now, under that source's rules.
    """
    began = time.monotonic()
    request.check(target)
    if request.dry_run:
        show_dry_run(target, request, regions, replicas)
        return
    if not (request.names_sources or request.configuration or target.stack or target.data.exists()):
        raise click.UsageError("name a site or a folder to crawl, as in `sontra crawl https://example.com/docs/`")
    with target.create(regions, replicas) as engine:
        named = prepare(engine.node, request)
        pages = [page for page in named if isinstance(page, Page) and not page.subfolder]
        with progress_line() as progress:
            summary, visits = _crawl(engine.node, pages, progress)
        unfilled = unfilled_fields(engine.node)
        hosts = _hosts_to_allow(engine.node) if "render_blocked" in summary.status.causes else []
    for source, name in unfilled:
        tell(f"No page has a value for the field `{name}` of {source.label}. Give it a rule, as in '{name}=css:.price'")
    if as_json:
        show_json(summary)
    show_summary(summary, time.monotonic() - began, results=not as_json)
    if hosts:
        flags = " ".join(f"--render-host {host}" for host in hosts)
        tell(f"Pages lack scripts or data from other hosts. If you trust those, add `{flags}`")
    for page, _ in visits:
        tell(f"{page.url}: {page.reason}")
    for page, has_left in visits:
        # A build names a page that it has deleted, so that it leaves.
        if page.state != "complete" and not (has_left and page.cause == "not_found"):
            step = "rendered" if page.cause == "render_failed" else "fetched"
            raise SontraError(f"{page.url} could not be {step}" + ", and has left the index" * has_left)
    wanted = {source.id for source in named if isinstance(source, Source) and source.state == "active"}
    if wanted and wanted <= set(summary.unread):
        raise SontraError("no source could be read")

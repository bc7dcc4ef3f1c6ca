"""How crawls and sources are put into words."""

import shlex
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from sontra.cli.terminal import show, tell
from sontra.operations.monitoring.status import SourceStatus, UrlCounts
from sontra.operations.wording import counted

if TYPE_CHECKING:
    from sontra.operations.sources.crawling import Summary

_LOGGED_EVERY = 10
_HOSTS_NAMED = 12
_CAUSES = {
    "not_found": "not found (404, 410, or a page that says so)",
    "http_4xx": "refused (4xx)",
    "http_5xx": "server errors (5xx)",
    "rate_limited": "asked to slow down (429)",
    "timeout": "timed out",
    "truncated": "cut off",
    "bad_reply": "malformed replies",
    "unreachable": "could not connect",
    "dns": "host not found",
    "tls": "TLS failures",
    "private_address": "at a private address",
    "too_large": "too large",
    "broken": "broken files",
    "encrypted": "encrypted files",
    "unreadable": "files that cannot be opened",
    "redirect_loop": "redirects without end",
    "unsupported": "in a format without text",
    "robots": "forbidden by robots.txt",
    "noindex": "marked noindex",
    "expired": "past their unavailable_after",
    "login": "replaced by a form that asks for a password",
    "redirect": "redirects",
    "canonical": "indexed under their canonical address",
    "listing": "sitemaps and feeds",
    "no_text": "without readable text, indexed by name",
    "needs_render": "pages that need JavaScript, which --render reads",
    "render_failed": "pages that could not be rendered",
    "render_blocked": "pages that lack their content, as they were refused a script or data",
    "render_empty": "pages that stay empty when they are rendered",
    "needs_ocr": "files with scanned pages, which --ocr reads",
    "ocr_failed": "files with scanned pages that could not be recognised",
    "trap": "at the edge of a trap, links not followed",
    "replaced": "perhaps replaced by a login form or an error page",
    "links_dropped": "with links past the limit, which are not followed",
    "sitemap_refused": "sitemaps that could not be read",
}
_OMISSIONS = {
    "links_dropped": ("page has more links than are followed", "pages have more links than are followed"),
    "sitemap_refused": ("sitemap could not be read", "sitemaps could not be read"),
}
_UNREAD = {
    "render": ("page needs JavaScript", "pages need JavaScript"),
    "ocr": ("file has scanned pages", "files have scanned pages"),
}


@contextmanager
def progress_line() -> Iterator[Callable[[str, UrlCounts], None]]:
    """One line that is rewritten on a terminal; in a log, a line every few seconds."""
    live, told = sys.stderr.isatty(), time.monotonic()

    def progress(stage: str, urls: UrlCounts) -> None:
        nonlocal told
        line = f"{stage.capitalize()}: {describe_urls(urls)}"
        if live:
            click.echo(f"\r\x1b[K{line}", err=True, nl=False)
        elif time.monotonic() - told >= _LOGGED_EVERY:
            told = time.monotonic()
            tell(line)

    try:
        yield progress
    finally:
        if live:
            click.echo("\r\x1b[K", err=True, nl=False)


def show_summary(summary: "Summary", seconds: float, results: bool = True) -> None:
    status = summary.status
    if results:
        show(
            f"Fetched {counted(summary.fetched, 'URL')} in {seconds:.1f} s; {summary.published:,} new, changed or gone"
        )
        if summary.recognised:
            show(f"Read {counted(summary.recognised, 'scanned page')}")
        show(f"Searchable: {counted(status.documents, 'document')}")
        show(f"URLs: {describe_urls(status.urls)}")
        show_causes(status.causes)
        _show_skipped(sum((Counter(source.skipped_hosts) for source in status.sources), Counter()))
    for source in status.sources:
        for remark in remarks_on(source):
            tell(remark)


def show_causes(causes: Mapping[str, int]) -> None:
    for cause, count in causes.items():
        show(f"{count:9,}  {cause:<16} {_CAUSES.get(cause, '')}".rstrip())
    if causes:
        show("`sontra status --cause NAME` lists them, and `sontra why URL` explains one")


def remarks_on(source: SourceStatus) -> Iterator[str]:
    if source.problem:
        yield f"Cannot read {source.problem}"
    for host, problem in list(source.closed_hosts.items())[:_HOSTS_NAMED]:
        yield f"Cannot read {host}: {problem}"
    yield from _to_confirm(source)
    for cause, what in _OMISSIONS.items():
        if count := source.causes.get(cause):
            yield f"{source.name} may lack pages: {counted(count, *what)}. See `sontra status --cause {cause}`"
    yield from _to_read(source)
    if source.stale and source.answers:
        yield source.troubles["stale"]
    if source.answers and not (source.pages or source.problem or source.urls.waiting or source.urls.running):
        yield f"{source.name} gave no page to index. Its pages may be marked noindex, or lie outside its --scope"
    if source.full and source.urls.waiting:
        yield f"{source.name} has reached its limit of {counted(source.pages, 'page')}"


def _to_read(source: SourceStatus) -> Iterator[str]:
    for need, what in _UNREAD.items():
        if (count := source.causes.get(f"needs_{need}")) and not {need, f"{need}_all"} & source.options.keys():
            command = f"sontra crawl {shlex.quote(source.location)} --{need}"
            yield f"{source.name} lacks text: {counted(count, *what)}. To read it, run `{command}`"
        elif count and need in source.unserved:
            advice = f"The stack has no {need} function, so this waits for `sontra work --stack NAME` on your machine"
            yield f"{source.name} lacks text: {counted(count, *what)}. {advice}"


def _to_confirm(source: SourceStatus) -> Iterator[str]:
    is_explained = source.problem or source.held or source.withdrawn
    for state, trouble in source.troubles.items():
        if state in ("held", "shrunk") or (state == "failing" and not is_explained):
            yield f"{trouble}. If that is meant, run `sontra source confirm {source.id}`"
    if source.held:
        yield "Confirming lets those pages go. If the site has been fixed instead, run `sontra crawl --again`"


def describe_source(source: SourceStatus) -> str:
    state = next(iter(source.troubles), source.state)
    name = source.name if source.name == source.location else f"{source.name} ({source.location})"
    groups = f"  (only for {', '.join(source.groups)})" if source.groups else ""
    return f"{source.id}  {state:<8} {counted(source.pages, 'page'):>15}  {name}{groups}"


def describe_urls(urls: UrlCounts) -> str:
    return f"{urls.complete:,} complete, {urls.error:,} error, {urls.waiting:,} waiting, {urls.running:,} running"


def _show_skipped(hosts: Counter[str]) -> None:
    if hosts:
        named = ", ".join(f"{host} ({count:,})" for host, count in hosts.most_common(_HOSTS_NAMED))
        more = f", and {len(hosts) - _HOSTS_NAMED:,} more in `sontra status --json`" * (len(hosts) > _HOSTS_NAMED)
        show(f"Skipped hosts, outside the scope: {named}{more}")

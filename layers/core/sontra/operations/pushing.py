"""Pushing and refreshing pages for a caller who may not remove a document, publish one or change a source."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sontra.cluster.copies import find_record
from sontra.errors import Forbidden
from sontra.extract.imports.findings import Findings
from sontra.indexing.batches import split_by_size
from sontra.ledger.settings import read_settings
from sontra.ledger.sources import Source, read_sources
from sontra.ledger.urls import read_urls
from sontra.node import Node
from sontra.operations.columns import naming_of
from sontra.operations.importing import records_from, submit_imported
from sontra.operations.restricting import Restrictions
from sontra.operations.sources.options import is_address, locate
from sontra.operations.sources.refreshing import Page, check_page, find_page, refresh_page, refresh_start
from sontra.records import Record
from sontra.settings import Column

_NEEDS_ADMIN = "needs a token with the scope admin"


def push_documents(node: Node, items: Iterable[Mapping[str, Any]], findings: Findings) -> int:
    records, restrictions = pushable_records(node, items, findings), Restrictions(node)
    restrictions.survey(records)
    batches = split_by_size(records)
    return sum(submit_imported(node, batch, findings=findings, restrictions=restrictions) for batch in batches)


def pushable_records(
    node: Node, items: Iterable[Mapping[str, Any]], findings: Findings, first: int = 1
) -> list[Record]:
    """One that would take a document out refuses all. One that has nothing to add or to take out is left aside."""
    records = []
    for number, record in enumerate(records_from(node, items, findings, first), first):
        if any(document.expires is not None for document in record.documents):
            raise Forbidden(f"document {number}: its `unavailable_after` would remove it, which {_NEEDS_ADMIN}")
        if _has_words(record):
            records.append(record)
        elif (held := find_record(node, record.key)) and _has_words(held):
            cause = "it is empty" if record.documents else "it says noindex"
            raise Forbidden(f"document {number}: {cause}, so it would remove {record.key}, which {_NEEDS_ADMIN}")
        elif record.documents:
            findings.skipped["empty"] += 1
    if key := Restrictions(node).first_widened(records):
        raise Forbidden(f"the `groups` of {key} would show it to more people, which {_NEEDS_ADMIN}")
    return records


def refuse_new_fields(node: Node, named: Sequence[Column]) -> None:
    """Naming a field would publish that member of everybody's later imports too."""
    settings = read_settings(node)
    known = naming_of(settings).columns
    if new := [column.name for column in naming_of(settings, named).asked if column not in known]:
        raise Forbidden(f"`{new[0]}` is not a field yet, and naming one {_NEEDS_ADMIN}")


def _has_words(record: Record) -> bool:
    return any(f"{one.title}{one.text}{one.description}{one.keywords}".strip() for one in record.documents[:1])


def refresh_known(node: Node, location: str, *, configures: bool) -> Source | Page:
    """Make a source's page, or its start, due now."""
    if configures:
        raise Forbidden(f"giving `options` or `separate` {_NEEDS_ADMIN}")
    if is_address(location):
        if page := find_page(node, location):
            check_page(node, page, {})
            [row] = read_urls(node, [page.url])
            refresh_page(node, page)
            return page._replace(indexed=bool(row and row.indexed))
        name = locate(location).name
        for source in read_sources(node):
            if source.state != "removing" and name in (source.location, source.start):
                refresh_start(node, source)
                return source
    raise Forbidden(f"{location[:200]} lies in no source, and adding one {_NEEDS_ADMIN}")

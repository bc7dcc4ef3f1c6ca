"""A crawl's part in recognising scans: keeping the text of a file that is fetched again, and what its row says."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from sontra.cluster.copies import find_record
from sontra.crawl.frontier.editing import change_urls
from sontra.crawl.outcomes import Outcome
from sontra.errors import Damaged, Unavailable
from sontra.ledger.urls import Url, read_urls
from sontra.node import Node
from sontra.records import Record

_NO_TEXT = "no text was recognised in it, and it is found by its name alone"
_OWN_CAUSES = ("", "no_text", "ocr_failed")
_FROM_TEXT = ("text", "title", "title_is_name", "headings", "language", "date")


def keep_recognised(node: Node, outcome: Outcome) -> None:
    """Give a new record what was recognised in the same file before. Pages that failed get another try."""
    record, before = outcome.record, None
    if not (record and record.scans and record.original and (outcome.claimed.stored or outcome.claimed.unsure)):
        return
    with suppress(Damaged, Unavailable):
        before = find_record(node, record.key)
    if not (before and before.documents and before.original and before.original.body == record.original.body):
        return
    if kept := {page.number: page for page in before.original.recognised if not page.failure}:
        page = replace(record.documents[0], **{name: getattr(before.documents[0], name) for name in _FROM_TEXT})
        outcome.record = replace(
            record,
            documents=(page,),
            original=replace(record.original, recognised=tuple(kept.values())),
            scans=tuple(number for number in record.scans if number not in kept),
            # If the text is an older extraction's, upkeep extracts it again.
            extractor=before.extractor,
        )
        outcome.after = _as_recognised(outcome.after, outcome.record)


def note_recognised(node: Node, records: Sequence[Record]) -> None:
    """Have the rows say what became of the files that lack no more pages."""
    finished = {record.key: record for record in records if record.source and not record.scans}

    def noted(url: Url) -> Url:
        record = finished[url.url]
        if not url.indexed or (url.version or record.version) > record.version:
            return url
        # A visit that is under way would write the row as it was. The next one asks the record.
        return url.to_refetch() if url.claim else _as_recognised(url, record)

    change_urls(node, filter(None, read_urls(node, list(finished))), noted)


def _as_recognised(url: Url, record: Record) -> Url:
    if record.scans:
        return url
    cause, detail = _remark(record)
    if url.failures:
        return replace(url, needs="", before_error=(cause, detail))
    return replace(url, needs="", cause=cause, detail=detail) if url.cause in _OWN_CAUSES else replace(url, needs="")


def _remark(record: Record) -> tuple[str, str]:
    pages = record.original.recognised if record.original else ()
    if failed := [page for page in pages if page.failure]:
        others = f", nor could {len(failed) - 1:,} more" * (len(failed) > 1)
        return "ocr_failed", f"page {failed[0].number + 1} could not be recognised ({failed[0].failure}){others}"
    is_bare = any(page.title_is_name and page.text == page.title for page in record.documents)
    return ("no_text", _NO_TEXT) if is_bare else ("", "")

"""Extracting a record's stored original again."""

from msgspec.structs import replace

from sontra.extract.content import extract_fetched
from sontra.extract.fields.address import address_fields
from sontra.extract.fields.rules import reads_markup
from sontra.extract.labels import name_of
from sontra.extract.results import EXTRACTOR, Fetched, Options, Unreadable
from sontra.records import Document, Record, last_groups_of

EXTRACTED = "extracted again"


def is_outdated(record: Record) -> bool:
    return bool(record.documents and record.original) and record.extractor < EXTRACTOR


def withdrawn(record: Record) -> Record:
    """The deletion that takes its place."""
    return replace(record, documents=(), links=(), original=None, scans=(), last_groups=last_groups_of(record))


def extracted_again(record: Record, options: Options, agent: str = "sontra") -> tuple[str, Record]:
    """What happened, and the record to index in its place. The record may have lost its documents."""
    original = record.original
    if original is None:
        return "indexed from stored text", record
    record = replace(record, groups=record.audience.groups)
    before = record.documents[0] if record.documents else Document(record.key, record.key)
    headers = {
        "content-type": original.content_type,
        "content-language": before.language,
        "x-robots-tag": original.robots,
    }
    url = before.url or record.key
    fetched = Fetched(original.body, url, headers, options, agent, original.recognised, original.rendered)
    try:
        extracted = extract_fetched(fetched)
    except Unreadable as error:
        return _unread(record, error.cause)
    if not extracted.documents:
        return _unread(record, "not a page")
    if extracted.noindex:
        return "withdrawn (noindex)", withdrawn(record)
    # The reply's other headers are not stored, so its date stays; and so does what an import said of it.
    documents = [replace(one, date=one.date or before.date, topic=before.topic) for one in extracted.documents]
    documents[0] = replace(documents[0], id=before.id)
    if not record.extractor and len(record.documents) == 1 and documents[1:]:
        # Format 1 kept no headers. That the page's images were left out is the only trace of this one.
        del documents[1:]
        original = replace(original, robots=f"{original.robots}\nnoimageindex".strip())
    # A ban on following links is not stored for format 1 either.
    followed = {link.url for link in record.links}
    return EXTRACTED, replace(
        record,
        documents=tuple(documents),
        links=tuple(link for link in extracted.links if link.url in followed or not record.documents),
        original=original,
        archived=record.archived and not extracted.noarchive,
        extractor=EXTRACTOR,
        scans=extracted.scans if record.source or record.scans or options.ocr else (),
    )


def with_fields_again(record: Record, options: Options, agent: str = "sontra") -> Record:
    """With the fields that these rules give, and all else as it is. A file has no markup, and is not read."""
    page, *media = record.documents
    fields = address_fields(page.url or record.key, options.fields)
    if page.type == "web" and reads_markup(options.fields):
        outcome, fresh = extracted_again(record, options, agent)
        fields = fresh.documents[0].fields if outcome == EXTRACTED else fields
    return replace(record, documents=(replace(page, fields=fields), *media))


def _unread(record: Record, cause: str) -> tuple[str, Record]:
    """An older extraction may hold what is now left out. The original stays, for `reindex` or a later release."""
    if not is_outdated(record):
        return f"kept as they were ({cause})", record
    before = record.documents[0]
    name = name_of(before.url or record.key)
    named = Document(before.id, before.url, name, name, before.type, before.filetype, snippet_limit=0)
    named = replace(named, language=before.language, date=before.date, topic=before.topic, expires=before.expires)
    named = replace(named, title_is_name=named.type == "file")
    return f"found by name alone ({cause})", replace(record, documents=(named,), extractor=EXTRACTOR, field_rules=0)

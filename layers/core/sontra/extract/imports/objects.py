"""An imported object to a record: one rule for import files, the administration API and programs."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from sontra.errors import BadInput
from sontra.extract.addresses import normalise
from sontra.extract.imports.fields import Shape, document_from, html_in, shape_of, unused_in
from sontra.extract.imports.findings import Findings
from sontra.extract.imports.naming import Naming, fields_in
from sontra.extract.results import Options, Unreadable
from sontra.records import Document, Record
from sontra.schema.fields import GIVEN_NAMES

NO_VERSION = (0, 0)
_NO_ADDRESS = "http://site.invalid/"
_GIVEN = ("title", "description", "keywords", "groups", *GIVEN_NAMES)
_CONTENT_NAME = re.compile(r"(?:^|[^a-z])(?:body|content|text|markdown|md)$|html$|^(?:article|noi_?dung)$")
_PROSE_WORDS = 30


@dataclass(frozen=True)
class ImportRules:
    """What the engine asks of pages and objects that are imported into it."""

    extraction: Callable[[str], Options] = lambda address: Options()
    is_crawled: Callable[[str], object] = lambda address: False
    agent: str = "sontra"
    naming: Naming = field(default_factory=Naming)


def record_from(
    fields: Mapping[str, Any], rules: ImportRules, findings: Findings, shape: Shape | None = None
) -> Record:
    """`BadInput` says what is wrong with the fields. HTML that asks not to be indexed gives a deletion."""
    shape = shape or shape_of(tuple(fields))
    kept, members = fields_in(fields, rules.naming, findings.used_columns) if rules.naming.fields else (None, ())
    document = replace(document_from(fields, shape), fields=kept) if kept else document_from(fields, shape)
    unused = [] if shape.is_plain else [name for name in unused_in(fields, shape) if name not in members]
    if document.text and not document.text.isspace():
        record = Record(document.id, NO_VERSION, (document,))
    elif html := html_in(fields):
        record = _page(document, html, rules, findings)
    else:
        _refuse_blank(document, {name: fields.get(name) for name in unused}, rules)
        record = Record(document.id, NO_VERSION, (document,))
    if unused:
        findings.add_unused(unused)
    return record


def _refuse_blank(document: Document, unused: Mapping[str, object], rules: ImportRules) -> None:
    is_bare = not (document.title or document.description or document.keywords or document.fields)
    lost = [name for name in unused if name not in ("type", "language")]
    if lost and not (is_bare or rules.is_crawled(document.id)):
        lost = [name for name in lost if _holds_content(name, unused[name])]
    if lost:
        names = ", ".join(f"`{name[:40]}`" for name in lost[:10])
        raise BadInput(f"its content is only in {names}, which would not be indexed. Give it as `text` or `html`")
    if (is_bare or document.fields) and rules.is_crawled(document.id):
        raise BadInput("it has no `text` or `html`, so it would blank a crawled page. `sontra crawl URL` fetches one")


def _holds_content(name: str, value: object) -> bool:
    """Unlike a price or an author, which a document with only a title may well have."""
    return bool(_CONTENT_NAME.search(name)) or len(str(value).split(maxsplit=_PROSE_WORDS)) > _PROSE_WORDS


def _page(given: Document, html: str, rules: ImportRules, findings: Findings) -> Record:
    from sontra.extract.content import extract

    address = normalise(given.url or "")
    url = address or normalise(given.url or "", _NO_ADDRESS) or _NO_ADDRESS
    # With no address of its own, a page's images could not be shown.
    options = rules.extraction(url) if address else Options(media=False)
    try:
        extracted = extract(html.encode(), url, {"content-type": "text/html; charset=utf-8"}, options, rules.agent)
    except Unreadable as error:
        raise BadInput(f"its `html` cannot be read: {error}") from None
    if address and given.id == given.url and "#" not in given.id:
        # Keyed as a crawl would key it, it replaces the crawled page rather than standing beside it.
        given = replace(given, id=address, url=address)
    if extracted.noindex:
        findings.skipped["noindex"] += 1
        return Record(given.id, NO_VERSION)
    if extracted.redirect or not extracted.documents:
        raise BadInput(f"its `html` is a {'redirect' if extracted.redirect else extracted.kind}, with no text to index")
    page, *media = extracted.documents
    if extracted.textless and rules.is_crawled(given.id):
        raise BadInput("its `html` has no readable text, so it would blank a crawled page")
    findings.textless += extracted.textless
    own = {name: getattr(given, name) for name in _GIVEN if getattr(given, name)}
    page = replace(page, id=given.id, url=given.url, type=given.type, fields=page.fields | given.fields, **own)
    links = tuple(link for link in extracted.links if not link.url.startswith(_NO_ADDRESS))
    return Record(given.id, NO_VERSION, (page, *media), links)

"""Web archives (WARC), through the same extraction as a crawl."""

import io
from collections.abc import Iterator
from contextlib import suppress

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord

from sontra import limits
from sontra.errors import BadInput
from sontra.extract.addresses import normalise, parts_of
from sontra.extract.content import extract
from sontra.extract.dates import date_or_none
from sontra.extract.imports.findings import Findings
from sontra.extract.imports.objects import NO_VERSION, ImportRules
from sontra.extract.results import EXTRACTOR, Unreadable
from sontra.extract.sniffing import size_limit
from sontra.records import Original, Record, key_hash

_CHUNK_BYTES = 1 << 20
_WITHDRAWN = ("noindex", "status 404", "status 410")


class _Counted:
    """warcio takes a file that ends inside a header for complete, so the bytes that it was given are counted."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self._size = 0

    def read(self, size: int) -> bytes:
        try:
            data = self._stream.read1(size)
        except EOFError as error:
            raise ArchiveLoadFailed(str(error)) from error
        self._size += len(data)
        return data

    def tell(self) -> int:
        return self._size


def read_archive(stream: io.BufferedIOBase, name: str, findings: Findings, rules: ImportRules) -> Iterator[Record]:
    counted, whole = _Counted(stream), 0
    entries = ArchiveIterator(counted)
    # warcio raises the second on a record that lacks its address.
    with suppress(ArchiveLoadFailed, AttributeError):
        for entry in entries:
            outcome = _latest_capture(entry, findings, rules) if entry.rec_type in ("response", "resource") else None
            if _is_cut_short(entry):
                break
            whole += 1
            if isinstance(outcome, Record):
                yield outcome
            elif outcome:
                findings.skipped[outcome] += 1
        else:
            if entries.offset == counted.tell():
                return
    raise BadInput(f"{name}, record {whole + 1}: the archive is cut short or damaged here")


def _is_cut_short(entry: ArcWarcRecord) -> bool:
    while entry.raw_stream.read(_CHUNK_BYTES):
        pass
    return entry.rec_headers.get_header("Content-Length") is None or bool(getattr(entry.raw_stream, "limit", 0))


def _latest_capture(entry: ArcWarcRecord, findings: Findings, rules: ImportRules) -> Record | str:
    """Its record, or why it has none. A page that a later capture found withdrawn is deleted again."""
    url = normalise((entry.rec_headers.get_header("WARC-Target-URI") or "").strip("<>"))
    if not url or parts_of(url).path == "/robots.txt":
        return "not a page"
    fetched, before = date_or_none(entry.rec_headers.get_header("WARC-Date")) or 0, findings.captured.get(key_hash(url))
    if before is not None and fetched < before:
        return "there is a later capture"
    outcome = _read_entry(entry, url, fetched, findings, rules)
    if isinstance(outcome, Record) or outcome in _WITHDRAWN:
        findings.captured[key_hash(url)] = fetched
    if isinstance(outcome, Record) or before is None or outcome not in _WITHDRAWN:
        return outcome
    findings.skipped[outcome] += 1
    return Record(url, NO_VERSION)


def _read_entry(entry: ArcWarcRecord, url: str, fetched: int, findings: Findings, rules: ImportRules) -> Record | str:
    if entry.http_headers and entry.http_headers.get_statuscode() != "200":
        return f"status {entry.http_headers.get_statuscode()}"
    headers = _headers_of(entry)
    if not size_limit(headers.get("content-type", ""), url):
        return "unsupported"
    options = rules.extraction(url)
    try:
        body = entry.content_stream().read(limits.DOCUMENT_BYTES + 1)
        extracted = extract(body, url, headers, options, rules.agent)
    except Unreadable as error:
        return error.cause
    if extracted.noindex or extracted.redirect or not extracted.documents:
        return "noindex" if extracted.noindex else "not a page"
    findings.textless += extracted.textless
    findings.scans += extracted.needs == "ocr" and not options.ocr
    original = Original(body, extracted.content_type, fetched, headers.get("x-robots-tag", ""))
    return Record(
        url,
        NO_VERSION,
        extracted.documents,
        extracted.links,
        original,
        archived=not extracted.noarchive,
        extractor=EXTRACTOR,
        scans=extracted.scans if options.ocr else (),
    )


def _headers_of(entry: ArcWarcRecord) -> dict[str, str]:
    if not entry.http_headers:
        return {"content-type": entry.content_type or ""}
    headers: dict[str, str] = {}
    for name, value in entry.http_headers.headers:
        headers[name.lower()] = f"{headers.get(name.lower(), '')}\n{value}".strip()
    return headers

"""The vectors that a document keeps. They are found by their texts, so they follow edits and revisions."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from sontra.records import Document, Record, Vectors
from sontra.text.passages import passages_of

_DIGEST_BYTES = 8


class Placed(NamedTuple):
    """Those of a document's passages that have a vector."""

    model: str
    starts: list[int]
    """In code points."""
    rows: dict[bytes, bytes]
    """By digest, in the order of `starts`. A passage that is repeated is there once."""
    is_complete: bool


def digest_of(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=_DIGEST_BYTES).digest()


def rows_of(vectors: Vectors | None, model: str) -> dict[bytes, bytes]:
    """By digest. Another model's count for nothing."""
    if vectors is None or vectors.model != model or not (count := len(vectors.digests) // _DIGEST_BYTES):
        return {}
    width = len(vectors.rows) // count
    return {
        vectors.digests[n * _DIGEST_BYTES : (n + 1) * _DIGEST_BYTES]: vectors.rows[n * width : (n + 1) * width]
        for n in range(count)
    }


def with_rows(document: Document, model: str, rows: Mapping[bytes, bytes]) -> Document:
    return replace(document, vectors=Vectors(model, b"".join(rows), b"".join(rows.values())) if rows else None)


def without_vectors(record: Record) -> Record:
    if not any(one.vectors for one in record.documents):
        return record
    return replace(record, documents=tuple(replace(one, vectors=None) for one in record.documents))


def placed(document: Document) -> Placed | None:
    """The document is as it is indexed, with its revision. None if it has no vectors."""
    if document.vectors is None:
        return None
    kept, starts = rows_of(document.vectors, document.vectors.model), dict[bytes, int]()
    for passage in passages_of(document):
        starts.setdefault(digest_of(passage.text), passage.start)
    rows = {digest: kept[digest] for digest in starts if digest in kept}
    return Placed(document.vectors.model, [starts[digest] for digest in rows], rows, len(rows) == len(starts))


def without_spares(document: Document, own: Placed | None) -> Document:
    """While passages lack vectors, the spare ones may be those of the revision that the page is yet to get."""
    if own and own.is_complete and document.vectors and len(document.vectors.digests) > _DIGEST_BYTES * len(own.rows):
        return with_rows(document, own.model, own.rows)
    return document

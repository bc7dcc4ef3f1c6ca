"""What the Python API's `add`, `delete` and `crawl` take and give, the same in a folder and over HTTP."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Self
from uuid import UUID

from msgspec import Struct

from sontra.errors import BadInput, Unavailable
from sontra.lines import identifier

if TYPE_CHECKING:
    from sontra.extract.imports.findings import Findings

Documents = Iterable[Mapping[str, Any]] | Mapping[str, Any]
Ids = Iterable[str | int] | str | int


class Added(Struct, frozen=True, omit_defaults=True):
    accepted: int
    skipped: dict[str, int] = {}
    """Documents that were sound but not stored, by cause."""
    ignored_fields: list[str] = []
    missing_fields: list[str] = []
    """Those that were named with these documents, and that none of them has."""

    @classmethod
    def of(cls, accepted: int, findings: "Findings") -> Self:
        return cls(accepted, dict(+findings.skipped), sorted(findings.unused_fields), findings.missing_fields)

    def __add__(self, other: "Added") -> "Added":
        skipped = dict(Counter(self.skipped) + Counter(other.skipped))
        ignored = sorted({*self.ignored_fields, *other.ignored_fields})
        missing = [name for name in self.missing_fields if name in other.missing_fields]
        return Added(self.accepted + other.accepted, skipped, ignored, missing)


class Deleted(Struct, frozen=True, omit_defaults=True):
    accepted: int
    unknown: int = 0
    """How many of those ids the index never had."""


class Crawled(Struct, frozen=True):
    """How a source stands after a crawl."""

    source: str
    """Its id."""
    pages: int
    """Those in the index."""
    errors: int
    """URLs that could not be fetched or read."""
    causes: dict[str, int]
    """URLs by why they failed, are not indexed or need a remark."""


class MeaningStatus(Struct, frozen=True):
    on: bool
    model: str | None = None
    endpoint: str | None = None
    embedded: int = 0
    """Documents that have all of their vectors."""
    waiting: int = 0
    withheld: int = 0
    """Restricted documents that the endpoint may not be sent."""
    problem: str | None = None
    """Why embedding in the background last failed, while documents wait."""


class Waited(Struct, frozen=True, omit_defaults=True):
    """The reply to `POST /admin/api/wait`."""

    done: bool
    ticket: str
    crawled: Crawled | None = None


def not_searchable_within(seconds: float) -> Unavailable:
    return Unavailable(f"the changes are stored, but were not searchable everywhere within {seconds:g} s")


def encode_documents(documents: Documents) -> list[bytes]:
    given = [documents] if isinstance(documents, Mapping) else documents
    return [as_json(document, f"document {number}") for number, document in enumerate(given, 1)]


def distinct_ids(ids: Ids) -> list[str]:
    given = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else ids
    return list(dict.fromkeys(identifier(one, "id") for one in json.loads(as_json(list(given), "an id"))))


def as_json(value: object, what: str) -> bytes:
    """An embedded engine takes its input through JSON too, so that it accepts exactly what a served one does."""
    try:
        # Half an emoji becomes a JSON escape, which the engine knows how to read.
        return json.dumps(value, ensure_ascii=False, default=_plain).encode(errors="backslashreplace")
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(f"{what}: {error}") from None


def _plain(value: Any) -> object:
    """What databases and data frames give."""
    match value:
        case date():
            # A data frame's missing time is unequal to itself.
            return value.isoformat() if value == value else None
        case Mapping():
            return dict(value)
        case set() | frozenset():
            return sorted(value)
        case PathLike():
            return fspath(value)
        case UUID() | Decimal():
            return str(value)
        case _ if hasattr(value, "tolist"):
            return value.tolist()
    raise TypeError(f"a value of type {type(value).__name__} cannot be written as JSON")

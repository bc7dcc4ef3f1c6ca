"""As JSON, these are the bodies of `GET /passages` and `GET /document`."""

from msgspec import Struct

from sontra.schema.values import Fields
from sontra.search.results import MeaningUse


class Passage(Struct):
    id: str
    """Its document's."""
    url: str | None
    title: str
    section: str | None
    """The heading that it stands under."""
    text: str
    score: float
    """From 0 to 1. It compares only within one reply."""
    section_url: str | None = None
    """`url` with the fragment of the nearest heading above it that has one."""
    headings: list[str] = []
    """All that it stands under, from the outermost to `section`."""
    date: str | None = None
    fields: Fields = {}
    whole: bool = True
    """False where the text is only the hit's snippet, and `GET /document` may have no more."""


class Passages(Struct):
    query: str
    passages: list[Passage]
    total: int
    """The documents that the search found."""
    took_ms: float
    partial: bool = False
    missing: list[str] = []
    did_you_mean: str | None = None
    corrected: bool = False
    meaning: MeaningUse | None = None


class DocumentText(Struct):
    id: str
    url: str | None
    title: str
    text: str
    """One block a line: a paragraph, heading, list item or row."""
    offset: int
    length: int
    """Of the whole text. Like the offsets, it is in code points."""
    next_offset: int | None
    """Where the rest begins, if there is any."""
    language: str | None = None
    filetype: str | None = None
    date: str | None = None
    fields: Fields = {}

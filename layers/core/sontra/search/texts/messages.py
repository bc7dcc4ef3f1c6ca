"""What a router asks of the shards' records, and what they answer."""

from msgspec import Struct

from sontra.records import Version
from sontra.search.texts.results import DocumentText


class TextQuery(Struct, frozen=True, omit_defaults=True):
    wanted: dict[str, str]
    """Documents' ids, the best hit's first, each with the snippet that its hit has."""
    now: float
    characters: int
    """The most to give of each."""
    offset: int | None = None
    """Where in each document's text to start. None asks for its best passages instead."""


class Excerpt(Struct, frozen=True, array_like=True):
    text: str
    headings: tuple[str, ...] = ()
    anchor: str = ""
    score: float = 0.0
    """By its words. It compares across documents and shards."""
    has_snippet: bool = False


class FoundText(Struct, frozen=True, omit_defaults=True):
    """Of a record that is closed to the caller, only the version."""

    version: Version
    moved_to: str = ""
    visible: bool = False
    limited: bool = False
    """Its page allows no more than a snippet."""
    excerpts: tuple[Excerpt, ...] = ()
    document: DocumentText | None = None

"""What every file format is read into."""

from msgspec import Struct


class Block(Struct, array_like=True):
    """A paragraph, list item or table row. Tabs part a row's cells."""

    text: str
    level: int = 0
    """1 to 6 for a heading."""
    anchor: str = ""
    is_prominent: bool = False
    """It is set as a title would be: bold, centred or large."""


class Content(Struct):
    blocks: list[Block] = []
    title: str = ""
    description: str = ""
    keywords: str = ""
    language: str = ""
    date: int | None = None
    links: list[str] = []
    has_hidden: bool = False
    """The file holds something that its author hid or deleted, or that a reviewer wrote, which was left out."""
    opening: list[Block] | None = None
    """Where to look for a title, if not in the first blocks."""
    scans: list[int] = []
    """The pages, counted from 0, whose text is yet to be recognised."""
    needs_ocr: bool = False
    """Some of them are seen to hold print."""

"""Reading back the text of a segment that may be shown. Only that may give phrases and abbreviations."""

from collections.abc import Iterator
from itertools import compress, islice
from typing import NamedTuple

from sontra.index.blocks import to_value
from sontra.index.reading import stream_blocks
from sontra.index.segment.layout import StoredFields, TextBlock
from sontra.index.segment.reader import Columns, Segment
from sontra.ports import ObjectStore

_BYTES_AT_ONCE = 1 << 20


class ShownTexts(NamedTuple):
    """Of some documents."""

    texts: list[bytes]
    """The title and the body, in UTF-8."""
    languages: list[str]
    fields: list[StoredFields]


def shown_texts(store: ObjectStore, segment: Segment, columns: Columns) -> Iterator[ShownTexts]:
    """Of the live documents, copies too: a phrase that only a copy has is no slip."""
    stored, language, done = segment.stored_fields(store), columns.attributes["language"], 0
    for bodies in _bodies(store, segment):
        own, done = slice(done, done + len(bodies)), done + len(bodies)
        fields = list(islice(stored, len(bodies)))
        texts = [
            b"%s\n%s" % (one.title.encode(), body if one.snippet_limit != 0 else b"")
            for one, body in zip(fields, bodies, strict=True)
        ]
        shown = ShownTexts(texts, list(map(language.labels.__getitem__, language.codes[own].tolist())), fields)
        if columns.live is not None:
            live = columns.live[own].tolist()
            shown = ShownTexts._make(list(compress(column, live)) for column in shown)
        yield shown


def _bodies(store: ObjectStore, segment: Segment) -> Iterator[list[bytes]]:
    """In order and some at a time, with line breaks over what is never shown."""
    texts, size = list[bytes](), 0
    for data in stream_blocks(store, segment.name, segment.head.texts.spans):
        block = to_value(data, TextBlock)
        texts.append(_blanked(block) if block.nosnippet else block.text)
        size += len(block.text)
        if size >= _BYTES_AT_ONCE and 0 in block.text:
            *bodies, unfinished = b"".join(texts).split(b"\0")
            yield bodies
            texts, size = [unfinished], len(unfinished)
    yield b"".join(texts).split(b"\0")[:-1]


def _blanked(block: TextBlock) -> bytes:
    text = bytearray(block.text)
    for start, end in block.nosnippet:
        text[start:end] = b"\0".join(b"\n" * len(one) for one in block.text[start:end].split(b"\0"))
    return bytes(text)

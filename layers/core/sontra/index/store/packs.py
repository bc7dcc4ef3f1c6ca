"""Packs hold the originals of fetched pages, one block each. Merges mostly leave them where they are."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from sontra.index.blocks import BlockWriter, Span, block_of, to_value
from sontra.index.parts import Pack
from sontra.index.reading import stream_blocks
from sontra.ports import ObjectStore
from sontra.records import Original, Record

_FULL = 32 << 20
_WORTH_KEEPING = 4 << 20
_MOST_WASTE = 0.3


class PackLocation(NamedTuple):
    pack: int
    """Its number among the part's packs."""
    start: int
    size: int
    """0 where the record has no original."""


NOWHERE = PackLocation(0, 0, 0)


class PackEntry(Struct, frozen=True):
    """An original's block has its record's header too, for when the record store is lost. Those of format 1 do not."""

    record: Record | None = None


def header_of(record: Record) -> Record:
    """The record without what its original would give again."""
    bare = partial(replace, title="", text="", headings=(), description="", keywords="", nosnippet=(), vectors=None)
    return replace(record, documents=tuple(map(bare, record.documents[:1])), links=(), original=None)


def sealed(record: Record) -> Record:
    if record.original is None:
        return record
    block = block_of({**asdict(record.original), "record": header_of(record)})
    return replace(record, original=None, sealed_original=block)


def unsealed(record: Record) -> Record:
    if not record.sealed_original:
        return record
    return replace(record, original=to_value(record.sealed_original, Original), sealed_original=b"")


class PackWriter:
    def __init__(self, store: ObjectStore, new_name: Callable[[], str]) -> None:
        self._store, self._new_name = store, new_name
        self._packs: dict[int, Pack] = {}
        self._numbers = count()
        self._open = BlockWriter()
        self._open_number: int | None = None

    def add(self, record: Record) -> tuple[Record, PackLocation]:
        """The record without its original, and where that now lies."""
        if not (record.original or record.sealed_original):
            return record, NOWHERE
        span = self._open.add_sealed(sealed(record).sealed_original)
        return replace(record, original=None, sealed_original=b""), self._placed(span)

    def adopt(self, pack: Pack, spans: Sequence[Span], erase: bool) -> list[PackLocation]:
        """Take over the originals at these spans, ascending: the pack itself if it is large and mostly in use."""
        waste = pack.blob.size - pack.blob.head - sum(size for _, size in spans)
        if pack.blob.size >= _WORTH_KEEPING and waste <= (0 if erase else _MOST_WASTE * pack.blob.size):
            number = next(self._numbers)
            self._packs[number] = Pack(pack.blob, waste)
            return [PackLocation(number, *span) for span in spans]
        blocks = stream_blocks(self._store, pack.blob.name, spans)
        return [self._placed(self._open.add_sealed(block)) for block in blocks]

    def finish(self) -> tuple[Pack, ...]:
        self._flush()
        return tuple(pack for _, pack in sorted(self._packs.items()))

    def _placed(self, span: Span) -> PackLocation:
        if self._open_number is None:
            self._open_number = next(self._numbers)
        location = PackLocation(self._open_number, *span)
        if self._open.size >= _FULL:
            self._flush()
        return location

    def _flush(self) -> None:
        if self._open_number is not None:
            self._packs[self._open_number] = Pack(self._open.save(self._store, self._new_name(), "originals", None))
            self._open, self._open_number = BlockWriter(), None


def read_originals(
    store: ObjectStore, packs: Sequence[Pack], locations: Sequence[PackLocation]
) -> list[Original | None]:
    found: dict[PackLocation, Original] = {}
    for number in {location.pack for location in locations if location.size}:
        wanted = sorted(location for location in locations if location.pack == number and location.size)
        blocks = stream_blocks(store, packs[number].blob.name, [location[1:] for location in wanted])
        found.update(zip(wanted, (to_value(block, Original) for block in blocks), strict=True))
    return [found.get(location) for location in locations]

"""Reading records by key through a search's cache: in three steps at most, and without their originals."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from sontra.index.blocks import Arrays
from sontra.index.cache import Cache, Namespace
from sontra.index.parts import Blob, Part
from sontra.index.reading import Reading, read_blocks, read_cached, read_head, together
from sontra.index.revisions import Revision, Revisions
from sontra.index.sequences import Ints
from sontra.index.store.layout import Keys, RecordStoreHead, hashes_of
from sontra.index.store.reader import read_deletions
from sontra.records import Record

_UNDECODED = tuple[msgspec.Raw, ...]
_TEXT_GROWTH = 5
_decode_record = msgspec.msgpack.Decoder(Record).decode


class Stored(NamedTuple):
    record: Record
    revision: Revision
    place: tuple[str, int]
    """Its record store and its number there. What is stored at a place never changes."""


class _Directory(NamedTuple):
    head: RecordStoreHead
    hashes: Ints
    """Of the live records' keys, ascending."""
    numbers: Ints


_DIRECTORIES: Namespace[tuple[Blob, Blob | None], _Directory] = Namespace()


def read_stored(cache: Cache, part: Part, keys: Sequence[str]) -> Reading[list[Stored]]:
    """Those that are live in the part."""
    head, hashes, live = yield from _directory(cache, part)
    sought, name = hashes_of(keys), part.record_store.name
    at = hashes.searchsorted(sought).clip(max=len(hashes) - 1)
    if not len(hashes) or not (numbers := live[at[hashes[at] == sought]].tolist()):
        return []
    firsts, spans = head.records.firsts, head.records.spans
    owners = [bisect_right(firsts, number) - 1 for number in numbers]
    readings: list[Reading[Any]] = [read_cached(cache, name, [spans[at] for at in owners], _UNDECODED, _TEXT_GROWTH)]
    readings += [read_cached(cache, name, [head.revisions], Revisions)] if head.revisions else []
    blocks, *revised = yield from together(readings)
    revisions = revised[0][0] if revised else {}
    return [
        Stored(_decode_record(block[number - firsts[owner]]), revisions.get(number, Revision()), (name, number))
        for number, owner, block in zip(numbers, owners, blocks, strict=True)
    ]


def _directory(cache: Cache, part: Part) -> Reading[_Directory]:
    key = part.record_store, part.deletions
    if (directory := cache.get(_DIRECTORIES, key)) is None:
        readings: list[Reading[Any]] = [read_head(part.record_store, RecordStoreHead), read_deletions(part)]
        head, deleted = yield from together(readings)
        (block,) = yield from read_blocks(part.record_store.name, [head.keys])
        hashes, live = Keys(*Arrays(block).all()).hashes, np.flatnonzero(~deleted)
        numbers = live[hashes[live].argsort()]
        directory = _Directory(head, hashes[numbers], numbers)
        cache.put(_DIRECTORIES, key, directory, 16 * len(numbers) + 40 * part.record_store.head)
    return directory

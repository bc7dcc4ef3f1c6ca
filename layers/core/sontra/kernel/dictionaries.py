"""Finding terms in the decompressed blocks of a dictionary or the lexicon, which never become Python's objects."""

import struct
from collections.abc import Iterable
from typing import Any, TypeVar

from sontra.kernel.library import failure, ffi, lib

T = TypeVar("T")
TermEntry = tuple[int, int, int, int, int, int, int, int, int]
"""Whether it has a suffix. Then for its postings, and for its positions: the block's start and size, the first value,
and how many."""

_ENTRY = struct.Struct("=9Q")
_USUAL_ENTRIES = 8


def find_terms(blocks: Iterable[bytes], asked: Iterable[tuple[T, str, bytes, bool]]) -> list[tuple[T, str, TermEntry]]:
    """For each block: any tag, its object's name, a term, and whether the term's entries with a suffix are wanted too.

    Each entry that is found comes with the tag and the name.
    """
    found: list[Any] = []
    room, count = _USUAL_ENTRIES, ffi.new("size_t *")
    entries = ffi.new("TermEntry[]", room)
    for block, (tag, name, term, with_suffixes) in zip(blocks, asked, strict=True):
        while True:
            if status := lib.find_term(block, len(block), term, len(term), with_suffixes, entries, room, count):
                raise failure(status, name)
            if (size := count[0]) <= room:
                break
            room, entries = size, ffi.new("TermEntry[]", size)
        for entry in _ENTRY.iter_unpack(ffi.buffer(entries, size * _ENTRY.size)) if size else ():
            found.append((tag, name, entry))
    return found


def find_row(block: bytes, name: str, key: bytes, width: int) -> list[int] | None:
    """In a block of keys and `width` arrays of whole numbers, the key's number in each."""
    numbers = ffi.new("int64_t[]", [-1] * width)
    if status := lib.find_row(block, len(block), key, len(key), numbers, width):
        raise failure(status, name)
    return None if numbers[0] < 0 else list(numbers)

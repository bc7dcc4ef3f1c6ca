"""Finding terms in the decompressed blocks of a dictionary or the lexicon, which never become Python's objects."""

import struct
from collections.abc import Iterable, Iterator

from sontra.kernel.library import failure, ffi, lib

TermEntry = tuple[int, int, int, int, int, int, int, int, int]
"""Whether it has a suffix. Then for its postings, and for its positions: the block's start and size, the first value,
and how many."""

_ENTRY = struct.Struct("=9Q")
_USUAL_ENTRIES = 8


def find_terms(blocks: Iterable[bytes], asked: Iterable[tuple[str, bytes, bool]]) -> Iterator[Iterable[TermEntry]]:
    """For each block: its object's name, a term, and whether the term's entries with a suffix are wanted too."""
    room, count = _USUAL_ENTRIES, ffi.new("size_t *")
    entries = ffi.new("TermEntry[]", room)
    for block, (name, term, with_suffixes) in zip(blocks, asked, strict=True):
        while True:
            if status := lib.find_term(block, len(block), term, len(term), with_suffixes, entries, room, count):
                raise failure(status, name)
            if (found := count[0]) <= room:
                break
            room, entries = found, ffi.new("TermEntry[]", found)
        yield _ENTRY.iter_unpack(ffi.buffer(entries, found * _ENTRY.size)[:]) if found else ()


def find_row(block: bytes, name: str, key: bytes, width: int) -> list[int] | None:
    """In a block of keys and `width` arrays of whole numbers, the key's number in each."""
    numbers = ffi.new("int64_t[]", [-1] * width)
    if status := lib.find_row(block, len(block), key, len(key), numbers, width):
        raise failure(status, name)
    return None if numbers[0] < 0 else list(numbers)

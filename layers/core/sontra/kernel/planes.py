"""Whole numbers that are stored as planes of their first bytes, their second bytes and so on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sontra.kernel.library import failure, ffi, lib

_uncleared = ffi.new_allocator(should_clear_after_alloc=False)


def unpack_array(block: bytes, number: int, start: int, values: NDArray[Any]) -> None:
    """Fill `values` from `start` in one array of a decompressed block."""
    into = ffi.from_buffer(values, require_writable=True)
    if status := lib.unpack_array(block, len(block), number, start, into, len(values), values.itemsize):
        raise failure(status)


def pack_array(values: NDArray[Any]) -> list[bytes]:
    """As many planes as its highest value needs."""
    given, count = ffi.from_buffer(np.ascontiguousarray(values)), len(values)
    room, width = _uncleared("uint8_t[]", len(given)), ffi.new("size_t *")
    if status := lib.pack_array(given, count, values.itemsize, room, width):
        raise failure(status)
    planes = ffi.buffer(room)
    return [planes[plane * count : (plane + 1) * count] for plane in range(width[0])]

"""Sets of a segment's documents, as bits, and the columns that they are filtered and counted by."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sontra.kernel.library import failure, ffi, lib


class Codes:
    """A whole number for each document."""

    def __init__(self, values: NDArray[Any]) -> None:
        self._data = ffi.from_buffer("uint8_t[]", values)
        self.size = len(values)
        self.pointer = ffi.new("Codes *", (self._data, len(values), values.itemsize))


class DocumentSet:
    """Only the kernel fills one. After that it does not change."""

    __slots__ = ("_count", "pointer", "size")

    def __init__(self, size: int) -> None:
        self.size, self._count, self.pointer = size, -1, ffi.new("uint64_t[]", (size + 63) // 64)

    @classmethod
    def of(cls, size: int, documents: NDArray[np.int64]) -> "DocumentSet":
        return cls(size)._marked(documents, True)

    @classmethod
    def where(cls, flags: NDArray[np.bool_]) -> "DocumentSet":
        made, packed = cls(len(flags)), np.packbits(flags, bitorder="little")
        ffi.memmove(made.pointer, packed, len(packed))
        return made

    @classmethod
    def full(cls, size: int) -> "DocumentSet":
        made = cls(size)
        made._count, bits = size, b"\xff" * (size // 8) + bytes([(1 << size % 8) - 1] * (size % 8 > 0))
        ffi.memmove(made.pointer, bits, len(bits))
        return made

    def __len__(self) -> int:
        if self._count < 0:
            self._count = lib.count_documents(self.pointer, self.size)
        return self._count

    def __and__(self, other: "DocumentSet") -> "DocumentSet":
        return self._intersected(other, True)

    def __sub__(self, other: "DocumentSet") -> "DocumentSet":
        return self._intersected(other, False)

    def _intersected(self, other: "DocumentSet", inside: bool) -> "DocumentSet":
        if other.size != self.size:
            raise failure(lib.OUT_OF_BOUNDS)
        kept = DocumentSet(self.size)
        kept._count = lib.intersect_documents(self.pointer, other.pointer, self.size, inside, kept.pointer)
        return kept

    def without(self, documents: NDArray[np.int64]) -> "DocumentSet":
        return self._copy()._marked(documents, False)

    def with_added(self, documents: NDArray[np.int64]) -> "DocumentSet":
        return self._copy()._marked(documents, True)

    def flags(self) -> NDArray[np.bool_]:
        packed = np.frombuffer(ffi.buffer(self.pointer), np.uint8)
        return np.unpackbits(packed, count=self.size, bitorder="little").view(np.bool_)

    def digest(self) -> bytes:
        return blake2b(ffi.buffer(self.pointer), digest_size=16).digest()

    def _copy(self) -> "DocumentSet":
        copy = DocumentSet(self.size)
        ffi.memmove(copy.pointer, self.pointer, ffi.sizeof(self.pointer))
        return copy

    def _marked(self, documents: NDArray[np.int64], present: bool) -> "DocumentSet":
        if status := lib.mark_documents(self.pointer, self.size, numbers(documents), len(documents), present):
            raise failure(status)
        return self

    def listed(self) -> NDArray[np.int64]:
        """Ascending."""
        documents = np.empty(len(self), np.int64)
        if status := lib.list_documents(self.pointer, self.size, numbers(documents), len(documents)):
            raise failure(status)
        return documents

    def filtered(self, codes: Codes, table: NDArray[np.bool_]) -> "DocumentSet":
        """Those whose code is set in the table."""
        kept, entries = DocumentSet(self.size), ffi.from_buffer("uint8_t[]", table)
        if status := lib.filter_documents(self.pointer, self._own(codes), entries, len(table), kept.pointer):
            raise failure(status)
        return kept

    def code_counts(self, codes: Codes, size: int) -> NDArray[np.int64]:
        """How many have each code under `size`."""
        counts = np.zeros(size, np.int64)
        if status := lib.count_codes(self.pointer, self._own(codes), ffi.NULL, numbers(counts), size):
            raise failure(status)
        return counts

    def _own(self, codes: Codes) -> Any:
        if codes.size != self.size:
            raise failure(lib.OUT_OF_BOUNDS)
        return codes.pointer


def count_renumbered(sets: Iterable[tuple[DocumentSet, Codes, Codes]], size: int) -> NDArray[np.int64]:
    """As `code_counts`, of several sets together. Each has its documents' codes, and a new number for each code."""
    counts = np.zeros(size, np.int64)
    into = numbers(counts)
    for documents, codes, renumbered in sets:
        if status := lib.count_codes(documents.pointer, documents._own(codes), renumbered.pointer, into, size):
            raise failure(status)
    return counts


def numbers(values: NDArray[np.int64]) -> Any:
    return ffi.from_buffer("int64_t[]", np.ascontiguousarray(values, np.int64))

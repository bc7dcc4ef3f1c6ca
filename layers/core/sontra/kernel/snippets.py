"""Cutting snippets and marking terms in them, for all of a page's hits at once."""

import struct
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from sontra.kernel.library import failure, ffi, lib

LENGTH: int = lib.SNIPPET_LENGTH
AROUND: int = lib.CUT_AROUND
ROWS: int = lib.CUT_ROWS
START: int = lib.CUT_START

Passage = tuple[bytes, int, int, int, int, int, Sequence[tuple[int, int]]]
"""Text; the kind of cut, and its most characters; a passage's start and end, a word's number in it; hidden bytes."""
Token = tuple[str, str, int, int]
"""A term without and with its accents, and its start and end in its chunk."""
Spans = list[tuple[int, int]]

_TOKEN = struct.Struct("=qqIIII")
_END = _TOKEN.pack(0, 0, 0, 0, 0, lib.TOKEN_END)
_SPAN = struct.Struct("=II")
_unfilled = ffi.new_allocator(should_clear_after_alloc=False)
_CASED = 0x1F000
"""No later code point is a lower-case letter."""


def pack_tokens(chunk: str, words: Iterable[Token], others: Iterable[Token]) -> bytes:
    """`words` take a position each, and `others` are their parts and compounds. It holds in this process only."""
    packed, done, offset = [], 0, 0
    for term, exact, start, end in words:
        done, offset = start, offset + len(chunk[done:start].encode())
        packed.append(_TOKEN.pack(hash(term), hash(exact), start, end, offset, lib.TOKEN_WORD))
    for term, exact, start, end in others:
        packed.append(_TOKEN.pack(hash(term), hash(exact), start, end, 0, lib.TOKEN_OTHER))
    return b"".join(packed) + _END


def pack_word(size: int, term: str, exact: str, parts: Iterable[str]) -> bytes:
    """`pack_tokens` for a chunk that is one word of so many characters."""
    packed = _TOKEN.pack(hash(term), hash(exact), 0, size, 0, lib.TOKEN_WORD)
    for part in parts:
        packed += _TOKEN.pack(hash(part), hash(part), 0, size, 0, lib.TOKEN_OTHER)
    return packed + _END


class Snippets:
    """Threads may share it."""

    def __init__(self, spaced: bytes, signs: str, tokens_of: Callable[[bytes], bytes]) -> None:
        """`spaced` translates the bytes that part chunks to spaces, and `signs` part words as spaces do.

        `tokens_of` gives a chunk's `pack_tokens`.
        """
        is_lower = np.strings.islower(np.arange(_CASED, dtype=np.uint32).view("U1"))
        self._tables = ffi.from_buffer("uint8_t[]", spaced), ffi.from_buffer("uint8_t[]", is_lower)
        self._alphabet = ffi.new("Alphabet *", (*self._tables, _CASED))
        self._signs, self._tokens_of = signs, tokens_of

    def cut(self, passages: Sequence[Passage]) -> list[str]:
        held, room = [], lib.LONGEST_CUT * len(passages)
        try:
            for text, kind, limit, start, end, word, hidden in passages:
                stretches = ffi.new("uint64_t[]", list(chain(*hidden))) if hidden else ffi.NULL
                data = ffi.from_buffer("uint8_t[]", text)
                held.append((data, len(text), kind, limit, start, end, word, stretches, len(hidden)))
                room += min(end - start, len(text)) if end > start else 0
            given = self._alphabet, ffi.new("Passage[]", held), len(held)
        except OverflowError:
            raise failure(lib.OUT_OF_BOUNDS) from None
        output, size = _unfilled("uint8_t[]", room), ffi.new("size_t *")
        if status := lib.list_passage_chunks(*given, output, room, size):
            raise failure(status)
        tokens = self._tokens(output, size[0])
        if status := lib.cut_passages(*given, tokens, len(tokens), output, room, size):
            raise failure(status)
        return str(ffi.buffer(output, size[0]), "utf-8").split("\0")[:-1]

    def mark(self, texts: Sequence[str], phrases: Collection[tuple[str, ...]]) -> list[Spans]:
        """Each text's marks in code points, ascending and apart. A phrase of one term marks parts and compounds too.

        No text has a zero, and no term a tab or a newline.
        """
        spaced = "\0".join([*texts, ""])
        for sign in self._signs:
            spaced = spaced.replace(sign, " ")
        joined = spaced.encode()
        sought = "\n".join([*map("\t".join, phrases), ""]).encode()
        given, room = (self._alphabet, joined, len(joined), sought, len(sought)), len(joined)
        chunks, size = ffi.new("uint8_t[]", room), ffi.new("size_t *")
        if status := lib.list_marked_chunks(*given, chunks, room, size):
            raise failure(status)
        tokens, hashes = self._tokens(chunks, size[0]), list(map(hash, chain(*phrases)))
        room = len(tokens)
        spans, ends = ffi.new("uint32_t[]", 2 * room), ffi.new("uint32_t[]", len(texts))
        if status := lib.mark_texts(*given, hashes, len(hashes), tokens, room, spans, room, ends, len(texts)):
            raise failure(status)
        edges = [0, *ends]
        found = list(_SPAN.iter_unpack(ffi.buffer(spans, edges[-1] * _SPAN.size)))
        return [found[first:end] for first, end in pairwise(edges)]

    def _tokens(self, chunks: Any, size: int) -> Any:
        listed = ffi.buffer(chunks, size)[:].split(b"\0")[:-1]
        return ffi.from_buffer("Token[]", b"".join(map(self._tokens_of, listed)))

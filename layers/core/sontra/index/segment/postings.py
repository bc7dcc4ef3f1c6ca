"""Looking terms up in a dictionary, and scanning all postings."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from sontra.index.blocks import Arrays, to_value
from sontra.index.cache import Cache
from sontra.index.reading import Place, Reading, read_places, stream_blocks
from sontra.index.segment.layout import BlockIndex, TermBlock
from sontra.index.sequences import Ints
from sontra.ports import ObjectStore
from sontra.text.english import SUFFIX_MARK

_AFTER_SUFFIXES = chr(ord(SUFFIX_MARK) + 1)
_BLOCKS_AT_ONCE = 64


Dictionary = tuple[str, BlockIndex[str]]
"""With the name of its object."""


class TermInfo(Struct, gc=False):
    """Where a term's postings and positions lie within their group's blocks."""

    postings: Place
    first_posting: int
    posting_count: int
    positions: Place
    first_position: int
    position_count: int


Entries = tuple[list[TermInfo], list[TermInfo]]


def look_up(
    cache: Cache, dictionaries: Sequence[Dictionary], terms: Sequence[tuple[str, bool]]
) -> Reading[list[Entries]]:
    """Each term's entries in the dictionaries that hold it and, if its flag is set, those of it with its suffixes."""
    found: list[Entries] = []
    places, asked = [], []
    for term, with_suffixes in terms:
        entries: Entries = [], []
        found.append(entries)
        for name, dictionary in dictionaries:
            firsts = dictionary.firsts
            if after := bisect_right(firsts, term):
                places.append((name, dictionary.spans[after - 1]))
                asked.append((name, term, with_suffixes, entries))
            if with_suffixes and after < len(firsts) and firsts[after].startswith(term + SUFFIX_MARK):
                places.append((name, dictionary.spans[after]))
                asked.append((name, term, with_suffixes, entries))
    blocks = yield from read_places(cache, places, TermBlock)
    for (name, term, with_suffixes, (own, suffixed)), block in zip(asked, blocks, strict=True):
        at = bisect_left(block.terms, term)
        if at < len(block.terms) and block.terms[at] == term:
            own.append(_entry(name, block, at))
            at += 1
        while with_suffixes and at < len(block.terms) and block.terms[at] < term + _AFTER_SUFFIXES:
            if block.terms[at].startswith(term + SUFFIX_MARK):
                suffixed.append(_entry(name, block, at))
            at += 1
    return found


def _entry(name: str, block: TermBlock, at: int) -> TermInfo:
    group = bisect_right(block.group_firsts, at) - 1
    first, postings, positions = block.group_firsts[group], block.posting_counts, block.position_counts
    return TermInfo(
        (name, block.postings[group]),
        sum(postings[first:at]),
        postings[at],
        (name, block.positions[group]),
        sum(positions[first:at]),
        positions[at],
    )


def scan(store: ObjectStore, name: str, dictionary: BlockIndex[str]) -> Iterator[tuple[list[str], Ints, Ints]]:
    """Every posting, some terms at a time: the terms, then a term's index and a document, each pair once."""
    term_blocks = (to_value(block, TermBlock) for block in stream_blocks(store, name, dictionary.spans))
    for first in range(0, len(dictionary.spans), _BLOCKS_AT_ONCE):
        some = [next(term_blocks) for _ in dictionary.spans[first : first + _BLOCKS_AT_ONCE]]
        groups = stream_blocks(store, name, [span for block in some for span in block.postings])
        gaps = np.concatenate([Arrays(group).narrow(0) for group in groups])
        sizes = np.array([size for block in some for size in block.posting_counts])
        starts = sizes.cumsum() - sizes
        documents = gaps.cumsum(dtype=np.int64)
        documents -= (documents[starts] - gaps[starts]).repeat(sizes)
        new = gaps != 0
        new[starts] = True
        terms = [term for block in some for term in block.terms]
        yield terms, np.arange(len(terms)).repeat(sizes)[new], documents[new]

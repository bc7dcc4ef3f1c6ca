"""Looking terms up in a dictionary."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from msgspec import Struct

from sontra.index.cache import Cache
from sontra.index.reading import Place, Reading, read_places
from sontra.index.segment.layout import BlockIndex, TermBlock
from sontra.text.english import SUFFIX_MARK

_AFTER_SUFFIXES = chr(ord(SUFFIX_MARK) + 1)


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

"""Looking terms up in a dictionary."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from msgspec import Struct

from sontra.index.blocks import to_bytes
from sontra.index.cache import Cache
from sontra.index.reading import Place, Reading, read_places
from sontra.index.segment.layout import BlockIndex
from sontra.kernel.dictionaries import find_terms
from sontra.text.english import SUFFIX_MARK

_GROWTH = 2


Dictionary = tuple[str, BlockIndex[str]]
"""With the name of its object."""


TermSlice = tuple[Place, int, int]
"""Of the arrays of a group's block: the first value, and how many."""


class StoredTerm(Struct, gc=False):
    postings: list[TermSlice] = []
    """In each dictionary that holds it."""
    positions: list[TermSlice] = []
    suffixed: list[TermSlice] = []
    """The postings of it with each suffix."""


def look_up(cache: Cache, terms: Iterable[tuple[Sequence[Dictionary], str, bool]]) -> Reading[list[StoredTerm]]:
    """Each term comes with where to look for it, and whether its suffixes are wanted."""
    found, places, asked = [], [], []
    for dictionaries, term, with_suffixes in terms:
        found.append(stored := StoredTerm())
        encoded = term.encode(errors="surrogatepass")
        for name, dictionary in dictionaries:
            firsts = dictionary.firsts
            end = after = bisect_right(firsts, term)
            end += with_suffixes and after < len(firsts) and firsts[after].startswith(term + SUFFIX_MARK)
            for start, size in dictionary.spans[after and after - 1 : end]:
                places.append((name, start, size))
                asked.append((stored, name, encoded, with_suffixes))
    blocks = yield from read_places(cache, places, to_bytes, _GROWTH)
    for stored, name, entry in find_terms(blocks, asked):
        (stored.suffixed if entry[0] else stored.postings).append(((name, entry[1], entry[2]), entry[3], entry[4]))
        if not entry[0]:
            stored.positions.append(((name, entry[5], entry[6]), entry[7], entry[8]))
    return found

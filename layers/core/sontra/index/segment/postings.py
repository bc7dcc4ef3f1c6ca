"""Looking terms up in a dictionary."""

from bisect import bisect_right
from collections.abc import Sequence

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


def look_up(
    cache: Cache, dictionaries: Sequence[Dictionary], terms: Sequence[tuple[str, bool]]
) -> Reading[list[StoredTerm]]:
    """Each term comes with whether its suffixes are wanted."""
    found, places, asked, owners = [], [], [], []
    for term, with_suffixes in terms:
        found.append(stored := StoredTerm())
        encoded = term.encode(errors="surrogatepass")
        for name, dictionary in dictionaries:
            firsts = dictionary.firsts
            end = after = bisect_right(firsts, term)
            end += with_suffixes and after < len(firsts) and firsts[after].startswith(term + SUFFIX_MARK)
            for span in dictionary.spans[after and after - 1 : end]:
                places.append((name, span))
                asked.append((name, encoded, with_suffixes))
                owners.append((name, stored))
    blocks = yield from read_places(cache, places, to_bytes, _GROWTH)
    for (name, stored), entries in zip(owners, find_terms(blocks, asked), strict=True):
        for has_suffix, start, size, first, count, *positions in entries:
            (stored.suffixed if has_suffix else stored.postings).append(((name, (start, size)), first, count))
            if not has_suffix:
                start, size, first, count = positions
                stored.positions.append(((name, (start, size)), first, count))
    return found

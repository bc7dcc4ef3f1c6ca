"""When two keywords are the same one, and which of a column's keywords a test means."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from sontra.index.segment.column import Column
from sontra.index.sequences import Ints
from sontra.schema.values import keyword_order

_READS_IN_A_SEARCH = 16
_TONE_ON_GLIDE = re.compile("(?<=[ou])([\u0300\u0301\u0303\u0309\u0323])([aey])(?![a-z])")


@lru_cache(maxsize=1024)
def identity(keyword: str) -> str:
    """The same for any letter case, and for hòa and hoà."""
    lower = keyword.casefold()
    return lower if lower.isascii() else _TONE_ON_GLIDE.sub(r"\2\1", unicodedata.normalize("NFD", lower))


def spellings(column: Column, keyword: str) -> list[int]:
    """The numbers of the values with its `identity`."""
    wanted = identity(keyword)
    return [number for number in column.resembling(keyword) if identity(str(column.value(number))) == wanted]


def spellings_among(column: Column, counts: Ints, keywords: Sequence[str]) -> list[int]:
    """Those `spellings` of any of the keywords that have a count.

    Keywords that tie are chosen in order, so they often lie close together. Reading all between is then quickest.
    """
    if not keywords:
        return []
    ordered = sorted(keywords, key=keyword_order)
    first, end = column.resembling(ordered[0]).start, column.resembling(ordered[-1]).stop
    if len(between := counts[first:end].nonzero()[0] + first) > _READS_IN_A_SEARCH * len(keywords):
        return [number for keyword in keywords for number in spellings(column, keyword) if counts[number]]
    wanted = set(map(identity, keywords))
    return [number for number in between.tolist() if identity(str(column.value(number))) in wanted]


def loose_spellings(column: Column, typed: str) -> Iterator[int]:
    """Also with any accents, if it has none, and with either apostrophe."""
    for keyword in {typed, typed.replace("'", "’"), typed.replace("’", "'")}:
        letters, accented, _ = keyword_order(keyword)
        yield from column.resembling(keyword) if letters == accented else spellings(column, keyword)

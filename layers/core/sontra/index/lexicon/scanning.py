"""Reading all of a dictionary's postings."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sontra.index.blocks import Arrays, to_value
from sontra.index.reading import stream_blocks
from sontra.index.segment.layout import BlockIndex, TermBlock
from sontra.index.sequences import Ints
from sontra.ports import ObjectStore

_BLOCKS_AT_ONCE = 64


def scan(store: ObjectStore, name: str, dictionary: BlockIndex[str]) -> Iterator[tuple[list[str], Ints, NDArray[Any]]]:
    """Some terms at a time: the terms, how many postings each has, and the gaps between their documents."""
    term_blocks = (to_value(block, TermBlock) for block in stream_blocks(store, name, dictionary.spans))
    for first in range(0, len(dictionary.spans), _BLOCKS_AT_ONCE):
        some = [next(term_blocks) for _ in dictionary.spans[first : first + _BLOCKS_AT_ONCE]]
        groups = stream_blocks(store, name, [span for block in some for span in block.postings])
        gaps = np.concatenate([Arrays(group).narrow(0) for group in groups])
        sizes = np.fromiter(chain.from_iterable(block.posting_counts for block in some), np.int64)
        yield list(chain.from_iterable(block.terms for block in some)), sizes, gaps

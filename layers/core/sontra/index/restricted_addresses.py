"""Finding restricted documents by their address, which need not be their key."""

from collections.abc import Collection, Iterator

import numpy as np

from sontra.index.blocks import to_value
from sontra.index.cache import Cache
from sontra.index.parts import ShardCopy
from sontra.index.reading import read_block, run
from sontra.index.segment.postings import look_up
from sontra.index.segment.reader import open_segment
from sontra.index.store.reader import open_record_store
from sontra.records import Record
from sontra.text.exact_match import address_term, bare_address


def place_of(url: str) -> str:
    """What the spellings of an address have in common. It may be a path alone."""
    return bare_address(url if "://" in url else f"://{url}")


def restricted_at(shard_copy: ShardCopy, urls: Collection[str]) -> Iterator[Record]:
    """The live records of the restricted documents that have these addresses, in any spelling."""
    store, terms, wanted = shard_copy.store, sorted(set(map(address_term, urls))), set(map(place_of, urls))
    for part in shard_copy.parts:
        for info in (info for info in part.segments if info.restricted):
            segment = run(store, open_segment(Cache(0), part, info, shard_copy.slots))
            found = look_up(Cache(0), [(segment.dictionaries()[:1], term, False) for term in terms])
            if not any(one.postings for one in run(store, found)):
                continue
            held = to_value(read_block(store, segment.name, segment.head.urls), list[str])
            numbers = np.unique(segment.records(store)[[place_of(url) in wanted for url in held]])
            record_store = open_record_store(store, part)
            yield from record_store.records(numbers[record_store.live(shard_copy.slots)[numbers]])

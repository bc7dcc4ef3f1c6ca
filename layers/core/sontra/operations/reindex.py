"""Rebuilding the index from what is stored. Each record is replaced at its own version, so searches see the old
one or the new one and never neither, and whatever is crawled or deleted meanwhile outranks it.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from sontra.cluster.copies import all_shard_copies, find_record, retrying
from sontra.crawl.frontier.editing import refetch
from sontra.errors import MissingObject
from sontra.index.parts import ShardCopy
from sontra.index.shard import read_record, read_records, versions
from sontra.index.vectors.keeping import without_vectors
from sontra.indexing.batches import split_by_size, submit
from sontra.ledger.settings import read_settings
from sontra.maintenance.reextraction import extractor_of
from sontra.node import Node
from sontra.operations.upkeep import quietly, settle
from sontra.records import Record


def reindex(node: Node, progress: Callable[[int], None] = lambda _: None) -> Counter[str]:
    """Counts of records by what became of them. It can be stopped and run again."""
    settle(node)
    return retrying(lambda: _rebuild(node, progress), MissingObject)


def _rebuild(node: Node, progress: Callable[[int], None]) -> Counter[str]:
    counts: Counter[str] = Counter()
    again, has_meaning = extractor_of(node), read_settings(node).meaning is not None

    def rebuilt(shard_copy: ShardCopy) -> Iterator[Record]:
        for records in read_records(shard_copy):
            for record in (record for record in records if record.documents):
                outcome, fresh = again(record)
                counts[outcome] += 1
                progress(counts.total())
                if record.source and not fresh.documents:
                    refetch(node, [record.key])
                yield fresh if has_meaning else without_vectors(fresh)

    for shard_copy in all_shard_copies(node):
        for batch in split_by_size(rebuilt(shard_copy)):
            if unchanged := _unchanged(node, shard_copy, batch):
                submit(node, unchanged, start=False, replace_equal=True)
    settle(node, embedding=quietly)
    return counts


def _unchanged(node: Node, read_from: ShardCopy, records: list[Record]) -> list[Record]:
    """Without those that were replaced since they were read: an import or a deletion may have the same version."""
    record_stores, keys = {part.record_store for part in read_from.parts}, [record.key for record in records]
    live: set[str] = set()
    for shard_copy in all_shard_copies(node):
        same = replace(shard_copy, parts=tuple(part for part in shard_copy.parts if part.record_store in record_stores))
        live.update(key for key, version in zip(keys, versions(same, keys), strict=True) if version)
    # The others were either replaced or merged.
    return [
        one
        for one in records
        if one.key in live or _is_same(find_record(node, one.key), read_record(read_from, one.key))
    ]


def _is_same(now: Record | None, read: Record | None) -> bool:
    return now is not None and read is not None and without_vectors(now) == without_vectors(read)

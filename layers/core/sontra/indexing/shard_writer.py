"""The changes that a home makes to its shard. Each writes new objects and then publishes the next manifest."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

from msgspec.structs import replace

from sontra.cluster.publishing import publish
from sontra.cluster.repair.lost_shards import record_emptied
from sontra.cluster.replication import copy_objects, earlier_copies
from sontra.cluster.root import Manifest, Root
from sontra.cluster.state import ClusterState
from sontra.errors import Conflict, Damaged, MissingObject, Unavailable
from sontra.index.parts import Parts, ShardCopy
from sontra.index.shard import Study, add_records, read_records
from sontra.indexing.batch_format import read_sealed_batch
from sontra.indexing.batches import Batch, split_by_size
from sontra.indexing.earlier_vectors import with_earlier_vectors
from sontra.indexing.merging import merge_once
from sontra.ledger.membership import Shard
from sontra.node import Node
from sontra.records import SLOTS, Record

STEP_BYTES = 65_000_000
"""Records are gathered until they pass this size, and then indexed together, as one part of nearly full size."""


@dataclass
class Writer:
    """A shard in its home region, from the root that was last read or published."""

    node: Node
    root: Root
    shard: Shard

    @property
    def manifest(self) -> Manifest:
        return self.root.manifests[self.shard.id]

    @property
    def shard_copy(self) -> ShardCopy:
        return self.manifest.shard_copy(self.node.bucket, self.manifest.slots, self.node.region)

    def advance(self, **changes: Any) -> None:
        self._publish(replace(self.manifest, sequence=self.manifest.sequence + 1, **changes))

    def adopt(self, cluster: ClusterState) -> None:
        """Begin the shard's present epoch from the highest manifest that any region has."""
        source, manifest = cluster.highest(self.shard, cluster.roots) or (self.node.region, Manifest(0, 0))
        try:
            self._begin_epoch(cluster, source, manifest)
        except Damaged:
            # Later work only saves time: the batches that a replica lacks are still waiting.
            for earlier in earlier_copies(cluster, self.shard, manifest):
                with suppress(Damaged):
                    return self._begin_epoch(cluster, *earlier)
            raise

    def index(self, waiting: Sequence[Batch]) -> None:
        """Add as many of the waiting batches as fit in one step. One that cannot be read does not hold up others."""
        done = set(self.manifest.batches)
        records: dict[bool, list[Record]] = {False: [], True: []}
        added, size, failure = set[str](), 0, None
        for batch in (batch for batch in waiting if batch.name not in done and batch.name not in added):
            try:
                store = self.node.bucket_of(batch.region)
                found = read_sealed_batch(store, batch.path, self.shard.pool, self.manifest.slots)
            except MissingObject:
                continue
            except (Damaged, Unavailable) as error:
                failure = error
                continue
            records[found.replace_equal] += found.records
            added.add(batch.name)
            size += found.size
            if size >= STEP_BYTES:
                break
        if added:
            parts = self._add(self._add(self.manifest.parts, records[False]), records[True], replace_equal=True)
            self.advance(parts=parts, batches=tuple(sorted((done | added) & {batch.name for batch in waiting})))
        elif failure:
            raise failure

    def take(self, source: ShardCopy | None, slots: frozenset[int]) -> None:
        """Copy in the records of more slots. `source` is None for a new pool's slots, which have none yet."""
        parts = add_in_steps(
            self.node, self.manifest.parts, chain.from_iterable(read_records(source) if source else ())
        )
        # The waiting batches were read without these slots, so they are read again.
        self.advance(parts=parts, slots=self.manifest.slots | slots, batches=())

    def merge(self) -> bool:
        parts = merge_once(self.shard_copy, self.node.new_name)
        if parts is not None:
            self.advance(parts=parts)
        return parts is not None

    def resume(self, root: Root) -> None:
        """Go on from a later root, with objects that were written beside the index function and not in its turn."""
        before, after = self.manifest, root.manifests.get(self.shard.id)
        if not after or (after.epoch, after.slots, root.sweep) != (before.epoch, before.slots, self.root.sweep):
            raise Conflict(f"shard {self.shard.id} changed while it was being written")
        self.root = root

    def _begin_epoch(self, cluster: ClusterState, source: str, manifest: Manifest) -> None:
        if manifest.epoch > self.shard.epoch:
            return
        if self.shard.slots and not manifest.slots:
            record_emptied(self.node, self.shard)
        if copy_objects(self.node, cluster, source, manifest):
            slots = manifest.slots | set(self.shard.slots)
            self._publish(replace(manifest, epoch=self.shard.epoch, sequence=manifest.sequence + 1, slots=slots))

    def _add(self, parts: Parts, records: list[Record], replace_equal: bool = False) -> Parts:
        if not records:
            return parts
        study = _first_study(parts, records) if len(self.manifest.slots) == SLOTS else None
        records = with_earlier_vectors(ShardCopy(self.node.bucket, parts), records, self.root.settings.meaning)
        return add_records(
            self.node.bucket, parts, records, self.node.new_name, replace_equal=replace_equal, study=study
        )

    def _publish(self, manifest: Manifest) -> None:
        self.root = publish(self.node, self.root, self.shard.id, manifest)


def _first_study(parts: Parts, records: Sequence[Record]) -> Study | None:
    """A new source often arrives whole. Revised at once, it need not be indexed again when upkeep studies it."""
    sources = {record.source for record in records if record.source}
    if not sources or any(part.sources is None or sources & {one.source for one in part.sources} for part in parts):
        return None
    from sontra.signals.sites import revisions_among

    return revisions_among


def writers(node: Node, root: Root) -> list[Writer]:
    """For the shards whose home is this region and whose present epoch it has begun."""
    return [
        Writer(node, root, shard)
        for shard in root.membership.shards
        if shard.home == node.region and shard.id in root.manifests and root.manifests[shard.id].epoch == shard.epoch
    ]


def add_in_steps(node: Node, parts: Parts, records: Iterable[Record]) -> Parts:
    """Any number of records, in bounded memory."""
    for some in split_by_size(records, STEP_BYTES):
        parts = add_records(node.bucket, parts, some, node.new_name)
    return parts

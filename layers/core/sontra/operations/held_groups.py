"""The groups that documents have now, in the index or on their way to it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from sontra.cluster.copies import all_shard_copies, find_versions, retrying
from sontra.errors import Damaged, Unavailable
from sontra.index.parts import Part, has_restricted
from sontra.index.restricted_addresses import place_of, restricted_at
from sontra.index.store.layout import hashes_of
from sontra.index.store.reader import open_record_store, open_record_stores
from sontra.indexing.batch_format import read_batch
from sontra.indexing.batches import Batch
from sontra.ledger.membership import read_membership
from sontra.ledger.receipts import read_restricted_batches
from sontra.ledger.settings import read_settings
from sontra.node import Node
from sontra.operations.backup.precedence import read_held
from sontra.records import SLOTS, Record, Version
from sontra.rights import Groups, narrowed

_Held = dict[str, tuple[Version, Groups]]
Known = Mapping[str, Version | None]
_READ_TOGETHER = 500


def address_of(record: Record) -> str:
    return (record.documents[0].url if record.documents else None) or record.key


def _may_have_groups(part: Part, regrouped: Mapping[str, Groups]) -> bool:
    return has_restricted([part]) or part.has_old_groups(regrouped)


class HeldGroups:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._batches: dict[str, _Held] = {}
        self._places: dict[str, dict[str, Groups]] = {}

    def exist(self) -> bool:
        """Whether any document may have groups. Most engines have none, and are spared a question for each key."""
        # The batches first: one that is gone by the time it is read is in the index.
        if read_restricted_batches(self._node):
            return True
        regrouped = read_settings(self._node).regrouped
        try:
            shard_copies = all_shard_copies(self._node)
        except (Damaged, Unavailable):
            return True
        return any(_may_have_groups(part, regrouped) for shard_copy in shard_copies for part in shard_copy.parts)

    def now(self, keys: Sequence[str]) -> dict[str, Groups]:
        return self.of(keys, dict(zip(keys, find_versions(self._node, keys), strict=True))) if keys else {}

    def at_addresses(self, records: Sequence[Record]) -> dict[str, Groups]:
        """For each, those of the restricted import that has its address, whatever its key."""
        urls = {one.key: url for one in records if "/" in (url := address_of(one))}
        if not urls:
            return {}
        places: dict[str, Groups] = {}
        for name in read_restricted_batches(self._node):
            self._in_batch(name)
            places |= self._places.get(name, {})
        for record in retrying(lambda: self._restricted_at(list(urls.values())), Damaged, Unavailable):
            place = place_of(address_of(record))
            places[place] = narrowed(places.get(place, ()), record.audience.groups)
        return {key: places[place] for key, url in urls.items() if places and (place := place_of(url)) in places}

    def _restricted_at(self, urls: Sequence[str]) -> list[Record]:
        """Imports only. A crawled page has the groups of its source."""
        copies = (one for one in all_shard_copies(self._node) if has_restricted(one.parts))
        return [record for shard_copy in copies for record in restricted_at(shard_copy, urls) if not record.source]

    def absent(self, keys: Sequence[str]) -> list[str]:
        """Those that have no document in the index, deleted ones included."""
        present: set[str] = set()
        for at in range(0, len(keys), _READ_TOGETHER):
            held = retrying(partial(read_held, self._node, keys[at : at + _READ_TOGETHER]), Damaged, Unavailable)
            present.update(key for key, one in held.items() if one.record.documents)
        return [key for key in keys if key not in present]

    def when_deleted(self, keys: Sequence[str]) -> dict[str, Groups]:
        """For those that were restricted and are now deleted."""
        return retrying(lambda: dict(self._of_deletions(keys)), Damaged, Unavailable) if keys else {}

    def _of_deletions(self, keys: Sequence[str]) -> Iterator[tuple[str, Groups]]:
        hashes = hashes_of(keys)
        for shard_copy in all_shard_copies(self._node):
            for store in open_record_stores(shard_copy):
                records = store.records(store.find_live(hashes, shard_copy.slots))
                yield from ((record.key, record.last_groups) for record in records if record.last_groups)

    def of(self, keys: Sequence[str], known: Known) -> dict[str, Groups]:
        """`known` has their versions in the index."""
        if not keys:
            return {}
        # The batches first: one that is gone by the time it is read is in the index.
        found = [self._in_batch(name) for name in read_restricted_batches(self._node)]
        if stored := [key for key in keys if known.get(key)]:
            found.insert(0, retrying(lambda: self._in_index(stored), Damaged, Unavailable))
        wanted, latest = set(keys), dict[str, tuple[Version, Groups]]()
        for held in found:
            for key in wanted & held.keys():
                if held[key][0] >= max(latest.get(key, held[key])[0], known.get(key) or held[key][0]):
                    latest[key] = held[key]
        return {key: groups for key, (_, groups) in latest.items()}

    def _in_index(self, keys: Sequence[str]) -> _Held:
        regrouped, hashes, held = read_settings(self._node).regrouped, hashes_of(keys), _Held()
        for shard_copy in all_shard_copies(self._node):
            for part in (one for one in shard_copy.parts if _may_have_groups(one, regrouped)):
                store = open_record_store(shard_copy.store, part)
                for record in store.records(store.find_live(hashes, shard_copy.slots)):
                    if groups := record.audience.current(regrouped):
                        held[record.key] = max((record.version, groups), held.get(record.key, (record.version, ())))
        return held

    def _in_batch(self, name: str) -> _Held:
        membership = read_membership(self._node)
        pools = {shard.pool for shard in membership.shards}
        for region in () if name in self._batches else membership.live:
            with suppress(Damaged, Unavailable):
                store, path = self._node.bucket_of(region), Batch(region, name).path
                records = (one for pool in pools for one in read_batch(store, path, pool, set(range(SLOTS))).records)
                restricted = [one for one in records if one.audience.groups]
                self._batches[name] = {one.key: (one.version, one.audience.groups) for one in restricted}
                self._places[name] = {place_of(address_of(one)): one.audience.groups for one in restricted}
                break
        return self._batches.get(name, {})

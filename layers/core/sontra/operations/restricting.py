"""Who may see an imported document. Saying nothing of that never makes one public."""

from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from sontra.crawl.policy.claims import Claims, is_path
from sontra.errors import BadInput
from sontra.extract.imports.fields import EVERYONE
from sontra.ledger.sources import read_claims
from sontra.node import Node
from sontra.operations.held_groups import HeldGroups, Known, address_of
from sontra.records import Record, with_groups
from sontra.rights import Groups, narrowed


class Restrictions:
    """For one import. `groups` are for the documents that name none: empty makes them public, None leaves them."""

    def __init__(self, node: Node, groups: Groups | None = None) -> None:
        self.restricted = 0
        self._groups = groups
        self._held = HeldGroups(node)
        sources = read_claims(node)
        self._claims, self._are_claimed = Claims(sources), any(source.options.groups for source in sources)
        self._for_new: Groups = ()

    def survey(self, records: Iterable[Record], remembered: Collection[Groups] = ()) -> None:
        """Before anything is stored. New documents that name no groups take those of the ones that they come with.

        `remembered` are the groups that the files were imported with before.
        """
        if self._groups is not None or not (remembered or self._held.exist()):
            return
        silent = {one.key: address_of(one) for one in records if one.documents and not one.audience.groups}
        keys = [key for key, address in silent.items() if not self._claims.groups_at(address)]
        if not (remembered or len(keys) > 1):
            return
        held = self._held.now(keys)
        others, likely = [key for key in keys if key not in held], {*held.values(), *remembered}
        if not (likely and (new := self._held.absent(others))):
            return
        if len(likely) > 1 or len(new) < len(others):
            raise BadInput(
                f"{new[0][:200]} is new and names no groups, while the documents that it comes with differ in who may "
                'see them, so nothing was changed. Give each new one its `groups`, or "groups": [] for everyone'
            )
        [self._for_new] = likely

    def in_force(self, records: Sequence[Record]) -> dict[str, Groups]:
        """The groups that they have here or had when deleted, or for one that names none, those of its source."""
        keys = [record.key for record in records]
        placed = {one.key: self.of_source(one) for one in records if not one.audience.groups}
        gone = {key: narrowed(placed.get(key, ()), groups) for key, groups in self._held.when_deleted(keys).items()}
        return placed | gone | self._held.now(keys)

    def with_last_groups(self, records: Sequence[Record]) -> list[Record]:
        """Each deletion with the groups of what it deletes."""
        keys = [record.key for record in records if record.is_deletion and not record.source]
        if not keys:
            return list(records)
        held = self._held.now(keys)
        last = self._held.when_deleted(keys) | held
        return [
            replace(one, last_groups=narrowed(last[one.key], one.last_groups)) if one.key in last else one
            for one in records
        ]

    def applied(self, records: Sequence[Record], known: Known) -> list[Record]:
        """Each with its own groups, or the import's, or those of the source at its address, or those that it had."""
        if not self._may_restrict(records):
            return self.with_last_groups(records)
        said = {record.key: self._said(record) for record in records}
        held = self._held.of([key for key, groups in said.items() if groups is None], known)
        held |= self._of_new([one for one in records if said[one.key] is None and one.key not in held])
        result = [with_groups(record, said[record.key] or held.get(record.key, ())) for record in records]
        self.restricted += sum(bool(record.audience.groups and record.documents) for record in result)
        return self.with_last_groups(result)

    def first_widened(self, records: Sequence[Record]) -> str:
        """The key of a record whose own groups would let in someone who is kept out now; empty if there is none."""
        named = {record.key: record for record in records if record.audience.groups}
        held = self._held.now(list(named))
        held |= self._of_new([record for key, record in named.items() if key not in held])
        for key, record in named.items():
            allowed = held.get(key) or self.of_source(record)
            if allowed and not set(record.audience.groups) <= set(allowed):
                return key
        return ""

    def _may_restrict(self, records: Sequence[Record]) -> bool:
        are_named = self._groups or self._for_new or any(record.own_groups for record in records)
        return bool(are_named or self._are_claimed or self._held.exist())

    def _said(self, record: Record) -> Groups | None:
        if not (record.documents or record.original):
            return ()
        own = record.audience.groups
        if own and own != EVERYONE:
            return own
        said = self._groups or (() if own else self._groups)
        # Which site a bare path is on is a guess, and gives way to a word that publishes it.
        if said or (said is not None and is_path(address_of(record))):
            return said
        return self.of_source(record) or said

    def of_source(self, record: Record) -> Groups:
        """The groups of the source that a page at its address would belong to."""
        return self._claims.groups_at(address_of(record))

    def _of_new(self, records: Sequence[Record]) -> dict[str, Groups]:
        """For those that are not in the index: the groups of a document at the same address, or of the import."""
        twins = self._held.at_addresses(records)
        wanted = {one.key: groups for one in records if (groups := twins.get(one.key) or self._for_new)}
        return {key: wanted[key] for key in self._held.absent(list(wanted))}

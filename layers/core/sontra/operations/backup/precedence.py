"""Which of two engines' records of a key, or values of a setting, is the newer.

Versions order only one engine's changes, so this goes by the clock. Where that cannot tell, nothing is replaced.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Literal, NamedTuple

from msgspec.structs import replace

from sontra.cluster.copies import all_shard_copies
from sontra.index.parts import Part, ShardCopy
from sontra.index.store.layout import hashes_of
from sontra.index.store.packs import read_originals
from sontra.index.store.reader import open_record_store
from sontra.ledger.setting_times import Name, entries_of, time_key, with_entries
from sontra.node import Node
from sontra.records import Document, Record, Version
from sontra.settings import Settings

Verdict = Literal["take", "same", "newer", "deleted", "undeleted", "undated"]


class Held(NamedTuple):
    record: Record
    latest: float
    """It changed no later than this."""


def has_content(record: Record) -> bool:
    return bool(record.documents or record.original)


def standing(record: Record) -> tuple[Version, bool, float]:
    """Orders one engine's records of a key. A pinned page has a bare deletion in every other pool, at its version."""
    return record.version, has_content(record) or bool(record.moved_to), record.changed


def judge(incoming: Record, held: Held | None) -> Verdict:
    if held is None or _earliest(incoming) > held.latest:
        return "take"
    own = held.record
    if _is_remnant(own, incoming):
        return "take"
    if incoming.changed == own.changed and _adds_vectors(incoming, own):
        return "take"
    if incoming.original and own.original:
        if (incoming.original.body, incoming.original.rendered) == (own.original.body, own.original.rendered):
            is_further = len(incoming.original.recognised) > len(own.original.recognised)
            return "take" if is_further and incoming.changed == own.changed else "same"
    elif _bare(incoming) == _bare(own) and has_content(incoming) == has_content(own):
        return "same"
    if not has_content(own):
        return "deleted"
    if not has_content(incoming):
        return "undeleted"
    return "newer" if _earliest(own) and _earliest(incoming) else "undated"


def _bare(record: Record) -> list[Document]:
    return [replace(one, vectors=None) if one.vectors else one for one in record.documents]


def _adds_vectors(incoming: Record, own: Record) -> bool:
    """Whether it is the same but for vectors of a model that the other lacks, which spares embedding them again."""
    theirs, ours = ({one.vectors.model for one in record.documents if one.vectors} for record in (incoming, own))
    return bool(theirs - ours) and _bare(incoming) == _bare(own)


def read_held(node: Node, keys: Sequence[str]) -> dict[str, Held]:
    found: dict[str, Held] = {}
    for shard_copy in all_shard_copies(node):
        for held in _held_in(shard_copy, keys):
            other = found.get(held.record.key)
            if other is None or standing(held.record) > standing(other.record):
                found[held.record.key] = held
    return found


def _held_in(shard_copy: ShardCopy, keys: Sequence[str]) -> Iterator[Held]:
    hashes = hashes_of(keys)
    for part in shard_copy.parts:
        record_store = open_record_store(shard_copy.store, part)
        if not len(numbers := record_store.find_live(hashes, shard_copy.slots)):
            continue
        originals = read_originals(shard_copy.store, part.packs, record_store.locations(numbers))
        written = _written(shard_copy, part)
        for record, original in zip(record_store.records(numbers), originals, strict=True):
            # Format 1 knows the second in which a page was fetched, and of the rest only when it was stored.
            fetched = original.fetched + 1 if original and record.source else 0
            yield Held(replace(record, original=original), record.changed or fetched or written)


def _written(shard_copy: ShardCopy, part: Part) -> float:
    """S3 gives whole seconds."""
    return next((found.modified + 1 for found in shard_copy.store.listing(part.record_store.name)), inf)


def _earliest(record: Record) -> float:
    return record.changed or (record.original.fetched if record.original and record.source else 0)


def _is_remnant(own: Record, whole: Record) -> bool:
    """Whether it is what a repair makes of the other from the index's stored text, which has no time or keywords."""
    if own.changed or own.original or not (own.documents and whole.documents):
        return False
    ours, theirs = own.documents[0], whole.documents[0]
    return (
        bool(whole.original or (theirs.keywords and not ours.keywords))
        and (ours.text, ours.url, ours.date) == (theirs.text, theirs.url, theirs.date)
        and theirs.title.startswith(ours.title)
        and theirs.description.startswith(ours.description)
        and theirs.topic in ("", ours.topic)
    )


@dataclass
class MergedSettings:
    settings: Settings
    times: dict[str, float] = field(default_factory=dict)
    """Of what was taken, as the copy has them."""
    kept: list[str] = field(default_factory=list)


def merge_settings(
    own: Settings, own_times: Mapping[str, float], other: Settings, times: Mapping[str, float], overwrite: bool
) -> MergedSettings:
    """Each topic, profile, group of synonyms and single setting as whichever side changed it last has it."""
    entries, offered = entries_of(own), entries_of(other)
    present = set(map(time_key, entries))
    # Removals are passed on, so that a third copy cannot undo them.
    merged = MergedSettings(own, {k: t for k, t in times.items() if k not in present and t > own_times.get(k, 0)})
    for name in {**entries, **offered}:
        ours, theirs = own_times.get(time_key(name), 0), times.get(time_key(name), 0)
        if entries.get(name) == offered.get(name) or not (name in offered or theirs):
            continue
        if overwrite or 0 < ours < theirs or not (ours or name in entries):
            merged.times[time_key(name)] = theirs
            entries[name] = offered.get(name)
        else:
            merged.kept.append(_label(name, name in entries))
    merged.settings = with_entries(own, {name: value for name, value in entries.items() if value is not None})
    return merged


def _label(name: Name, is_set: bool) -> str:
    kind, which = name
    if not which:
        return f"`{kind}`"
    thing = f"the synonyms ({which})" if kind == "synonyms" else f"the {kind[:-1]} {which}"
    return thing if is_set else f"the removal of {thing}"

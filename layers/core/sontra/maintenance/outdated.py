"""Telling from a root alone which parts are out of date: their records, their groups, or their segments' terms."""

from collections.abc import Mapping

from sontra.cluster.root import Root
from sontra.cluster.state import ClusterState
from sontra.extract.results import EXTRACTOR
from sontra.index.parts import Part
from sontra.text.words import ANALYSER


def has_old_text(part: Part) -> bool:
    return bool(part.packs) and part.extractor is not None and part.extractor < EXTRACTOR


def has_old_terms(part: Part) -> bool:
    return bool(part.segments) and part.analyser < ANALYSER


def has_old_fields(part: Part, rules: Mapping[str, int]) -> bool:
    if not rules or part.field_rules is None:
        return bool(rules)
    return any(rules.get(source, digest) != digest for source, digest in part.field_rules)


def has_old_records(part: Part, now: float, rules: Mapping[str, int]) -> bool:
    return has_old_text(part) or has_expired(part.expires, now) or has_old_fields(part, rules)


def has_expired(expires: int | None, now: float) -> bool:
    return expires is not None and expires <= now


def writable_parts(root: Root, region: str) -> list[Part]:
    manifests = [
        manifest
        for shard in root.membership.shards
        if shard.home == region and (manifest := root.manifests.get(shard.id)) and manifest.epoch == shard.epoch
    ]
    return [part for manifest in manifests for part in manifest.parts]


def outdated_parts(root: Root, region: str, now: float) -> list[Part]:
    """Those that the region can write, with old groups and expired records first, and old terms last."""
    parts = writable_parts(root, region)
    regrouped = [part for part in parts if part.has_old_groups(root.settings.regrouped)]
    due = [
        part
        for part in parts
        if (has_old_records(part, now, root.settings.field_rules) or has_old_terms(part)) and part not in regrouped
    ]
    return regrouped + sorted(due, key=lambda part: (not has_expired(part.expires, now), not has_old_text(part)))


def is_outdated(cluster: ClusterState, region: str, now: float) -> bool:
    return region in cluster.roots and bool(outdated_parts(cluster.roots[region], region, now))

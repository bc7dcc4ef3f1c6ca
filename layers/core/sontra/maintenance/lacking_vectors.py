"""Telling from manifests alone which documents still lack vectors of the engine's model."""

from collections.abc import Iterable

from sontra.cluster.root import Root
from sontra.index.parts import Part, SegmentInfo
from sontra.maintenance.outdated import writable_parts
from sontra.meaning.embedding import may_embed
from sontra.settings import Meaning


def is_withheld(segment: SegmentInfo, meaning: Meaning) -> bool:
    """Whether its text may not be sent to the model."""
    return not may_embed(meaning, ["any group"] * segment.restricted)


def count_lacking(segment: SegmentInfo, meaning: Meaning) -> int:
    """At most so many of its documents are still to be embedded."""
    if is_withheld(segment, meaning):
        return 0
    return dict(segment.lacking).get(meaning.id, segment.documents - segment.blank)


def lacking_in(parts: Iterable[Part], meaning: Meaning) -> list[Part]:
    return [part for part in parts if any(count_lacking(segment, meaning) for segment in part.segments)]


def parts_to_embed(root: Root, region: str) -> list[Part]:
    """Those that the region can write. One with old groups waits, since its text may have been restricted since."""
    if (meaning := root.settings.meaning) is None:
        return []
    parts = lacking_in(writable_parts(root, region), meaning)
    return [part for part in parts if not part.has_old_groups(root.settings.regrouped)]

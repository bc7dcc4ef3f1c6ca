"""Adding up a facet's tallies: those of a region's segments, and then those of the regions, by the same rules."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from sontra.schema.values import keyword_order
from sontra.search.fields.keywords import identity
from sontra.search.fields.messages import Facet, Tally
from sontra.search.fields.ranges import chosen_ranges, joined_spread

MOST_TALLIED = 2000
"""With more keywords than this among its hits, a segment or a region puts forward only its commonest."""


def candidates(facet: Facet) -> int:
    return 2 * facet.limit


def added(facet: Facet, tallies: Sequence[Tally]) -> Tally:
    """The spellings of one keyword become the first of them in order."""
    counts: dict[str, int] = {}
    labels: dict[str, str] = {}
    spelt: dict[str, int] = {}
    for tally in tallies:
        for label, size in tally.counts.items():
            spelt[label] = spelt.get(label, 0) + size
    for label, size in spelt.items():
        key = identity(label) if facet.type == "keyword" else label
        counts[key] = counts.get(key, 0) + size
        labels[key] = min(labels[key], label, key=_spelling_order) if key in labels else label
    spread = joined_spread([tally.spread for tally in tallies if tally.spread])
    cut, ranges = any(tally.cut for tally in tallies), next((tally.ranges for tally in tallies if tally.ranges), None)
    return Tally({labels[key]: size for key, size in counts.items()}, cut, spread, ranges)


def _spelling_order(label: str) -> tuple[bool, str]:
    """Huế, before HUẾ and huế."""
    return label.isupper(), label


def recount(facet: Facet, total: Tally) -> Facet | None:
    """What must be counted again before these counts are exact, if anything."""
    if total.spread:
        return replace(facet, ranges=chosen_ranges(facet.type, total.spread))
    if total.cut and facet.wanted is None and not facet.only_whole:
        return replace(facet, wanted=tuple(commonest(total.counts, candidates(facet))))
    return None


def commonest(counts: Mapping[str, int], limit: int) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], keyword_order(item[0])))[:limit])

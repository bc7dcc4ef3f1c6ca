"""Setting a query's bounds on similarity from a survey. A router does it, or a region that holds every shard."""

from collections.abc import Iterable

from msgspec.structs import replace

from sontra.search import weights
from sontra.search.messages import Similarity


def settled(asked: Similarity, similarities: Iterable[float]) -> Similarity:
    """`similarities` include the best of every shard."""
    nearest = sorted(similarities, reverse=True)
    floor = max([asked.floor, *nearest[asked.survey - 1 : asked.survey]])
    least = max([asked.least, *nearest[weights.MOST_ADDED - 1 : weights.MOST_ADDED]])
    return replace(asked, survey=0, floor=floor, least=least)

"""Joining meaning to words. The router sets every number, so any sharding ranks and counts alike.

A first round asks the shards how near their nearest documents are. In the second, each of the nearest gains in
proportion to its lead over the last of them.
"""

import math
from collections.abc import Callable
from heapq import nlargest

import numpy as np
from msgspec.structs import replace

from sontra.meaning.messages import Vectors
from sontra.routing.scatter_gather import Gathered
from sontra.search import weights
from sontra.search.messages import ShardQuery, Similarity
from sontra.search.query.gist import Gist
from sontra.search.results import MeaningUse
from sontra.serving.merging import probe_counts
from sontra.serving.planning import PlannedSearch
from sontra.settings import Meaning


def fused(
    planned: PlannedSearch,
    meaning: Meaning,
    embed: Callable[[str], Vectors | None],
    scatter: Callable[[ShardQuery], Gathered],
) -> tuple[ShardQuery, MeaningUse | None]:
    """The query to send, and what the reply should say of meaning."""
    query, gist = planned.query, planned.gist
    if gist is None:
        return query, None
    if (vector := embed(gist.text)) is None:
        return query, "unavailable"
    if not gist.has_known_word and is_nonsense(meaning, vector):
        return query, "used"
    asked = Similarity(meaning.id, vector.astype("<f4").tobytes())
    answers = scatter(_survey(query, asked)).answers
    if not any(answer.total for answer in answers) and planned.spelling.corrected(probe_counts(answers)):
        return query, "used"  # hits for what a typo resembles would keep its correction from being used
    nearest = nlargest(weights.NEAREST, (one for answer in answers for one in answer.similarities))
    floor = max([meaning.baseline, *nearest[weights.NEAREST - 1 :]])
    by_chance = meaning.baseline + (1 - meaning.baseline) * least_likeness(gist.documents)
    least = max([by_chance, *nearest[weights.MOST_ADDED - 1 : weights.MOST_ADDED]])
    weight = weight_of(query, gist) / (1 - meaning.baseline)
    return replace(query, meaning=replace(asked, floor=floor, weight=weight, least=least)), "used"


def is_nonsense(meaning: Meaning, vector: Vectors) -> bool:
    """A model puts all strings that it makes nothing of close together, and close to codes and file names."""
    return bool(meaning.noise) and float(np.frombuffer(meaning.noise, "<f2") @ vector) > meaning.noise_limit


def least_likeness(documents: int) -> float:
    """What makes a hit without the words. The nearest of n unrelated documents is about sqrt(2 ln n) deviations out."""
    by_chance = weights.CHANCE_DEVIATION * math.sqrt(2 * math.log(max(documents, 1)))
    return min(max(by_chance, weights.LEAST_LIKENESS), weights.CLEAR_LIKENESS)


def weight_of(query: ShardQuery, gist: Gist) -> float:
    """By what the words could score, not by what they did: meaning decides where they match poorly, and only there."""
    words = sum(dismax.matchers[0].weight for dismax in query.scored if dismax.share)
    possible = words + sum(pair.weight for pair in query.pairs) + sum(query.window.values())
    return weights.MEANING * possible * gist.ordinary_share * gist.words / (gist.words + weights.HALF_MEANING)


def _survey(query: ShardQuery, asked: Similarity) -> ShardQuery:
    """The same for every page, order and choice of facets to count."""
    fields = query.fields and replace(query.fields, facets=(), order=())
    meaning = replace(asked, survey=weights.NEAREST)
    return replace(query, meaning=meaning, depth=0, facets=False, explain=False, sort="relevance", fields=fields)

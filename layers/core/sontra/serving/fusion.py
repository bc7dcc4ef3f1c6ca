"""Joining meaning to words. The router sets every number, so any sharding ranks and counts alike.

A survey asks the shards how near their nearest documents are. Each of the nearest then gains in proportion to its lead
over the last of them. That takes a second round, unless one region is asked for every shard.
"""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from sontra.meaning.messages import Vectors
from sontra.routing.scatter_gather import Gathered
from sontra.search import weights
from sontra.search.messages import ShardAnswer, ShardQuery, Similarity
from sontra.search.query.gist import Gist
from sontra.search.results import MeaningUse
from sontra.search.settling import settled
from sontra.serving.merging import probe_counts
from sontra.serving.planning import PlannedSearch
from sontra.settings import Meaning


class Fusion(NamedTuple):
    similarity: Similarity | None
    """For the query from now on."""
    use: MeaningUse | None
    """What the reply should say of meaning."""
    gathered: Gathered | None = None
    """The answer to the query with that similarity, if the survey gave it too."""


def fused(
    planned: PlannedSearch,
    meaning: Meaning,
    embed: Callable[[str, tuple[int, ...]], Vectors | None],
    survey: Callable[[Similarity], Gathered],
) -> Fusion:
    if (gist := planned.gist) is None:
        return Fusion(None, None)
    if (vector := embed(gist.text, gist.guessed)) is None:
        return Fusion(None, "unavailable")
    if not gist.has_known_word and is_nonsense(meaning, vector):
        return Fusion(None, "used")
    asked = Similarity(
        meaning.id,
        vector.astype("<f4").tobytes(),
        survey=weights.NEAREST,
        floor=meaning.baseline,
        weight=weight_of(planned.query, gist) / (1 - meaning.baseline),
        least=meaning.baseline + (1 - meaning.baseline) * least_likeness(gist.documents),
    )
    answers = (gathered := survey(asked)).answers
    if not any(answer.found_words for answer in answers) and _is_mistyped(planned, gist, answers):
        return Fusion(None, "used")  # hits for what a typo resembles would keep its correction from being used
    similarity = settled(asked, chain.from_iterable(answer.similarities for answer in answers))
    return Fusion(similarity, "used", gathered if len(answers) == 1 and answers[0].is_settled else None)


def _is_mistyped(planned: PlannedSearch, gist: Gist, answers: Sequence[ShardAnswer]) -> bool:
    corrected = planned.spelling.corrected(probe_counts(answers))
    return corrected is not None and gist.is_mended_by(corrected)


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

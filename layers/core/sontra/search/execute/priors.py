"""The factors on a hit's score for its links, for being a listing, and for its age."""

import re

import numpy as np

from sontra.index.segment.layout import OLDEST, RANK_STEPS, Priors
from sontra.index.segment.reader import Columns
from sontra.kernel.queries import Factor, FactorKind
from sontra.search import weights
from sontra.search.messages import ShardQuery

_YEAR = re.compile(r"(?:19|20)\d\d")
_DOUBLINGS = np.arange(256, dtype=np.float32) / np.float32(RANK_STEPS)
_RANK_GAINS = _DOUBLINGS / (_DOUBLINGS + np.float32(weights.HALF_PAGE_RANK))
_BY_RANK = _RANK_GAINS * np.float32(weights.PAGE_RANK) + np.float32(1)
_DAYS = np.arange(OLDEST + 1, dtype=np.float32)
_BY_AGE = np.float32(1) - np.float32(weights.AGE) * _DAYS / (_DAYS + np.float32(weights.HALF_AGE))
_BY_EDITION = np.array([1, weights.EARLIER_PERIOD, weights.SUPERSEDED], np.float32)
_LISTING = np.array([weights.LISTING, 1 - weights.LISTING], np.float32)
_LAST_YEAR = 2099

Factors = dict[str, Factor]
"""By their descriptions, in the order in which they multiply."""


def named_years(query: ShardQuery) -> list[int]:
    terms = [term for dismax in query.scored for matcher in dismax.matchers[:1] for term in matcher.terms]
    return list(map(int, filter(_YEAR.fullmatch, terms)))


class SegmentPriors:
    def __init__(self, columns: Columns) -> None:
        listings, ages, superseded, self._years = columns.priors or Priors(None, None, None, None)
        self.rank = {} if columns.ranks is None else {"PageRank": Factor.by_code(_BY_RANK, columns.ranks)}
        self.listing = {} if listings is None else {"listing": Factor(FactorKind.LISTING, _LISTING, 1.0, listings)}
        self.has_ages = ages is not None or superseded is not None or self._years is not None
        tables = {"age": (_BY_AGE, ages), "earlier edition": (_BY_EDITION, superseded)}
        self._age = {name: Factor.by_code(table, codes) for name, (table, codes) in tables.items() if codes is not None}

    def for_age(self, years: list[int]) -> Factors:
        """For a query that names these years."""
        if not years:
            return self._age
        if self._years is None:
            return {}
        table = np.ones(max(int(self._years.max()), _LAST_YEAR) + 1, np.float32)
        table[years] = weights.NAMED_YEAR
        return {"year": Factor(FactorKind.BY_CODE, table, weights.NAMED_YEAR, self._years)}

"""A search as a caller asks for it."""

from operator import attrgetter
from typing import Literal

from msgspec import Struct

from sontra import limits
from sontra.errors import BadInput
from sontra.records import DATA_TYPES
from sontra.schema.fields import ATTRIBUTES

NAMED_ORDERS = ("", "relevance", "date", "oldest")
"""The values of `sort` that name no field."""
_LISTS = {"filter": limits.FILTER_CHARACTERS, "within": limits.FILTER_CHARACTERS, "facet": limits.QUERY_CHARACTERS}
_TEXTS = (*ATTRIBUTES, "after", "before", "sort")
_PREFIXES = ("prefixes", "excluded_prefixes", "boosts")
_FILTERS = attrgetter(*_TEXTS, *_LISTS, *_PREFIXES)
_CHOICES = {
    "match": ("any", "all", "auto"),
    "ranking": ("default", "bm25"),
    "type": ("", *DATA_TYPES),
}


class SearchRequest(Struct, frozen=True, omit_defaults=True):
    q: str = ""
    limit: int = 10
    offset: int = 0
    match: Literal["any", "all", "auto"] = "any"
    """`auto` is `all`, and `any` where that finds too little."""
    typing: bool = False
    """The last word may be unfinished: it matches as itself first, and then as the start of longer words."""
    site: str = ""
    """Like `type`, `topic`, `language` and `filetype`, it takes several values separated by commas."""
    type: str = ""
    topic: str = ""
    language: str = ""
    filetype: str = ""
    after: str = ""
    """A year, month or day (2026, 2026-03, 2026-03-14) that results are not older than."""
    before: str = ""
    """A year, month or day that results are older than."""
    filter: tuple[str, ...] = ()
    """Expressions that must all hold, such as `fee >= 100 AND campus IN [Huế, "Hà Nội"]`."""
    within: tuple[str, ...] = ()
    """As `filter`, but no facet is counted without them: the part of the collection that a page or a box is for."""
    facet: tuple[str, ...] = ()
    """Fields to count the values of. One of numbers or dates may name the edges of its ranges: `fee:100,500`."""
    facet_limit: int = 100
    """The most values in each of those."""
    sort: str = ""
    """`relevance`, `date`, `oldest`, or a field, as in `fee` and `fee:desc`. Empty is the profile's, or `relevance`."""
    ranking: Literal["default", "bm25"] = "default"
    """`bm25` is plain BM25 over title and body, with every word counted and no other signal."""
    explain: bool = False
    facets: bool = True
    snippets: bool = True
    correct: bool = True
    """Offer a spelling, and use it when the query as typed has no hits."""
    meaning: bool = True
    """Search by meaning as well as by words, if the engine has a model."""
    prefixes: tuple[str, ...] = ()
    """Only addresses that start with one of these."""
    excluded_prefixes: tuple[str, ...] = ()
    boosts: dict[str, float] = {}
    """Address prefix to the factor on its scores."""

    def __post_init__(self) -> None:
        if len(self.q) > limits.QUERY_CHARACTERS:
            raise BadInput(f"the query has {len(self.q):,} characters; the limit is {limits.QUERY_CHARACTERS:,}")
        if any(_FILTERS(self)):
            self._check_filters()
        if not 0 <= self.limit <= limits.HITS_PER_PAGE:
            raise BadInput(f"limit must be from 0 to {limits.HITS_PER_PAGE} hits a page, not {self.limit}")
        if self.offset < 0:
            raise BadInput(f"offset must not be negative, but is {self.offset}")
        if self.offset + self.limit > limits.HITS_DEEP:
            raise BadInput(f"offset and limit reach past the first {limits.HITS_DEEP:,} hits, which is the limit")
        if not 1 <= self.facet_limit <= limits.FACET_VALUES:
            raise BadInput(f"facet_limit must be from 1 to {limits.FACET_VALUES:,} values, not {self.facet_limit}")
        for name, choices in _CHOICES.items():
            if (given := getattr(self, name)) in choices:
                continue
            if name != "type" or not set(given.lower().replace(" ", "").split(",")) <= set(choices):
                raise BadInput(f"{name} must be one of {', '.join(filter(None, choices))}, not {given!r}")

    def _check_filters(self) -> None:
        for name in _TEXTS:
            if (size := len(getattr(self, name))) > limits.QUERY_CHARACTERS:
                raise BadInput(f"{name} has {size:,} characters; the limit is {limits.QUERY_CHARACTERS:,}")
        for name, most in _LISTS.items():
            if (size := len(" ".join(getattr(self, name)))) > most:
                raise BadInput(f"{name} has {size:,} characters; the limit is {most:,}")
        for name in _PREFIXES:
            if len(prefixes := getattr(self, name)) > limits.SEARCH_PREFIXES:
                raise BadInput(f"{name} has {len(prefixes):,} entries; the limit is {limits.SEARCH_PREFIXES:,}")
            if prefixes and (size := max(map(len, prefixes))) > limits.URL_BYTES:
                raise BadInput(f"one of {name} has {size:,} characters; the limit is {limits.URL_BYTES:,}")

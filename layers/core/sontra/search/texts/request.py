"""Passages and a document as a caller asks for them."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sontra import limits
from sontra.errors import BadInput
from sontra.search.options import request_of
from sontra.search.request import SearchRequest

PASSAGES_BUDGET = 8000
DOCUMENT_BUDGET = 20_000
HITS_READ = 20
NOT_FOR_PASSAGES = frozenset(("facets", "facet", "facet_limit", "snippets", "explain"))
"""The options of a search that change nothing here."""
_SPARE_HITS = 5
"""In place of images, and of pages that allow no snippet."""


class PassageRequest(Struct, frozen=True):
    given: SearchRequest
    """Its `limit` counts passages."""
    budget: int = PASSAGES_BUDGET
    """The most characters of text in all."""

    def __post_init__(self) -> None:
        _check("budget", self.budget, limits.LEAST_BUDGET, limits.TEXT_BUDGET)
        _check("limit", self.limit, 1, limits.PASSAGES)

    @property
    def limit(self) -> int:
        return self.given.limit

    @property
    def search(self) -> SearchRequest:
        """For the hits that the passages are chosen from."""
        hits = min(self.limit + _SPARE_HITS, HITS_READ)
        return replace(self.given, limit=hits, snippets=True, facets=False, facet=(), explain=False)


class DocumentRequest(Struct, frozen=True):
    id: str
    offset: int = 0
    budget: int = DOCUMENT_BUDGET

    def __post_init__(self) -> None:
        if not (isinstance(self.id, str) and self.id):
            raise BadInput("id must name a document, as the id of a hit or a passage does")
        if len(self.id) > limits.QUERY_CHARACTERS or self.id != self.id.encode(errors="replace").decode():
            raise BadInput(f"id must be text of at most {limits.QUERY_CHARACTERS:,} characters")
        _check("offset", self.offset, 0, limits.DOCUMENT_BYTES)
        _check("budget", self.budget, limits.LEAST_BUDGET, limits.TEXT_BUDGET)


def passage_request(query: str, budget: int, options: Mapping[str, Any]) -> PassageRequest:
    return PassageRequest(request_of(query, options), budget)


def _check(name: str, value: object, least: int, most: int) -> None:
    if not (type(value) is int and least <= value <= most):
        raise BadInput(f"{name} must be a whole number from {least:,} to {most:,}, not {str(value)[:40]}")

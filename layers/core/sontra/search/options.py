"""From a Python caller's keyword arguments to a `SearchRequest`."""

from collections.abc import Mapping
from typing import Any

import msgspec

from sontra.errors import BadInput
from sontra.search.request import SearchRequest

MAX_BOOST = 1000

_CONTAINERS: dict[type, object] = {tuple: tuple[str, ...], dict: dict[str, float]}
_KINDS = {name: type(default) for name, default in msgspec.structs.asdict(SearchRequest()).items()}


def request_of(query: str, options: Mapping[str, Any]) -> SearchRequest:
    """An option that is None keeps its default."""
    given = {name: _checked(name, value) for name, value in options.items() if value is not None}
    request = SearchRequest(_checked("q", query), **given)
    if request.boosts:
        check_boosts(request.boosts)
    return request


def check_boosts(boosts: Mapping[str, float]) -> None:
    if not all(0 < factor <= MAX_BOOST for factor in boosts.values()):
        raise BadInput(f"a boost must be above 0 and at most {MAX_BOOST:,}")


def _checked(name: str, value: object) -> Any:
    if type(value) is _KINDS.get(name) and type(value) not in _CONTAINERS:
        return value
    if name not in _KINDS:
        raise TypeError(f"a search has no option {name!r}")
    if name in ("filter", "within", "facet") and isinstance(value, str):
        value = [value]
    try:
        return msgspec.convert(value, _CONTAINERS.get(_KINDS[name], _KINDS[name]))
    except msgspec.ValidationError as error:
        raise BadInput(f"{name} has the wrong type: {error}") from None

"""What a request, its query's operators and its profile ask of documents, beside their words."""

from contextlib import suppress
from operator import attrgetter
from typing import Literal, NamedTuple, cast

from msgspec.structs import replace

from sontra.errors import BadInput, Unavailable
from sontra.schema.fields import BUILT_IN_NAMES, Schema
from sontra.search.conditions import conditions_of, dates_of
from sontra.search.fields.messages import Facet, FieldQuery, SortKey
from sontra.search.fields.operators import terms_of_operators
from sontra.search.fields.planning import as_expression, facets_of, field_query, filters_of, profile_filter
from sontra.search.fields.sorting import sort_keys
from sontra.search.messages import Condition, DateCondition
from sontra.search.query.parser import Query
from sontra.search.request import NAMED_ORDERS, SearchRequest
from sontra.search.results import FieldInfo, FieldList
from sontra.serving.views import View
from sontra.settings import Profile

Sort = Literal["relevance", "date", "oldest"]


class Narrowing(NamedTuple):
    conditions: tuple[Condition, ...]
    dates: tuple[DateCondition, ...]
    fields: FieldQuery | None
    sort: Sort
    """`relevance` where the fields give the order."""
    names_topic: bool


_NONE = Narrowing((), (), None, "relevance", False)
# What narrows nothing is listed, and not what does, so that a new filter cannot be passed over.
_OTHER_OPTIONS = "q limit offset match typing facet_limit ranking explain facets snippets correct meaning boosts"
_OPTIONS = attrgetter(*set(SearchRequest.__struct_fields__).difference(_OTHER_OPTIONS.split()))
_OPERATORS = attrgetter(*set(Query.__struct_fields__) - {"text", "groups", "excluded", "seeks_text"})
_PROFILE_SETTINGS = attrgetter(*set(Profile.__struct_fields__) - {"name", "boosts", "pins"})


def narrowing_of(request: SearchRequest, parsed: Query, profile: Profile, view: View, known: Schema) -> Narrowing:
    """The caller names only `known` fields. The profile's filter may name any, and is read apart from all theirs."""
    if not (any(_OPTIONS(request)) or any(_OPERATORS(parsed)) or any(_PROFILE_SETTINGS(profile))):
        return _NONE
    fixed = profile_filter(profile, Schema(view.settings.fields), view.rights.everything) if profile.filter else []
    fixed += filters_of(request.within, known)
    asked = [*filters_of(request.filter, known), *terms_of_operators(parsed.fields)]
    facets, (sort, order) = _facets(request, profile, known), _order(request, parsed, profile, known)
    every = conditions_of(replace(request, language=profile.language or request.language), parsed, profile.prefixes)
    dates = dates_of(request, parsed)
    counted = {facet.field for facet in facets if facet.field in BUILT_IN_NAMES}
    counted -= {"language"} if profile.language else set()
    asked += [as_expression(condition) for condition in every if condition.attribute in counted]
    asked += [as_expression(condition) for condition in dates if "date" in counted]
    return Narrowing(
        tuple(condition for condition in every if condition.attribute not in counted),
        () if "date" in counted else dates,
        field_query(fixed, asked, facets, order),
        sort,
        any(condition.attribute == "topic" for condition in every),
    )


def field_list(profile: Profile, known: Schema) -> FieldList:
    fields = [FieldInfo(field.name, field.type, field.label or field.name) for field in known.own]
    return FieldList(fields, _usable_facets(profile, known), _usable_sort(profile, known))


def _usable_facets(profile: Profile, known: Schema) -> list[str]:
    """Those of the profile whose fields the caller may know of."""
    usable = []
    for text in profile.facets:
        with suppress(BadInput, Unavailable):
            facets_of([text], 1, known)
            usable.append(text)
    return usable


def _usable_sort(profile: Profile, known: Schema) -> str:
    try:
        _read_sort(profile.sort, known)
    except BadInput:
        return ""
    return profile.sort


def _facets(request: SearchRequest, profile: Profile, known: Schema) -> tuple[Facet, ...]:
    texts = request.facet or (_usable_facets(profile, known) if request.facets else ())
    return facets_of(texts, request.facet_limit, known)


def _order(request: SearchRequest, parsed: Query, profile: Profile, known: Schema) -> tuple[Sort, tuple[SortKey, ...]]:
    """One that is typed in the query prevails."""
    given = _read_sort(request.sort or _usable_sort(profile, known), known)
    if typed := [operator.order for operator in parsed.fields if operator.order]:
        return "relevance", typed[-1]
    return (parsed.sort, ()) if parsed.sort else given


def _read_sort(text: str, known: Schema) -> tuple[Sort, tuple[SortKey, ...]]:
    if (name := text.strip().lower()) in NAMED_ORDERS:
        return cast(Sort, name or "relevance"), ()
    return "relevance", sort_keys(text, known)

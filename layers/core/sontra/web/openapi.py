"""The OpenAPI description of both APIs. Replies' schemas come from the types that are sent."""

from functools import cache
from typing import Any

import msgspec
from chalice.app import Request, Response

from sontra import limits
from sontra.records import DATA_TYPES
from sontra.routing.reports import Health, Overview
from sontra.search.request import SearchRequest
from sontra.search.results import FieldList, Results
from sontra.search.texts.request import DOCUMENT_BUDGET, NOT_FOR_PASSAGES, PASSAGES_BUDGET
from sontra.search.texts.results import DocumentText, Passages
from sontra.web.admin import description
from sontra.web.context import Context
from sontra.web.requests import prefix_of
from sontra.web.responses import JSON, json_reply

Json = dict[str, Any]

_TEXT: Json = {"type": "string"}
_TEXTS: Json = {"type": "array", "items": _TEXT}
_QUERY: Json = {"type": "string", "maxLength": limits.QUERY_CHARACTERS}
_TYPE = f"({'|'.join(DATA_TYPES)})"
_PERIOD: Json = {"pattern": "^([12][0-9]{3}(-(0[1-9]|1[0-2])(-[0-3][0-9])?)?)?$"}
_BOOSTS: Json = {"type": "array", "items": _TEXT | {"pattern": r"^[0-9]{1,4}(\.[0-9]+)?:.+$"}}
_PREFIXES: Json = {"maxItems": limits.SEARCH_PREFIXES}
_PROFILE = ("The profile to search within.", _TEXT)
_WAITED = (
    "Milliseconds already spent on other routers, which this one takes off its deadline.",
    {"type": "integer", "minimum": 0, "default": 0},
)

_SEARCH: dict[str, tuple[str, Json]] = {
    "q": ('The query: words, "a phrase", +required, -excluded, OR, prefix* and operators such as site:.', _QUERY),
    "limit": ("Hits on this page.", {"minimum": 0, "maximum": limits.HITS_PER_PAGE}),
    "offset": (f"Hits to skip. With limit, at most {limits.HITS_DEEP}.", {"minimum": 0, "maximum": limits.HITS_DEEP}),
    "match": ("Whether a hit needs any of the words or all of them. auto is all, unless that finds too little.", {}),
    "typing": ("The last word may be unfinished: it matches as itself first, and then as a prefix.", {}),
    "site": ("Hosts, separated by commas. Each covers its subdomains and every port.", {}),
    "type": ("web, file, image or video; several separated by commas.", {"pattern": f"^({_TYPE}(,{_TYPE})*)?$"}),
    "topic": ("Topics, separated by commas. Each covers its branches.", {}),
    "language": ("Language tags such as vi, separated by commas.", {}),
    "filetype": ("Extensions such as pdf, separated by commas.", {}),
    "after": ("A year, month or day that hits are not older than.", _PERIOD),
    "before": ("A year, month or day that hits are older than.", _PERIOD),
    "filter": (
        'Such as fee >= 100 AND (campus = "Huế" OR levels IN [A1, B1]) AND NOT evening = true. All must hold.',
        {"items": _TEXT | {"maxLength": limits.FILTER_CHARACTERS}},
    ),
    "within": ("As filter, but no facet is counted without it.", {}),
    "facet": (
        "A field to count the hits by, without the filter's terms on that field alone. fee:100,500 gives the edges of "
        "ranges, and * is every field.",
        {"maxItems": limits.FACETS},
    ),
    "facet_limit": ("The most values in each of those facets.", {"minimum": 1, "maximum": limits.FACET_VALUES}),
    "sort": ("relevance, date, oldest, or fields such as fee and campus,fee:desc. Missing values come last.", {}),
    "ranking": ("bm25 is plain BM25 over title and body, with no other signal.", {}),
    "explain": ("Give the parts of each score.", {}),
    "facets": ("Count the hits by type, topic, site, language and format.", {}),
    "snippets": ("Cut a snippet for each hit.", {}),
    "correct": ("Offer a spelling, and use it when the query has no hits.", {}),
    "meaning": ("Search by meaning as well as by words, if the engine has a model.", {}),
    "prefixes": ("Only addresses that start with one of these.", _PREFIXES),
    "excluded_prefixes": ("No address that starts with one of these.", _PREFIXES),
    "boosts": ("FACTOR:PREFIX multiplies the scores of addresses with that prefix.", _BOOSTS | _PREFIXES),
    "profile": _PROFILE,
    "count": ("Whether the query counts towards the console's top queries.", {"type": "boolean", "default": True}),
    "waited_ms": _WAITED,
}
_SUGGEST = {
    "q": ("What has been typed.", _QUERY),
    "limit": ("How many.", {"type": "integer", "minimum": 1, "maximum": 20, "default": 8}),
    "profile": _PROFILE,
    "format": ("opensearch answers [query, [suggestions]], as browsers expect.", {"enum": ["json", "opensearch"]}),
    "waited_ms": _WAITED,
}
_FIELDS = {"profile": ("The profile whose facets and sort to give.", _TEXT), "waited_ms": _WAITED}
_BUDGET: Json = {"type": "integer", "minimum": limits.LEAST_BUDGET, "maximum": limits.TEXT_BUDGET}
_PASSAGES = {
    "limit": ("The most passages.", {"type": "integer", "minimum": 1, "maximum": limits.PASSAGES, "default": 10}),
    "budget": ("The most characters of text in all.", _BUDGET | {"default": PASSAGES_BUDGET}),
}
_DOCUMENT = {
    "id": ("The id of a hit or a passage.", _QUERY),
    "offset": ("Characters to skip: the last reply's next_offset.", {"type": "integer", "minimum": 0, "default": 0}),
    "budget": ("The most characters of text.", _BUDGET | {"default": DOCUMENT_BUDGET}),
    "waited_ms": _WAITED,
}
_GOOGLE = {
    "q": ("The query.", _QUERY),
    "cx": ("A profile's name. Anything is accepted while there are no profiles.", _TEXT),
    "num": ("Results on this page.", {"type": "integer", "minimum": 1, "maximum": 10, "default": 10}),
    "start": ("The first result's number.", {"type": "integer", "minimum": 0, "maximum": limits.HITS_DEEP}),
    "siteSearch": ("A host, or a host and the start of a path.", _TEXT),
    "siteSearchFilter": ("Include or exclude siteSearch.", {"enum": ["i", "e", "siteSearchFilterUndefined"]}),
    "exactTerms": ("A phrase that every result has.", _TEXT),
    "excludeTerms": ("Words or quoted phrases that no result has.", _TEXT),
    "orTerms": ("Words or quoted phrases of which every result has one.", _TEXT),
    "hq": ("Words that every result has.", _TEXT),
    "fileType": ("An extension.", _TEXT),
    "lr": (
        "Languages, as in lang_vi|lang_en.",
        _TEXT | {"pattern": r"^lang_[a-z]{2}(-[A-Z]{2})?(\|lang_[a-z]{2}(-[A-Z]{2})?)*$"},
    ),
    "dateRestrict": ("The last days, weeks, months or years.", _TEXT | {"pattern": "^[dwmy][0-9]{1,5}$"}),
    "sort": (
        "date, date:a, date:d or date:r:YYYYMMDD:YYYYMMDD.",
        _TEXT | {"pattern": "^date(:[ad]|:r:([0-9]{8})?:([0-9]{8})?)?$"},
    ),
    "searchType": ("image searches images; otherwise pages and files.", {"enum": ["image", "searchTypeUndefined"]}),
}
_FAILURES = {
    "400": "A parameter is wrong, or past a limit.",
    "403": "The key or token is missing, wrong or expired.",
    "404": "There is no such profile, or no such document that may be shown.",
    "429": "The client is past the rate limit. Retry-After says how long to wait.",
    "431": "The address or the headers are too long.",
    "5XX": "No shard could answer, or something stored is damaged.",
}


def describe(context: Context, request: Request) -> Response:
    return json_reply(_description() | {"servers": [{"url": prefix_of(request) or "/"}]}, "public, max-age=600")


@cache
def _description() -> Json:
    from sontra.web.admin.routes import OPERATIONS

    types = (Results, Health, Overview, FieldList, Passages, DocumentText, *description.types_of(OPERATIONS))
    made, schemas = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}", schema_hook=lambda _: {"description": "Any value."}
    )
    results, health, overview, field_list, passages, document = made[:6]
    fields = msgspec.json.schema(SearchRequest)["$defs"]["SearchRequest"]["properties"]
    search = {
        name: (about, extra if name == "boosts" else fields.get(name, {}) | extra)
        for name, (about, extra) in _SEARCH.items()
    }
    choosing = {name: one for name, one in search.items() if name not in NOT_FOR_PASSAGES} | _PASSAGES
    error = _object(error=_TEXT)
    suggestions = {
        "oneOf": [_object(query=_TEXT, suggestions=_TEXTS), {"type": "array", "items": {"oneOf": [_TEXT, _TEXTS]}}]
    }
    google = _object(kind={"const": "customsearch#search"}, queries=_object(), searchInformation=_object())
    google_error = _object(error=_object(code={"type": "integer"}, message=_TEXT, status=_TEXT))
    return {
        "openapi": "3.1.0",
        "info": {"title": "Sontra", "version": "1"},
        "paths": {
            "/search": _get("search", "Search the collection.", search, results, error),
            "/suggest": _get("suggest", "Ways to finish a query.", _SUGGEST, suggestions, error),
            "/fields": _get("fields", "The fields that the caller may search by.", _FIELDS, field_list, error),
            "/passages": _get("passages", "The whole passages that best answer a query.", choosing, passages, error),
            "/document": _get("document", "A document's text, a stretch at a time.", _DOCUMENT, document, error),
            "/health": _get("health", "This router's region and expected processing time.", {}, health, error),
            "/regions": _get("regions", "The regions, their addresses and measured costs.", {}, overview, error),
            "/customsearch/v1": _get("customsearch", "Google's Custom Search JSON API.", _GOOGLE, google, google_error),
            **description.paths_of(OPERATIONS, dict(zip(types, made, strict=True))),
        },
        "security": [{}, {"bearer": []}, {"key": []}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "bearer": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "A search key, a key with groups, or a token that the site's login signed.",
                },
                "key": {"type": "apiKey", "in": "query", "name": "key"},
                "token": description.SECURITY_SCHEME,
            },
        },
    }


def _get(name: str, summary: str, parameters: dict[str, tuple[str, Json]], success: Json, failure: Json) -> Json:
    responses = {"200": ("Success.", success)} | {status: (about, failure) for status, about in _FAILURES.items()}
    operation = {
        "operationId": name,
        "summary": summary,
        "parameters": [
            {"name": parameter, "in": "query", "description": about, "schema": schema}
            for parameter, (about, schema) in parameters.items()
        ],
        "responses": {
            status: {"description": about, "content": {JSON: {"schema": schema}}}
            for status, (about, schema) in responses.items()
        },
    }
    return {"get": operation}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}

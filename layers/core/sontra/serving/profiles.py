"""Finding a named profile, and pinning its results."""

import unicodedata
from collections.abc import Collection

from msgspec.structs import replace

from sontra.errors import NotFound
from sontra.search.messages import Matcher, ShardQuery
from sontra.search.request import SearchRequest
from sontra.search.results import Hit, Results
from sontra.settings import Pin, Profile, Settings
from sontra.text.exact_match import address_term
from sontra.text.vietnamese import fold

_FILTERS = (
    "site",
    "topic",
    "language",
    "filetype",
    "after",
    "before",
    "filter",
    "within",
    "prefixes",
    "excluded_prefixes",
)


def find_profile(settings: Settings, name: str) -> Profile | None:
    if not name:
        return None
    for profile in settings.profiles:
        if profile.name == name:
            return profile
    raise NotFound(f"there is no profile named {name[:80]!r}")


def pins_for(request: SearchRequest, pins: list[Pin]) -> list[Pin]:
    without_pages = request.type and "web" not in request.type.lower()
    if not request.limit or without_pages or any(getattr(request, name) for name in _FILTERS):
        return []
    asked = _comparable(request.q)
    return [pin for pin in pins if asked in map(_comparable, pin.queries)]


def at_addresses(query: ShardQuery, urls: Collection[str]) -> ShardQuery:
    """For just those of the query's hits that have these addresses."""
    sufficient = tuple(matcher for dismax in query.scored if dismax.suffices for matcher in dismax.matchers)
    addresses = tuple(Matcher((address_term(url),)) for url in sorted(urls))
    required = (*(query.required or [sufficient]), addresses)
    return replace(query.without_facets(), required=required, depth=len(urls), probes=())


def at_addresses_by_meaning(query: ShardQuery, urls: Collection[str]) -> ShardQuery | None:
    """Of its answer, the hits that are marked `by_meaning` are those that the query finds without its words."""
    if query.required or not (meaning := query.meaning):
        return None
    asked = at_addresses(replace(query, meaning=replace(meaning, floor=max(meaning.floor, meaning.least))), urls)
    return replace(asked, required=asked.required[-1:])


def with_pins(results: Results, request: SearchRequest, pins: list[Pin], found: list[Hit], region: str) -> Results:
    """Pins lead the first page, beyond `limit`, so that paging skips no ranked hit. `found` has those that are hits."""
    pinned, ranked = {pin.url for pin in pins}, {hit.url: hit for hit in found}
    leading = [] if request.offset else [_pinned_hit(pin, ranked.get(pin.url), region) for pin in pins]
    others = [hit for hit in results.hits if hit.url not in pinned]
    return replace(results, hits=leading + others, pinned=len(pinned - ranked.keys()))


def _pinned_hit(pin: Pin, ranked: Hit | None, region: str) -> Hit:
    hit = ranked or Hit(pin.url, pin.url, pin.url, "", [], 0.0, "web", None, None, region)
    if pin.snippet:
        hit = replace(hit, snippet=pin.snippet, highlights=[], section=None, section_url=None)
    return replace(hit, title=pin.title or hit.title, pinned=True)


def _comparable(query: str) -> list[str]:
    return fold(unicodedata.normalize("NFC", query).lower()).split()

"""How many pages and files the rules of a profile, a topic or a source match, before or after they are saved."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress, islice
from typing import Any

from msgspec import Struct

from sontra.cluster.copies import all_shard_copies, find_record
from sontra.crawl.policy.scope import Scope, compile_pattern, first_match
from sontra.errors import Unavailable
from sontra.index.blocks import to_value
from sontra.index.reading import read_block
from sontra.index.segment.reader import load_segments
from sontra.node import Node
from sontra.operations.config.validation import checked_profile, checked_topic
from sontra.operations.sources.managing import find_source
from sontra.rights import EVERYTHING
from sontra.search.request import SearchRequest
from sontra.search.results import Results
from sontra.serving.profiles import pins_for
from sontra.serving.router import Router
from sontra.settings import Profile, Topic
from sontra.signals.topics import covers

MOST_RULES = 100
"""Each takes a search or a pass over the addresses, and a request has half a minute."""
_PAGES = ("web", "file")


class Rules(Struct, frozen=True, forbid_unknown_fields=True):
    profile: Profile | None = None
    topic: Topic | None = None
    source: str = ""
    """The source among whose pages `include` and `exclude` are counted."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    queries: tuple[str, ...] = ()


class Match(Struct, frozen=True):
    kind: str
    """`profile` (as a whole), `prefix`, `boost`, `pin`, `address`, `keyword`, `include`, `exclude` or `query`."""
    rule: str
    """As it would be stored."""
    pages: int


class Matches(Struct, frozen=True):
    matches: list[Match]
    uncounted: int
    """The rules past the limit."""


def count_matches(node: Node, router: Router, rules: Rules) -> Matches:
    listed = _listed(rules, _Counter(node, router, rules))
    counted = [Match(kind, rule, count(rule)) for kind, rule, count in islice(listed, MOST_RULES)]
    return Matches(counted, sum(1 for _ in listed))


class _Counter:
    def __init__(self, node: Node, router: Router, rules: Rules) -> None:
        self._node, self._router, self._source = node, router, rules.source
        self.profile = rules.profile and checked_profile(rules.profile)

    def within_profile(self, *prefixes: str) -> int:
        language = self.profile.language if self.profile else ""
        return self._search(type=",".join(_PAGES), prefixes=prefixes, language=language).total

    def with_phrase(self, phrase: str) -> int:
        return self._search(q='"' + phrase.replace('"', " ") + '"', type=",".join(_PAGES)).total

    def found_by(self, query: str) -> int:
        """A pin answers a query too."""
        pins = [pin for profile in self._router.root().settings.profiles for pin in profile.pins]
        return self._search(q=query).total or len(pins_for(SearchRequest(query), pins))

    def at_address(self, url: str) -> int:
        record = find_record(self._node, url.partition("#")[0])
        return int(bool(record and record.documents))

    def covered_by(self, pattern: str) -> int:
        return sum(covers(pattern, url) for url in self._addresses)

    def matching(self, pattern: str) -> int:
        compile_pattern(pattern)
        return sum(bool(first_match((pattern,), url)) for url in self._source_addresses)

    def _search(self, **options: Any) -> Results:
        request = SearchRequest(limit=0, facets=False, correct=False, meaning=False, **options)
        results = self._router.search(request, rights=EVERYTHING)
        if results.partial:
            raise Unavailable("a part of the index did not answer, so pages cannot be counted just now")
        return results

    @cached_property
    def _source_addresses(self) -> list[str]:
        scope = Scope(find_source(self._node, self._source))
        return [
            url for url in self._addresses if url.startswith(("http://", "https://", "file://")) and scope.inside(url)
        ]

    @cached_property
    def _addresses(self) -> list[str]:
        found: list[str] = []
        for shard_copy in all_shard_copies(self._node):
            for segment, columns in load_segments(shard_copy):
                if segment.info.type in _PAGES:
                    urls = to_value(read_block(shard_copy.store, segment.name, segment.head.urls), list[str])
                    found += filter(None, urls if columns.live is None else compress(urls, columns.live))
        return found


def _listed(rules: Rules, counter: _Counter) -> Iterator[tuple[str, str, Callable[[str], int]]]:
    if profile := counter.profile:
        yield "profile", profile.name, lambda name: counter.within_profile(*profile.prefixes)
        yield from (("prefix", prefix, counter.within_profile) for prefix in profile.prefixes)
        yield from (("boost", prefix, counter.within_profile) for prefix in profile.boosts)
        yield from (("pin", pin.url, counter.at_address) for pin in profile.pins)
    if topic := rules.topic and checked_topic(rules.topic):
        yield from (("address", pattern, counter.covered_by) for pattern in topic.urls)
        yield from (("keyword", phrase, counter.with_phrase) for phrase in topic.keywords)
    yield from (("include", pattern, counter.matching) for pattern in rules.include)
    yield from (("exclude", pattern, counter.matching) for pattern in rules.exclude)
    yield from (("query", query, counter.found_by) for query in rules.queries)

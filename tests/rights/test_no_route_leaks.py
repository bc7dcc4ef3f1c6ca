"""Every route is asked the same of two engines, one of which lacks what the caller may not see.

The routes come from the tables that the servers use, and each is sent every kind of parameter, whether it takes it or
not. So a new route is walked without being named here.
"""

import json
import re
from functools import cache
from urllib.parse import parse_qs, urlencode

import pytest
from msgspec.structs import replace

from sontra.maintenance.regrouping import regroup_source
from sontra.maintenance.settings import update_settings
from sontra.operations.config.secrets import issue_group_key
from sontra.rights import EVERYTHING, PUBLIC, Rights
from sontra.search.request import SearchRequest
from sontra.settings import Pin, Profile
from sontra.web import routes
from sontra.web.admin import routes as admin
from sontra.web.app import App, Route
from sontra.web.context import Context
from sontra.web.pages import cached
from sontra.web.responses import json_reply
from tests.support.lambdas import http_event
from tests.support.memory_regions import Cluster
from tests.support.rights import MARKS, SITE, Campus, forbidden

ROUTES = (*routes.ROUTES, *cached.ROUTES, *admin.ROUTES)
SHOWING = {
    *("/", "/search", "/suggest", "/fields", "/cached", "/passages", "/document", "/mcp"),
    *("/customsearch/v1", "/customsearch/v1/siterestrict"),
}
"""Those known to show documents. The walk must get something restricted from each of them, given the right."""
_VARYING = re.compile(
    r'("(?:\w+_ms|\w*[sS]earchTime)":|data-took=)"?[\d.e-]+"?|"regions":\[.*?\]|[\d.,]+ (?:ms|seconds)\b'
)
_COUNTS = ("total", "facets", "fields", "pinned", "error")

pytestmark = pytest.mark.slow


def questions(campus):
    secret = [f"secret{mark}" for mark in MARKS.values()]
    asked = [{}, *({"q": query, "facet": "*", "explain": "true"} for query in campus.queries())]
    asked += [{"q": query, "typing": "true"} for query in ("budgetz", "exam li")]
    asked += [{"q": "exam", "searchType": "image"}, {"q": "exam", "sort": "fee:desc", "facet": ["fee", "campus"]}]
    asked += [{"q": "pinned", "profile": "p", "cx": "p"}, {"q": "budgetz", "profile": "p", "format": "opensearch"}]
    asked += [{"filter": text, "facet": "fee"} for text in ("fee > 100", "NOT campus = north", "secre = 1")]
    for name in secret:
        asked += [
            {"q": "exam", "facet": name},
            {"q": "exam", "sort": name},
            {"filter": f"{name} = x"},
            {"q": f"{name}:"},
        ]
    for record in (campus.public[0], *campus.restricted[:3], campus.restricted[-1]):
        asked += [{"id": record.key, "url": record.key, "view": view} for view in ("reading", "original", "asset")]
    return asked


def engine(campus, records, regions):
    """A pin is the operator's own text, so each engine has one for each of its pages that is pinned."""
    cluster = Cluster(regions, "1")
    cluster.load(records)
    pins = tuple(Pin(("pinned",), one.key) for one in (campus.public[0], *campus.restricted[:3]) if one in records)
    profile = Profile("p", (SITE, *(f"https://{mark}.example" for mark in MARKS.values())), pins=pins)
    update_settings(cluster.node(), lambda settings: replace(settings, profiles=(profile,), count_queries=False))
    keys = {group: issue_group_key(cluster.node(), [group]).key for group in ("staff", "board", "alumni")}
    return cluster, keys


def walk(campus, cluster, key="", table=ROUTES):
    """The reply to each question on each route. One that gives the same to the first four is asked no more."""
    app, replies, asked = App(Context(cluster.node()), table), {}, questions(campus)
    headers = {"x-http-method-override": "GET"} | ({"authorization": f"Bearer {key}"} if key else {})
    for route in table:
        everything = {name: value for question in asked[::-1] for name, value in question.items()}
        tried = []
        for query in (urlencode(question, doseq=True) for question in (everything, asked[-3], *asked)):
            if len(tried) == 4 and len(set(tried)) == 1:
                break
            body = tool_call(query) if route.path == "/mcp" else None
            event = http_event(route.path, query, headers, route.method, body)
            event["requestContext"]["resourcePath"] = route.path
            reply = app(event)
            tried.append(text := f"{reply['statusCode']} {_VARYING.sub('', reply['body'].decode(errors='replace'))}")
            assert reply["statusCode"] < 500, (route.path, query, text)
            replies[route.method, route.path, query] = text, counts_in(reply)
    return replies


def tool_call(query):
    """The question as an assistant would put it."""
    given = {name: values[0] for name, values in parse_qs(query).items()}
    tool = "fetch" if "id" in given else "search"
    params = {"name": tool, "arguments": {"id": given.get("id"), "query": given.get("q", "")}}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


def counts_in(reply):
    if not reply["headers"].get("Content-Type", "").startswith("application/json"):
        return [reply["statusCode"]]
    body = json.loads(reply["body"])
    body = body if isinstance(body, dict) else {}
    return [reply["statusCode"], *map(body.get, _COUNTS), body.get("searchInformation", {}).get("totalResults")]


def leaks(ours, theirs, rights):
    """The routes that show more than the other engine does. What a question itself says comes back from both."""
    secrets = re.compile("|".join(rf"\w*{text}\w*" for text in forbidden(rights)))
    found = {}
    for asked, (text, counts) in ours.items():
        other_text, other_counts = theirs.get(asked, ("", None))
        if words := set(secrets.findall(text)) - set(secrets.findall(other_text)):
            found[asked[1]] = asked, sorted(words)[:3]
        elif counts != other_counts:
            found.setdefault(asked[1], (asked, counts, other_counts))
    return found


@cache
def engines(seed, regions, rights):
    campus = Campus(seed, public=15, restricted=12)
    return campus, *engine(campus, campus.seen_with(rights), regions)


@cache
def replies(seed, regions, held, group=""):
    campus, cluster, keys = engines(seed, regions, held)
    return walk(campus, cluster, keys.get(group, ""))


SEEDS = [(3, "a"), (4, "abc")]


@pytest.mark.parametrize(("seed", "regions"), SEEDS)
def test_the_public_gets_the_same_bytes_from_every_route_as_without_the_restricted_documents(seed, regions):
    ours, theirs = replies(seed, regions, EVERYTHING), replies(seed, regions, PUBLIC)
    assert {(method, path) for method, path, _ in ours} == {(route.method, route.path) for route in ROUTES}
    assert leaks(ours, theirs, PUBLIC) == {}
    for asked, reply in ours.items():
        assert reply == theirs[asked], asked


@pytest.mark.parametrize("group", ["staff", "alumni"])
@pytest.mark.parametrize(("seed", "regions"), SEEDS)
def test_no_route_shows_a_member_anything_of_other_groups(seed, regions, group):
    rights = Rights.of([group])
    assert leaks(replies(seed, regions, EVERYTHING, group), replies(seed, regions, rights, group), rights) == {}


@pytest.mark.parametrize(("seed", "regions"), SEEDS)
def test_nor_does_any_in_the_moment_after_public_sources_are_restricted(seed, regions):
    campus = Campus(seed, public=15, restricted=12)
    opened = [replace(record, groups=()) for record in campus.records]
    campus.restricted = opened[len(campus.public) :]
    cluster, _ = engine(campus, opened, regions)
    for groups, source in MARKS.items():
        regroup_source(cluster.node(), source, groups)
    ours, theirs = walk(campus, cluster), replies(seed, regions, PUBLIC)
    # Link text is not searched until upkeep has gathered it again, so there may be fewer hits.
    totals = [(counts[1], theirs[asked][1][1]) for asked, (_, counts) in ours.items() if asked[1] == "/search"]
    assert all((own or 0) <= (others or 0) for own, others in totals) and any(own for own, _ in totals)
    assert leaks({asked: (text, theirs[asked][1]) for asked, (text, _) in ours.items()}, theirs, PUBLIC) == {}


def test_the_walk_finds_restricted_text_on_every_route_that_shows_documents_to_one_who_has_the_right():
    found = leaks(replies(3, "a", EVERYTHING, "staff"), replies(3, "a", PUBLIC, "staff"), PUBLIC)
    assert {path for path, what in found.items() if len(what) == 2} >= SHOWING


@pytest.mark.parametrize(
    "shown", [lambda results: {"total": results.total}, lambda results: [hit.title for hit in results.hits]]
)
def test_the_walk_finds_a_new_route_that_forgets_the_callers_rights(shown):
    def careless(context, request):
        return json_reply(shown(context.router.search(SearchRequest("NRC", limit=100), rights=EVERYTHING)))

    table = (Route("GET", "/careless", careless),)
    ours, theirs = (walk(*engines(3, "a", held)[:2], table=table) for held in (EVERYTHING, PUBLIC))
    assert list(leaks(ours, theirs, PUBLIC)) == ["/careless"]

"""Filters, facets and sorts on random collections equal a naive evaluation, however the collection is stored."""

import random

import pytest
from msgspec.structs import replace

from sontra.cluster.copies import all_shard_copies
from sontra.indexing.batches import submit
from sontra.ledger.sources import change_source
from sontra.maintenance.settings import update_settings
from sontra.operations.backup.copying import export, load
from sontra.operations.upkeep import settle
from sontra.records import Record
from sontra.search.request import SearchRequest
from sontra.serving.wiring import build_router
from tests.support import catalogue as naive
from tests.support.memory_regions import Cluster

EDGES = {"fee": "fee:0,100,512.5", "starts": "starts:2025,2025-07,2026-03-14"}


def check(cluster, courses, rng, searches):
    router = build_router(cluster.node(rng.choice(cluster.membership.live)))
    for _ in range(searches):
        word, terms = rng.choice(["", "course", "red"]), [naive.random_term(rng) for _ in range(rng.randint(0, 3))]
        keys = [(name, rng.random() < 0.5) for name in rng.sample(naive.NAMES, rng.choice([1, 1, 2]))]
        names, hits = rng.sample(naive.NAMES, 4), naive.in_order(naive.hits_of(courses, word, terms), keys)
        texts = [term.text for term in terms]
        request = SearchRequest(
            *(word, rng.choice([3, 20]), rng.choice([0, rng.randrange(len(hits) + 1)])),
            filter=rng.choice([tuple(texts), (" AND ".join(texts),)]),
            facet=tuple(rng.choice([name, EDGES.get(name, name)]) for name in names),
            facet_limit=1000,
            sort=",".join(name + ":desc" * descending for name, descending in keys),
            ranking="bm25",
        )
        results = router.search(request)
        again = router.search(request)  # its filters' documents are now kept
        assert (again.total, again.hits, again.facets) == (results.total, results.hits, results.facets), request
        page = hits[request.offset :][: request.limit]
        assert (results.total, [hit.id for hit in results.hits]) == (len(hits), [one.key for one in page]), request
        for name in names:
            siblings = naive.hits_of(courses, word, [term for term in terms if term.names != {name}])
            check_facet(results.facets[name], name, siblings, request)


def check_facet(counts, name, courses, request):
    if naive.TYPES.get(name) not in ("number", "date"):
        assert {key.lower(): size for key, size in counts.items()} == naive.value_counts(courses, name), request
        return
    lists = [one.values.get(name, ()) for one in courses]
    assert counts == {key: sum(any(naive.is_in_range(v, key) for v in some) for some in lists) for key in counts}, (
        request
    )
    assert all(sum(naive.is_in_range(value, key) for key in counts) == 1 for some in lists for value in some), request


def started(regions):
    cluster = Cluster(regions, "1")
    update_settings(cluster.node(), lambda settings: replace(settings, fields=naive.FIELDS))
    site = "https://example.test/"
    change_source(cluster.node(), "s", lambda source: replace(source, location=site, start=site, state="paused"))
    return cluster


def parts(cluster):
    return sum(len(shard_copy.parts) for shard_copy in all_shard_copies(cluster.node()))


def updated(cluster, courses, rng, version):
    """Some courses get other values, some go and some are new."""
    changed = [one._replace(values=naive.random_values(rng)) for one in rng.sample(sorted(courses.values()), 8)]
    changed += naive.random_courses(rng, range(version * 1000, version * 1000 + 4))
    courses |= {one.key: one for one in changed}
    gone = [courses.pop(key).key for key in rng.sample(sorted(courses.keys() - {one.key for one in changed}), 4)]
    cluster.load([*(one.record(version) for one in changed), *(Record(key, (1, version), source="s") for key in gone)])


@pytest.mark.slow
@pytest.mark.parametrize("regions", ["a", "abc"])
@pytest.mark.parametrize("seed", [1, 2])
def test_through_updates_merges_backup_and_restore(seed, regions):
    rng, cluster, searches = random.Random(seed), started(regions), 30
    courses = {one.key: one for one in naive.random_courses(rng, range(90))}
    cluster.load([one.record(1) for one in courses.values()])
    check(cluster, courses.values(), rng, searches)
    sizes = [parts(cluster)]
    for version in (2, 3, 4, 5):
        updated(cluster, courses, rng, version)
        sizes.append(parts(cluster))
        check(cluster, courses.values(), rng, searches // 2)
    assert sizes[-1] < len(sizes) * len(regions), "nothing was merged"
    restored = Cluster("a" if regions == "abc" else "abc", "1")
    load(restored.node(), *export(cluster.node()), tell=print)
    settle(restored.node())
    restored.deliver()
    check(restored, courses.values(), rng, searches)


def test_ranges_and_pages_are_the_same_in_one_region_and_three():
    rng, replies = random.Random(4), []
    courses = list(naive.random_courses(rng, range(90)))
    records = [one.record(1) for one in courses]
    for cluster in map(started, ("a", "abc")):
        submit(cluster.node(), records[::2])
        cluster.load(records[1::2])
        check(cluster, courses, rng, 10)
        found = cluster.search("course", facet=("*",), sort="campus", offset=60, limit=30)
        replies.append(([list(counts.items()) for counts in found.facets.values()], [hit.id for hit in found.hits]))
    assert replies[0] == replies[1]
    assert len(replies[0][1]) == 30

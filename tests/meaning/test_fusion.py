import re

import pytest
from click.testing import CliRunner

import sontra
from sontra.bootstrap import open_folder
from sontra.cli.main import sontra as command
from sontra.cluster.copies import all_shard_copies
from sontra.index.cache import Cache
from sontra.routing.scatter_gather import Gathered
from sontra.search.execute.shard import search_shards
from sontra.search.options import request_of
from sontra.serving.fusion import least_likeness
from sontra.serving.query_vectors import QueryVectors
from sontra.serving.router import Router
from sontra.settings import Pin, Profile
from tests.support.models import SYNONYMS, EmbeddingServer, vector_of
from tests.support.web import served, with_settings

SITE = "https://campus.example"
FILLER = "Bicycles stand in racks beside every gate, under roofs that keep most rain off them. " * 4


def document(name, title, text, **more):
    return {"id": name, "url": f"{SITE}/{name}", "title": title, "text": text, **more}


DOCUMENTS = [
    *(document(f"car{n}", "Car", f"Car repair {'bay ' * (n // 3)}x{n}", campus="AB"[n % 2]) for n in range(6)),
    *(document(f"note{n}", f"Note {n}", f"Garden w{n} grows slowly.") for n in range(20)),
    document("long", "Getting around", f"{FILLER}\nCar car car repair repair repair."),
    document("named", "Automobile mend", "A band that plays folk songs on Fridays in our great hall."),
    document("setting", "Limits", "Raise max_wal_size for large loads."),
    document("rule", "Quy chế", "Sinh viên bị buộc thôi học sau hai lần cảnh báo. Học phí không được hoàn lại."),
    document("fees", "Học phí", "Học phí được hoàn lại cho sinh viên."),
]
CARS = {"long", *(f"car{n}" for n in range(6))}


def embedded(text):
    """Like a real model, it puts all that it cannot read in one place, beside codes."""
    is_noise = any(re.fullmatch("[b-df-hj-np-tv-z]{4,}", word) for word in text.split())
    return vector_of("max_wal_size limits" if is_noise else text, SYNONYMS | {"vehicle": "car", "bicyles": "car"})


@pytest.fixture(scope="module")
def endpoint():
    with EmbeddingServer(embedded) as server:
        yield server


@pytest.fixture
def server(endpoint):
    yield endpoint
    endpoint.fault = None
    endpoint.answering.set()


def filled(folder, server, regions=()):
    engine = open_folder(folder, create=True, regions=regions)
    engine.add(DOCUMENTS, fields=["campus"])
    engine.meaning_on("small", endpoint=server.url)
    return engine


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fusion") / "data"


@pytest.fixture(scope="module")
def engine(folder, endpoint):
    with filled(folder, endpoint) as engine:
        yield engine


def ids(results):
    return [hit.id for hit in results.hits]


def test_a_paraphrase_is_found_and_shows_its_passage(engine):
    results = engine.search("vehicle", explain=True)
    assert (set(ids(results)) - {"named"}, results.meaning) == (CARS, "used")
    assert all(hit.by_meaning and hit.explanation["+ meaning"] > 0 for hit in results.hits)
    assert "Car car car" in next(hit.snippet for hit in results.hits if hit.id == "long")


@pytest.mark.parametrize("options", [{"meaning": False}, {"ranking": "bm25"}])
def test_meaning_can_be_left_out(engine, options):
    results = engine.search("vehicle", **options)
    assert (results.total, results.meaning) == (0, None)


def test_an_exact_name_leads_documents_that_are_nearer_in_meaning(engine):
    first, *others = engine.search("automobile mend").hits
    assert (first.id, first.by_meaning) == ("named", False)
    assert {hit.id for hit in others} == CARS


@pytest.mark.parametrize("query", ['"automobile mend"', "+automobile mend", "title:automobile mend"])
def test_phrases_and_required_words_hold(engine, query):
    assert ids(engine.search(query)) == ["named"]


def test_excluded_words_and_all_the_words_hold(engine):
    assert set(ids(engine.search("automobile mend -bicycles -band"))) == CARS - {"long"}
    assert ids(engine.search("automobile mend", match="all")) == ["named"]
    widened = engine.search("automobile mend", match="auto")
    assert (widened.widened, widened.total, ids(widened)[0]) == (True, len(CARS) + 1, "named")


@pytest.mark.parametrize(
    ("query", "options", "sent"),
    [
        ('+Slow "green garden" -weeds site:campus.example campus:A OR rake sort:date', {}, ["Slow green garden rake"]),
        ("Sinh vien bi buoc thoi hoc", {}, ["Sinh viên bị buộc thôi học"]),
        ("hoc phí sinh vien", {}, ["hoc phí sinh vien"]),
        ("folk son", {"typing": True}, ["folk"]),
        ("hall w1", {"typing": True}, ["hall w1"]),
        ("bicy*", {}, []),
        ("max_wal_size", {}, []),
        ("great\udcffhall", {}, ["great?hall"]),
        (f"{SITE}/named", {}, []),
        ("15/2020", {}, []),
        ("campus:A", {}, []),
    ],
)
def test_what_is_embedded(engine, server, query, options, sent):
    server.texts.clear()
    for offset in (0, 10):
        engine.search(query, offset=offset, **options)
    assert server.texts == sent


def test_nonsense_finds_nothing_though_some_passage_is_near_it(engine):
    assert engine.search("zxqv wjpfh").total == 0
    assert ids(engine.search("zxqv garden", limit=30)).count("setting") == 1


def test_a_typo_is_still_corrected(engine):
    results = engine.search("bicyles")
    assert (results.corrected, results.did_you_mean, ids(results)) == (True, "bicycles", ["long"])


def test_pages_total_and_facets_agree(engine):
    whole = engine.search("vehicle garden", limit=100, facet="campus")
    pages = [engine.search("vehicle garden", offset=offset, limit=7) for offset in range(0, whole.total, 7)]
    assert [hit for page in pages for hit in page.hits] == whole.hits
    assert {page.total for page in pages} == {len(whole.hits), engine.search("vehicle garden", sort="date").total}
    assert whole.facets["campus"]
    for value, count in whole.facets["campus"].items():
        chosen = engine.search("vehicle garden", filter=f"campus = {value}", facet="campus")
        assert (chosen.total, chosen.facets["campus"]) == (count, whole.facets["campus"])


@pytest.mark.slow
def test_sharding_changes_nothing(engine, server, tmp_path):
    with filled(tmp_path / "data", server, ("a", "b", "c")) as several:
        for query in ("vehicle garden", "automobile mend", "khi nào bị đuổi học"):
            one, other = (some.search(query, limit=50) for some in (engine, several))
            assert (ids(one), one.total, one.facets) == (ids(other), other.total, other.facets)
            assert [hit.score for hit in one.hits] == pytest.approx([hit.score for hit in other.hits])


class Rounds:
    """A collection that counts its rounds of calls. If `apart`, no call is told that it has every shard."""

    def __init__(self, engine, apart):
        self.count, self._node, self._apart = 0, engine.node, apart
        self.root, self.view = engine.router.collection.root, engine.router.collection.view

    def scatter(self, query, deadline):
        self.count += 1
        return Gathered([search_shards(all_shard_copies(self._node), query, Cache(), not self._apart)], [], [])


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("vehicle garden", {"explain": True}),
        ("automobile mend -band", {"sort": "date"}),
        ("+car automobile", {}),
        ("vehicle garden", {"filter": "campus = A", "facet": "campus"}),
        ("vehicle garden", {"offset": 50}),
    ],
)
def test_one_region_with_every_shard_is_spared_a_round_and_answers_alike(engine, query, options):
    found, counts = [], []
    for rounds in (Rounds(engine, apart=False), Rounds(engine, apart=True)):
        results = Router(rounds, QueryVectors(engine.node)).search(request_of(query, options))
        found.append((results.meaning, results.total, results.hits, results.facets))
        counts.append(rounds.count)
    assert found[0] == found[1]
    assert found[0][0] == "used"
    assert counts[0] == counts[1] - 1


def test_a_pin_that_meaning_finds_on_a_later_page_is_counted_once(engine):
    last = engine.search("vehicle").hits[-1]
    pins = Pin(("vehicle",), last.url), Pin(("vehicle",), f"{SITE}/note1")
    with with_settings(engine.node, profiles=(Profile("pinned", pins=pins),)):
        assert engine.search("vehicle", profile="pinned", limit=1).pinned == 1


def test_a_failing_model_leaves_the_words_and_is_tried_again(engine, folder, server):
    server.fault = 500, {}
    with sontra.open(folder) as own:
        results = own.search("folk automobile")
        assert (ids(results), results.meaning, results.partial) == (["named"], "unavailable", False)
        server.fault = None
        own.node.clock.sleep(4 * results.took_ms / 1000)
        assert own.search("folk automobile").meaning == "used"


@pytest.mark.slow
def test_a_stalled_model_is_waited_for_once(engine, folder, server):
    server.answering.clear()
    server.texts.clear()
    with sontra.open(folder) as own:
        assert [own.search(query).meaning for query in ("folk", "songs", "hall")] == ["unavailable"] * 3
    assert server.texts == ["folk"]


def test_the_api_and_the_page_say_how_hits_were_found(engine, server):
    with served(engine.node) as web:
        assert web.json("/search", q="vehicle")["hits"][0]["by_meaning"]
        assert web.json("/search", q="vehicle", meaning="false")["total"] == 0
        assert "Similar meaning" in web.get("/", q="vehicle").data.decode()
        assert "Similar meaning" not in web.get("/", q="vehicle", meaning="false").data.decode()
        server.fault = 500, {}
        reply = web.get("/search", q="Fridays")
        assert (reply.json()["meaning"], reply.headers["Cache-Control"]) == ("unavailable", "no-store")
        assert web.json("/passages", q="Fridays")["meaning"] == "unavailable"
        assert "only your words" in web.get("/", q="Fridays").data.decode()


def test_the_commands_say_so_too(engine, folder, server, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(command, [*arguments, "--data", str(folder)])

    assert "Car (by meaning)" in run("search", "vehicle").output
    assert "Car" not in run("search", "vehicle", "--no-meaning").output
    server.fault = 500, {}
    assert "by words alone" in run("search", "folk").output
    (queries := tmp_path / "queries.jsonl").write_text('{"text": "folk", "ids": ["named"]}')
    assert "would mislead" in str(run("eval", str(queries)).exception)
    assert run("eval", str(queries), "--no-meaning").exit_code == 0


def test_only_the_nearest_hundred_are_hits_without_the_words(tmp_path, server):
    with open_folder(tmp_path, create=True) as engine:
        engine.add(
            [document(f"car{n}", "Car", f"Car x{n}", campus="AB"[n // 110]) for n in range(120)], fields=["campus"]
        )
        engine.meaning_on("small", endpoint=server.url)
        assert [engine.search(query).total for query in ("vehicle", "vehicle campus:B", "car")] == [100, 10, 120]


def test_a_larger_collection_asks_more_of_a_hit_without_the_words():
    assert (
        least_likeness(0) == least_likeness(50) < least_likeness(1000) < least_likeness(10**6) == least_likeness(10**9)
    )

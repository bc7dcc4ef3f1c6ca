"""What of a query the model is given, and how far it is trusted."""

import pytest

import sontra
from sontra.errors import BadInput
from tests.support.models import SYNONYMS, WORDS, EmbeddingServer, vector_of, write_model

DOCUMENTS = [
    {"id": "car", "title": "Car repair", "text": "Car repair for bicycles."},
    {"id": "fee", "title": "Học phí", "text": "Học phí của sinh viên, theo 81/2021/NĐ-CP và mẫu BM-07."},
    {"id": "pet", "title": "Nội quy", "text": "Sinh viên không được nuôi thú."},
]


@pytest.fixture(scope="module")
def server():
    with EmbeddingServer(lambda text: vector_of(text, SYNONYMS | {"vehicle": "car", "mending": "repair"})) as server:
        yield server


@pytest.fixture(scope="module")
def engine(server, tmp_path_factory):
    with sontra.open(tmp_path_factory.mktemp("queries"), create=True) as engine:
        engine.add(DOCUMENTS)
        engine.meaning_on("small", endpoint=server.url)
        yield engine


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("81/2021/NĐ-CP", []),
        ("BM-07 15/2020/nd-cp", []),
        ("mẫu BM-07", ["mẫu BM-07"]),
        ("HỌC PHÍ", ["học phí"]),
        ("SINH VIEN", ["sinh viên"]),
        ("WHO", ["WHO"]),
        ("can I keep a thu in the dorm", ["can I keep a thu in the dorm"]),
        ("noi khong co wifi", ["nội không co wifi"]),
    ],
)
def test_codes_capitals_and_english_that_looks_vietnamese(engine, server, query, sent):
    server.texts.clear()
    engine.search(query, correct=False)
    assert server.texts == sent


def test_a_correction_that_leaves_unknown_words_gives_way_to_meaning(engine):
    results = engine.search("vehicle mending bicyles")
    assert ([hit.id for hit in results.hits], results.corrected) == (["car"], False)
    assert results.did_you_mean == "vehicle mending bicycles"
    assert engine.search("bicyles").corrected


def test_guessed_accents_count_for_a_quarter(engine):
    def share(query):
        explanation = engine.search(query, explain=True, correct=False).hits[0].explanation
        return explanation["+ meaning"]

    assert share("hoc phi") == pytest.approx(share("học phí"), rel=0.01)
    assert share("phi hoc") == pytest.approx(share("phí học") / 4, rel=0.01)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The model takes "mèo" for "thú", and "cành" for "cây", though "cảnh" is the commoner."""
    words, folder = [*WORDS, "thú", "mèo", "cây", "cảnh", "cành"], tmp_path_factory.mktemp("own")
    model = write_model(folder / "tiny", words=words, synonyms={"mèo": "thú", "cành": "cây"}, width=128)
    with sontra.open(folder / "data", create=True) as engine:
        engine.add([{"id": text, "title": text, "language": "vi"} for text in ("thú", "cây cây")])
        engine.meaning_on(str(model))
        yield engine


@pytest.mark.parametrize(("typed", "accented"), [("meo", "mèo"), ("-xe  +cay canh", "+cây cành")])
def test_a_model_gives_accents_to_words_that_the_collection_lacks(own, typed, accented):
    guessed, sure = (own.search(query, explain=True, correct=False).hits[0] for query in (typed, accented))
    assert guessed.id == sure.id
    assert guessed.explanation["+ meaning"] == pytest.approx(sure.explanation["+ meaning"] / 4, rel=0.01)


def test_after_off_a_model_from_a_folder_is_not_replaced_by_the_default(tmp_path):
    with sontra.open(tmp_path / "data", create=True) as engine:
        engine.meaning_on(str(write_model(tmp_path / "tiny")))
        engine.meaning_off()
        with pytest.raises(BadInput, match=r"vectors of tiny\. Give its folder"):
            engine.meaning_on()

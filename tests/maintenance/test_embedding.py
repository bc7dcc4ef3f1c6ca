"""Embedding in the background: what is sent to the model, and when nothing need be."""

import pytest

import sontra
from sontra.errors import Unavailable
from tests.support.models import EmbeddingServer

LONG = "\n".join(f"Paragraph {n}. " + "It has enough words to be a passage of its own. " * 6 for n in range(5))
DOCUMENTS = [{"id": "long", "text": LONG}, {"id": "car", "text": "A car."}, {"id": "fee", "text": "The fee."}]


@pytest.fixture
def server():
    with EmbeddingServer() as server:
        yield server


@pytest.fixture
def engine(tmp_path, server):
    with sontra.open(tmp_path / "engine", create=True) as engine:
        engine.add(DOCUMENTS)
        engine.meaning_on("m", endpoint=server.url)
        server.texts.clear()
        yield engine


def test_a_changed_page_pays_only_for_its_changed_passages(engine, server):
    assert engine.meaning_status() == sontra.MeaningStatus(True, "m", f"{server.url}/embeddings", embedded=3)
    engine.add([*DOCUMENTS[1:], {"id": "long", "text": LONG.replace("Paragraph 2", "Section 2")}])
    engine.wait()
    assert [text[:9] for text in server.texts] == ["Section 2"]
    assert engine.status().meaning.embedded == 3


def test_a_failing_model_holds_up_no_words_and_the_work_resumes(engine, server):
    server.fault = 400, {"error": {"message": "no quota"}}
    engine.add([{"id": "new", "text": "The library."}])
    with pytest.raises(Unavailable, match=r"searchable by their words.*no quota"):
        engine.wait()
    assert (engine.search("library", meaning=False).total, engine.meaning_status().waiting) == (1, 1)
    server.fault = None
    assert engine.meaning_on().embedded == 4

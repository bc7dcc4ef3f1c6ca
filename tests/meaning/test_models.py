import json
import os
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

import sontra
from sontra.errors import BadInput, Damaged, Unavailable
from sontra.meaning.embedding import BATCH, embed, may_embed
from sontra.meaning.preparing import prepare
from tests.support.models import EmbeddingServer, vector_of, write_model
from tests.support.site import Reply, Site


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with sontra.open(tmp_path_factory.mktemp("engine"), create=True) as engine:
        yield engine.node


@pytest.fixture
def folder(tmp_path):
    return write_model(tmp_path / "tiny")


@pytest.fixture
def server():
    with EmbeddingServer(key="sk-secret") as server:
        yield server


def stored(node, folder):
    meaning, data = prepare(str(folder))
    node.bucket.put(meaning.stored, data)
    return meaning


def test_a_model_from_a_folder_runs_from_the_bucket(node, folder):
    meaning = stored(node, folder)
    (folder / "model.safetensors").unlink()
    car, automobile, fee = embed(node, meaning, ["car repair", "Automobile repair", "student fee"], "passage")
    assert (meaning.name, meaning.dimensions) == ("tiny", 32)
    assert car @ automobile == pytest.approx(1, abs=1e-5)
    assert car @ fee < 0.8


def test_a_vector_does_not_depend_on_its_batch_or_on_text_past_the_limit(node, folder):
    meaning = stored(node, folder)
    vectors = embed(node, meaning, ["fee " * 64, "car", "fee " * 64 + "car " * 500, ""], "passage")
    assert np.array_equal(vectors[1], embed(node, meaning, ["car"], "passage")[0])
    assert np.array_equal(vectors[0], vectors[2])


def test_queries_and_passages_get_the_models_own_prompts(node, folder):
    prompts = {"prompts": {"query": "late ", "passage": "engine "}}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    meaning = stored(node, folder)
    query, passage = (embed(node, meaning, ["car"], kind) for kind in ("query", "passage"))
    (folder / "config_sentence_transformers.json").unlink()
    assert np.array_equal([*query, *passage], embed(node, stored(node, folder), ["late car", "engine car"], "query"))


def test_the_id_follows_the_weights_and_not_the_place(tmp_path):
    first, moved, other = (
        prepare(str(write_model(tmp_path / place / "tiny", seed=seed))).meaning.id
        for place, seed in (("a", 0), ("b", 0), ("c", 1))
    )
    assert first == moved != other


def test_a_damaged_model_is_not_run(node, tmp_path):
    meaning, data = prepare(str(write_model(tmp_path / "damaged", seed=5)))
    node.bucket.put(meaning.stored, data[:-1] + bytes([data[-1] ^ 1]))
    with pytest.raises(Damaged, match="checksum"):
        embed(node, meaning, ["car"], "query")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", "{", "is not JSON"),
        ("config.json", "[]", "cannot be read"),
        ("config.json", '{"model_type": "llama"}', "of the type llama.*--endpoint"),
        ("config.json", '{"model_type": "bert"}', "lacks 'num_hidden_layers'"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1", "downloaded whole"),
        ("tokenizer.json", "{}", "cannot be read"),
        ("modules.json", '[{"type": "models.Dense", "path": "2_Dense"}]', "a Dense module"),
    ],
)
def test_a_model_that_cannot_be_run_is_refused_with_the_cause(folder, name, content, message):
    (folder / name).unlink() if content is None else (folder / name).write_text(content)
    with pytest.raises(BadInput, match=message):
        prepare(str(folder))


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(BadInput, match="is not a folder"):
        prepare(str(tmp_path / "absent"))


@pytest.mark.slow
def test_a_name_that_the_hub_refuses_is_to_be_checked(tmp_path):
    with Site({"*": Reply(status=403)}) as hub:
        program = [sys.executable, "-c", "from sontra.meaning.preparing import prepare; prepare('some/modle')"]
        environment = os.environ | {"HF_ENDPOINT": hub.origin, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0"}
        error = subprocess.run(program, env=environment, capture_output=True, text=True, check=False).stderr
    assert "the hub refuses some/modle. Check its name" in error


@pytest.mark.parametrize("ending", ["", "/", "/embeddings"])
def test_an_endpoint_gives_unit_vectors_in_the_order_asked(node, server, ending):
    meaning, data = prepare("small", server.url + ending, "sk-secret\n")
    texts = [f"word{number}" for number in range(BATCH + 3)]
    wanted = np.array([vector_of(text) for text in texts])
    assert np.allclose(embed(node, meaning, texts, "passage"), wanted / np.linalg.norm(wanted, axis=1)[:, None])
    assert not data
    assert "sk-secret" not in repr(meaning) + meaning.id


def test_the_baseline_is_what_a_model_gives_to_unrelated_texts():
    with EmbeddingServer() as spread, EmbeddingServer(lambda text: vector_of(text) + 6) as narrow:
        assert abs(prepare("m", spread.url).meaning.baseline) < 0.1
        assert prepare("m", narrow.url).meaning.baseline > 0.7


def test_a_wrong_key_is_named_but_never_quoted(server):
    with pytest.raises(Unavailable, match="401: it refuses the key") as raised:
        prepare("small", server.url, "sk-wrong")
    assert "sk-wrong" not in str(raised.value)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((400, {"error": "no model for sk-secret"}), "400.*no model for …"),
        ((307, {}), "307"),
        ((200, "<html>"), "did not answer with embeddings"),
        ((200, {"data": []}), "a vector for each"),
        ((200, {"data": [{"embedding": [1, 2]}]}), "another model"),
    ],
)
def test_an_endpoints_bad_reply_is_an_error(node, server, fault, message):
    meaning = prepare("small", server.url, "sk-secret").meaning
    server.fault = fault
    with pytest.raises(BadInput if fault[0] == 400 else Unavailable, match=message):
        embed(node, meaning, ["car"], "query")


@pytest.mark.parametrize(
    "endpoint", ["127.0.0.1/v1", "ftp://127.0.0.1", "http://me:pw@127.0.0.1", "http://127.0.0.1:x"]
)
def test_a_bad_address_is_refused(endpoint):
    with pytest.raises(BadInput, match="address"):
        prepare("small", endpoint)


def test_restricted_text_goes_to_an_endpoint_only_with_consent(server, folder):
    remote = prepare("small", server.url, "sk-secret").meaning
    assert may_embed(remote, ())
    assert not may_embed(remote, ("staff",))
    assert may_embed(replace(remote, sends_restricted=True), ("staff",))
    assert may_embed(prepare(str(folder)).meaning, ("staff",))

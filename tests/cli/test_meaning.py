"""Turning meaning on and off: by command, from Python, and over HTTP."""

import json

import msgspec
import pytest

import sontra
from sontra.ledger.settings import read_settings
from sontra.operations.config.secrets import issue_token
from tests.support.models import EmbeddingServer
from tests.support.site import Site, page
from tests.support.web import served


@pytest.fixture
def server():
    with EmbeddingServer() as server:
        yield server


def hits(commands):
    return sorted(hit["title"] for hit in commands("search", "automobile", "--json")["hits"])


def test_commands_end_with_every_document_embedded(commands, server, tmp_path):
    (file := tmp_path / "one.jsonl").write_text(json.dumps({"id": "1", "title": "Car"}))
    commands("import", file)
    assert "Embedding: 0 of 1 document" in commands("meaning", "on", "--model", "m", "--endpoint", server.url)
    file.write_text(json.dumps({"id": "2", "title": "Car repair"}))
    commands("import", file)
    with Site({"/": page("A car.", "Our car")}) as site:
        commands("crawl", site.url("/"), "--delay", "0")
    assert hits(commands) == ["Car", "Car repair", "Our car"]
    assert commands("status", "--json")["meaning"] == commands("meaning", "status", "--json")
    assert f"Meaning: on, with m at {server.url}/embeddings; 3 documents embedded" in commands("status")
    server.fault = 404, {}
    assert "404" in commands.refusal("meaning", "on", "--model", "unknown", "--endpoint", server.url)
    assert commands("meaning", "status", "--json")["model"] == "m"
    assert (commands("meaning", "off"), hits(commands)) == ("Meaning: off\n", [])


def test_the_status_and_passages_tell_of_a_model_that_failed_a_command(commands, server, tmp_path):
    commands("meaning", "on", "--model", "m", "--endpoint", server.url)
    (file := tmp_path / "one.jsonl").write_text(json.dumps({"id": "1", "title": "Car"}))
    server.fault = 404, {}
    commands.refusal("import", file)
    assert "404" in commands("meaning", "status", "--json")["problem"]
    assert "cannot be embedded" in commands.refusal("status", "--check")
    assert "by words alone" in commands("passages", "car")
    server.fault = None
    commands("meaning", "on")
    commands("status", "--check")


def test_the_same_model_comes_back_after_off_without_its_key_being_kept(server, tmp_path):
    with sontra.open(tmp_path, create=True) as engine:
        engine.add([{"id": "1", "title": "Car"}])
        before = engine.meaning_on("m", endpoint=server.url, key="hush")
        engine.meaning_off()
        engine.meaning_off()
        assert b"hush" not in msgspec.json.encode(read_settings(engine.node))
        server.texts.clear()
        assert engine.meaning_on() == before
        assert not any("Car" in text for text in server.texts)


def test_only_its_owner_can_read_a_backup_with_an_endpoints_key(commands, server, tmp_path):
    with sontra.open(commands.data, create=True) as engine:
        engine.meaning_on("m", endpoint=server.url, key="hush")
    assert "hush" not in commands("backup", tmp_path / "copy")
    assert (tmp_path / "copy").stat().st_mode & 0o777 == 0o600


def test_a_client_with_the_token_turns_it_on_and_off(server, tmp_path):
    with sontra.open(tmp_path, create=True) as engine:
        engine.add([{"id": "1", "title": "Car"}])
        token = issue_token(engine.node)
        with served(engine.node) as caller, sontra.connect(caller.url, token=token) as client:
            with pytest.raises(sontra.BadInput, match="give an `endpoint`"):
                client.meaning_on(str(tmp_path))
            status = client.meaning_on("m", endpoint=server.url, key="hush")
            assert (status, status.embedded) == (engine.meaning_status(), 1)
            assert client.search("automobile").total == 1
            for path in ("status", "settings", "meaning"):
                reply = caller.get(f"/admin/api/{path}", {"Authorization": f"Bearer {token}"})
                assert (reply.status, b"hush" in reply.data) == (200, False)
            client.meaning_off()
            assert not engine.meaning_status().on

"""Passages and documents, over HTTP, from Python and on the command line."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import sontra
from sontra import limits
from sontra.backends.bounds import SEARCH_REPLY_BYTES
from sontra.cli.main import sontra as command
from sontra.index.revisions import Revision
from sontra.operations.config.secrets import issue_group_key
from sontra.records import Document
from sontra.rights import PUBLIC
from sontra.routing.deadline import Deadline
from sontra.search.request import SearchRequest
from sontra.search.texts.request import DocumentRequest, PassageRequest
from sontra.search.texts.shown import passages_of, sections_of, text_of
from sontra.serving.texts import TextReader
from sontra.settings import Pin, Profile
from tests.support.handbook import EXPULSION, FILLER, LONG, LONG_TEXT, RULES, SITE, STAFF, with_headings
from tests.support.models import EmbeddingServer
from tests.support.web import filled_engine, record, with_settings


def passages(web, q, **parameters):
    return web.json("/passages", q=q, **parameters)["passages"]


@pytest.mark.parametrize("query", ["buộc thôi học", "buoc thoi hoc"])
def test_a_passage_is_a_whole_paragraph_with_its_headings_and_the_nearest_anchor(web, query):
    best = passages(web, query)[0]
    assert (best["id"], best["url"], best["title"], best["score"]) == (RULES, RULES, "Quy chế", 1)
    assert best["text"] == f"Điều 6. Xử lý\n{EXPULSION}"
    assert (best["section"], best["headings"]) == ("Điều 6. Xử lý", ["Chương 2", "Điều 6. Xử lý"])
    assert best["section_url"] == f"{RULES}#chuong%202"


def test_the_answer_is_found_deep_in_a_long_document(web):
    assert "The zeppelin hangar opens at dawn.\n" in passages(web, "when does the zeppelin hangar open")[0]["text"]


@pytest.mark.parametrize("budget", [250, 1000, 5000])
def test_the_budget_is_kept_and_mostly_used_by_whole_lines(web, budget):
    found = passages(web, "committee items", budget=budget, limit=50, prefixes=LONG)
    assert budget / 2 < sum(len(one["text"]) for one in found) <= budget
    assert {line for one in found for line in one["text"].split("\n")} <= set(LONG_TEXT.split("\n"))
    assert len(passages(web, "committee items", limit=2)) == 2


def test_filters_profiles_and_pins_hold(web, engine):
    assert {one["id"] for one in passages(web, "hangar", filetype="pdf")} == {"https://other.example/hangar.pdf"}
    profile = Profile("p", (SITE,), pins=(Pin(("hangar",), RULES),))
    with with_settings(engine.node, profiles=(profile,)):
        assert [one["id"] for one in passages(web, "hangar", profile="p")] == [RULES, LONG]
    assert passages(web, "xylophone") == []


def test_a_long_document_comes_whole_in_parts_that_end_with_lines(web):
    parts, offset = [], 0
    while offset is not None:
        reply = web.json("/document", id=LONG, offset=offset, budget=limits.TEXT_BUDGET)
        parts.append(reply["text"])
        offset = reply["next_offset"]
    assert "".join(parts) == LONG_TEXT and reply["length"] == len(LONG_TEXT)
    assert all(len(part) <= limits.TEXT_BUDGET and part.endswith("\n") for part in parts[:-1])
    assert len(json.dumps("\x01" * limits.TEXT_BUDGET)) < SEARCH_REPLY_BYTES


@pytest.mark.parametrize("name", [f"{RULES}#dieu-5", f"{SITE}/old-rules"])
def test_a_document_is_found_by_a_sections_address_and_by_an_earlier_one(web, name):
    assert web.json("/document", id=name)["id"] == RULES


def test_a_page_that_limits_its_text_gives_no_more_than_its_snippet(web):
    snippets = {hit["id"]: hit["snippet"] for hit in web.json("/search", q="walrus")["hits"]}
    found = passages(web, "walrus")
    assert snippets.pop(f"{SITE}/nosnippet") == ""
    assert {one["id"]: one["text"] for one in found} == snippets and len(snippets) == 2
    assert not any(one["whole"] or "swordfish" in one["text"] for one in found)
    for name in ("noarchive", "nosnippet", "short"):
        reply = web.get("/document", id=f"{SITE}/{name}")
        assert reply.status == 404 and "allows no copy" in reply.json()["error"]


def test_what_data_nosnippet_hides_is_in_no_text_heading_or_anchor(web):
    assert web.json("/document", id=f"{SITE}/partly")["text"] == "The otter costs … a day.\nOtters eat fish."
    for query in ("otter", "hunter2", "passwords", "77 dollars"):
        shown = json.dumps([one for one in passages(web, query) if one["title"] == "Otters"])
        assert "Otters" in shown and not any(word in shown for word in ("hunter2", "passwords", "77 ", "dollars"))


def test_what_is_restricted_is_as_if_it_were_not_there_without_the_key(web, engine):
    assert passages(web, "narwhal") == []
    refused, unknown = web.get("/document", id=STAFF), web.get("/document", id=f"{SITE}/none")
    assert (refused.status, refused.data) == (404, unknown.data)
    key = issue_group_key(engine.node, ["staff"]).key
    assert passages(web, "narwhal", key=key)[0]["id"] == STAFF
    reply = web.get("/document", id=STAFF, key=key)
    assert "bonus" in reply.json()["text"] and reply.headers["Cache-Control"] == "no-store"


def test_a_private_engine_gives_nothing_without_its_key(web, engine):
    with with_settings(engine.node, search_key_hash="0" * 64):
        assert web.get("/passages", q="otter").status == web.get("/document", id=RULES).status == 403


def test_a_replaced_or_deleted_document_is_not_given(tmp_path):
    with filled_engine(tmp_path, [record(f"{SITE}/{number}", "", FILLER) for number in range(9)]) as engine:
        engine.add([{"id": "a", "text": "First draft."}, {"id": "b", "text": "Withdrawn draft."}])
        engine.wait()
        assert engine.document("a").text == "First draft."
        engine.add([{"id": "a", "text": "Second draft."}])
        engine.delete(["b"])
        engine.wait()
        assert (
            [one.text for one in engine.passages("draft").passages] == [engine.document("a").text] == ["Second draft."]
        )
        with pytest.raises(sontra.NotFound):
            engine.document("b")


@pytest.mark.parametrize(
    ("path", "parameters", "cause"),
    [
        ("/passages", {"q": "otter", "budget": 10}, "budget must be"),
        ("/passages", {"q": "otter", "budget": limits.TEXT_BUDGET + 1}, "40,000"),
        ("/passages", {"q": "otter", "limit": 0}, "limit must be"),
        ("/document", {}, "id must name"),
        ("/document", {"id": RULES, "offset": -1}, "offset must be"),
        ("/document", {"id": RULES, "offset": 9999}, "the text has"),
    ],
)
def test_a_wrong_parameter_is_named(web, path, parameters, cause):
    reply = web.get(path, **parameters)
    assert reply.status == 400 and cause in reply.json()["error"]


def test_python_gives_the_same_embedded_and_remote(web, engine):
    with sontra.connect(web.url) as client:
        options = {"budget": 900, "limit": 3, "language": "vi"}
        assert client.passages("học phí", **options).passages == engine.passages("học phí", **options).passages != []
        assert client.document(LONG, offset=7, budget=300) == engine.document(LONG, offset=7, budget=300)
        with pytest.raises(sontra.NotFound):
            client.document(STAFF)
    assert "bonus" in engine.document(STAFF, groups=["staff"]).text


def test_the_commands_print_passages_and_all_of_a_document(web, folder):
    for target in (["--data", str(folder)], ["--url", web.url]):
        shown = CliRunner().invoke(command, ["passages", "thôi học", "--language", "vi", *target]).stdout
        assert "1. Quy chế > Chương 2 > Điều 6. Xử lý" in shown and EXPULSION in shown
        assert CliRunner().invoke(command, ["document", LONG, *target]).stdout == f"{LONG_TEXT}\n"


def test_the_sites_template_is_left_out():
    page = Document("a", text="Home\nThe news.\nCopyright", nosnippet=((9, 13),))
    assert text_of(sections_of(page, Revision(omitted=((0, 5), (15, 24))))) == "The … ."


def test_the_passage_that_matched_by_meaning_leads_though_another_has_the_querys_words(engine):
    request = PassageRequest(SearchRequest("thư viện"))
    found = engine.router.answer(request.search)
    reader = TextReader(engine.router, PUBLIC, 0, Deadline())
    assert "Thư viện" in reader.passages(request, found).passages[0].text
    hit = found.results.hits[0]
    hit.by_meaning, hit.snippet = True, f"…{EXPULSION[10:200]}…"
    assert [one.section for one in reader.passages(request, found).passages] == ["Điều 6. Xử lý", "Chương 3"]


@pytest.mark.parametrize("repeats", [1, 2, 30])
def test_a_paraphrase_gets_the_section_that_matched_however_short_it_is(tmp_path, repeats):
    answer = " ".join(["A car needs repair, and the repair of a car takes a week."] * repeats)[:1400]
    lines = [(2, "Before", "a"), FILLER * 5, (2, "Workshop", "b"), answer, (2, "After", "c"), FILLER * 5]
    with filled_engine(tmp_path, [with_headings(RULES, "Notes", lines)]) as engine, EmbeddingServer() as server:
        engine.meaning_on("m", endpoint=server.url)
        found = engine.passages("mend automobile")
        assert (found.meaning, found.passages[0].text) == ("used", f"Workshop\n{answer}")
        assert engine.passages("mend automobile", meaning=False).passages == []


def test_an_expired_page_gives_nothing_though_upkeep_has_not_withdrawn_it(tmp_path):
    with filled_engine(tmp_path, [record(RULES, "Notice", "A picnic is planned.", expires=2**40)]) as engine:
        request = PassageRequest(SearchRequest("picnic"))
        early, late = (TextReader(engine.router, PUBLIC, now, Deadline()) for now in (0, 2**40))
        found = engine.router.answer(request.search)
        assert [len(reader.passages(request, found).passages) for reader in (early, late)] == [1, 0]
        with pytest.raises(sontra.NotFound):
            late.document(DocumentRequest(RULES))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["học ", "A sentence ends. ", "\n", "x" * 300, "句。", FILLER]), max_size=60))
def test_passages_lose_no_text_and_keep_to_their_size(pieces):
    text = "".join(pieces)
    cut = [one.text for one in passages_of(sections_of(Document("a", text=text), Revision()), 250)]
    assert "".join("".join(cut).split()) == "".join(text.split())
    assert all(len(one) <= 250 for one in cut)

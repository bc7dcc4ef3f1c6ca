import pytest

import sontra
from sontra.operations.config.secrets import issue_token
from tests.browser.hosts import host_page
from tests.support.console import sign_in
from tests.support.models import EmbeddingServer
from tests.support.site import Site
from tests.support.web import served

pytestmark = pytest.mark.browser


def test_the_box_and_the_page_mark_hits_by_meaning_and_say_when_it_failed(tmp_path, open_page, expect, violations):
    with EmbeddingServer() as model, sontra.open(tmp_path, create=True) as engine:
        engine.add([{"id": "car", "url": "https://garage.example/", "title": "Car", "text": "Car repair and tyres."}])
        engine.meaning_on("small", endpoint=model.url)
        with served(engine.node) as web, Site({"/": host_page(web)}) as site:
            page = open_page(site.url("/"))
            page.get_by_role("combobox").fill("automobile")
            expect(page.locator("[part=hit] [part~=meaning]")).to_have_text("Similar meaning")
            model.fault = 500, {}
            page.get_by_role("combobox").fill("tyres")
            expect(page.get_by_text("only your words were looked for").first).to_be_visible()
            model.fault = None
            page.goto(f"{web.url}/?q=automobile&hl=vi")
            expect(page.locator(".hit .badge")).to_have_text("Gần nghĩa")
            assert violations(page) == []


def test_the_console_shows_the_model_and_why_it_fails(tmp_path, open_page, expect, violations):
    with EmbeddingServer() as model, sontra.open(tmp_path, create=True) as engine:
        engine.meaning_on("small", endpoint=model.url)
        model.fault = 404, {}
        engine.add([{"id": "car", "title": "Car"}])
        with pytest.raises(sontra.Unavailable):
            engine.wait()
        with served(engine.node) as web:
            console = sign_in(open_page, web.url, issue_token(engine.node), "regions")
            expect(console.get_by_role("row", name="small")).to_contain_text("failing")
            expect(console.get_by_text("answered 404")).to_be_visible()
            assert violations(console) == []

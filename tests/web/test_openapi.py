import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from openapi_spec_validator import validate

from sontra.operations.config.secrets import issue_token
from sontra.operations.sources.crawling import crawl_until_done
from sontra.search.request import SearchRequest
from sontra.web.admin import routes as admin
from tests.support.models import EmbeddingServer
from tests.support.site import Site, links, page
from tests.support.web import GARDEN, Caller, filled_engine, served


def test_every_search_option_is_described(web):
    parameters = web.json("/openapi.json")["paths"]["/search"]["get"]["parameters"]
    assert {parameter["name"] for parameter in parameters} == {
        *SearchRequest.__struct_fields__,
        "profile",
        "count",
        "waited_ms",
    }


@pytest.mark.slow
def test_the_description_is_valid_openapi(web):
    validate(web.json("/openapi.json"))


def test_every_guarded_route_is_described_with_the_scope_that_opens_it(web):
    paths = web.json("/openapi.json")["paths"]
    described = {(method.upper(), path) for path in paths for method, one in paths[path].items() if "security" in one}
    assert described == {(route.method, route.path) for route in admin.ROUTES if route.guard}
    assert paths["/admin/api/documents"]["post"]["security"] == [{"token": ["push"]}, {"token": ["admin"]}]


@pytest.mark.slow
def test_every_administration_route_takes_and_gives_what_is_described(tmp_path):
    with (
        Site({"/": page("walnut" + links("/gone"))}) as site,
        EmbeddingServer() as endpoint,
        filled_engine(tmp_path) as engine,
        served(engine.node) as web,
    ):
        description, caller = (
            web.json("/openapi.json"),
            Caller(web.url, Authorization=f"Bearer {issue_token(engine.node)}"),
        )
        source = {"location": site.url(), "options": {"delay": 0, "allow_private": True}}
        caller.send("POST", "/admin/api/sources", body=source)
        crawl_until_done(engine.node)
        values = {"source": site.url(), "location": site.url(), "url": f"{GARDEN}/quince.html", "id": "a", "name": "a"}
        bodies = {
            "sources": source,
            "PUT sources": {"options": source["options"]},
            "sources/overlaps": source,
            "matches": {},
            "meaning/on": {"model": "m", "endpoint": endpoint.url},
            "keys": {"name": "a", "groups": ["staff"]},
            "fields": {"name": "a", "type": "number"},
            "documents": [{"id": "a", "text": "b"}],
            "documents/check": {"id": "a", "text": "b"},
            "documents/delete": ["a", 1],
            "settings": {"synonyms": [["a", "b"]]},
            "topics": {"name": "a", "keywords": ["b"]},
            "profiles": {"name": "a", "pins": [{"queries": ["b"], "url": GARDEN}]},
        }

        def check(value, content):
            jsonschema.validate(
                value, content["application/json"]["schema"] | {"components": description["components"]}
            )

        for operation in sorted(admin.OPERATIONS, key=lambda one: (one.method == "DELETE", one.path == "wait")):
            described = description["paths"][operation.address][operation.method.lower()]
            body = bodies.get(f"{operation.method} {operation.path}", bodies.get(operation.path))
            body = body if operation.body else None
            if operation.body:
                check(body, described["requestBody"]["content"])
            query = {one["name"]: values[one["name"]] for one in described["parameters"] if one["required"]}
            reply = caller.send(operation.method, operation.address, body=body, **query)
            assert reply.status in operation.replies, (operation.method, operation.path, reply.data)
            content = described["responses"][str(reply.status)].get("content", {})
            assert [kind.partition(";")[0] for kind in content] == reply.headers.get("Content-Type", "").split(";")[
                : bool(reply.data)
            ]
            if "application/json" in content:
                check(reply.json(), content)


@pytest.mark.slow
def test_schemathesis_finds_no_failure_and_no_reply_outside_the_description(web, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{web.url}/openapi.json", "--checks", checks]
    command += ["--max-examples", "130", "--seed", "1", "--suppress-health-check", "all", "--no-color"]
    command += ["--exclude-tag", "administration"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    operations = [one for path in web.json("/openapi.json")["paths"].values() for one in path.values()]
    assert f"Tested: {sum('administration' not in one.get('tags', ()) for one in operations)}\n" in run.stdout

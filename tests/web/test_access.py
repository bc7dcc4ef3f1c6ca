import pytest

from sontra.ledger.settings import read_settings
from sontra.operations.config.secrets import issue_key, issue_token
from sontra.web import routes
from sontra.web.admin import routes as admin
from sontra.web.pages import cached
from tests.support.web import GARDEN, with_settings

WITHOUT_CONTENT = ("/health", "/openapi.json", "/box.js", "/static/", "/logo")
SHOWING_CONTENT = [route for route in (*routes.ROUTES, *cached.ROUTES) if not route.path.startswith(WITHOUT_CONTENT)]
ADMINISTRATION = [route for route in admin.ROUTES if not route.path.startswith("/admin/static/")][2:]
ASKED = {"q": "quince", "id": f"{GARDEN}/quince.html"}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
OVERRIDE = {"X-HTTP-Method-Override": "GET"}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@pytest.fixture(scope="module")
def secrets(node):
    with with_settings(node):
        yield {"old key": issue_key(node), "key": issue_key(node), "token": issue_token(node)}


def test_only_hashes_are_stored(node, secrets):
    stored = repr(read_settings(node)).encode() + node.bucket.get("root").data
    assert not any(secret[4:].encode() in stored for secret in secrets.values())


@pytest.mark.parametrize("route", SHOWING_CONTENT, ids=lambda route: f"{route.method} {route.path}")
def test_a_private_engine_shows_nothing_without_its_key(web, secrets, route):
    for headers in ({}, bearer(secrets["old key"]), bearer(secrets["token"]), {"Cookie": "sontra_key=wrong"}):
        response = web.send(route.method, route.path, headers | OVERRIDE, **ASKED)
        assert response.status == 403
        assert b"pectin" not in response.data
    if (route.method, route.path) != ("POST", "/"):
        body = PING if route.path == "/mcp" else None
        response = web.send(route.method, route.path, bearer(secrets["key"]) | OVERRIDE, body, **ASKED)
        assert response.status == 200
        assert "public" not in response.headers["Cache-Control"]


def test_the_key_moves_from_the_address_or_the_form_into_a_cookie(web, secrets):
    by_address = web.get("/", q="quince", key=secrets["key"])
    by_form = web.send("POST", "/", body=f"key={secrets['key']}+".encode(), q="quince")
    for response in (by_address, by_form):
        assert (response.status, response.headers["Location"]) == (303, "./?q=quince")
        cookie, _, attributes = response.headers["Set-Cookie"].partition(";")
        assert "HttpOnly" in attributes
        assert b"pectin" in web.get("/", {"Cookie": f"other=1; {cookie}"}, q="quince").data


def test_health_needs_no_key(web, secrets):
    assert web.get("/health").status == 200


@pytest.mark.parametrize("route", ADMINISTRATION, ids=lambda route: f"{route.method} {route.path}")
def test_administration_needs_the_token_and_the_same_site(web, secrets, route):
    token = secrets["token"]
    refused = [
        {},
        bearer(""),
        bearer(secrets["key"]),
        {"Cookie": f"sontra_key={token}"},
        bearer(token) | {"Origin": GARDEN},
        bearer(token) | {"Origin": "null"},
        bearer(token) | {"Sec-Fetch-Site": "same-site"},
    ]
    assert {web.send(route.method, route.path, headers, key=token).status for headers in refused} == {403}
    assert "Access-Control-Allow-Origin" not in web.send("OPTIONS", route.path, {"Origin": GARDEN}).headers
    assert web.send(route.method, route.path, bearer(token) | {"Origin": web.url}).status in (200, 204, 400)


def test_administration_is_closed_while_there_is_no_token(web, node):
    with with_settings(node, admin_token_hash=""):
        assert web.get("/admin/api/status", bearer("")).status == 403

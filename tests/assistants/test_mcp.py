"""MCP, as the official SDK's client speaks it on both transports."""

import json
import os
import subprocess
import sys

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from sontra.operations.config.secrets import issue_group_key
from sontra.settings import Profile
from sontra.web.context import Context
from tests.support.assistant import over_http, search_and_fetch
from tests.support.handbook import EXPULSION, LONG, LONG_TEXT, RULES, SITE, STAFF
from tests.support.web import SONTRA, served, with_settings

META = "io.modelcontextprotocol/"
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


async def converse(server, mode):
    async with Client(server, mode=mode) as client:
        assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
        tools = (await client.list_tools()).tools
        assert {tool.name: tool.input_schema["required"] for tool in tools} == {"search": ["query"], "fetch": ["id"]}
        assert all(tool.annotations.read_only_hint for tool in tools)

        found = await client.call_tool("search", {"query": "buộc thôi học"})
        assert [json.loads(item.text) for item in found.content] == [found.structured_content]
        best = found.structured_content["results"][0]
        assert (best["id"], best["title"], best["url"]) == (RULES, "Quy chế", f"{RULES}#chuong%202")
        assert f"[Chương 2 > Điều 6. Xử lý]\nĐiều 6. Xử lý\n{EXPULSION}" in best["text"]
        assert EXPULSION in (await client.call_tool("fetch", {"id": best["id"]})).structured_content["text"]

        text, more = "", {"next_offset": 0}
        while "next_offset" in more:
            part = (await client.call_tool("fetch", {"id": LONG, "offset": more["next_offset"]})).structured_content
            text, more = text + part["text"], part["metadata"]
        assert text == LONG_TEXT

        for name, arguments, cause in [
            ("fetch", {"id": STAFF}, "no document"),
            ("fetch", {"id": f"{SITE}/noarchive"}, "allows no copy"),
            ("search", {}, "query"),
            ("search", {"query": " "}, "must have words"),
        ]:
            failed = await client.call_tool(name, arguments)
            assert failed.is_error and cause in failed.content[0].text
        with pytest.raises(MCPError, match="search or fetch"):
            await client.call_tool("delete", {"id": RULES})


def on_stdio(*options):
    return StdioServerParameters(command=SONTRA[0], args=[*SONTRA[1:], "mcp", *options], env=dict(os.environ))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_searches_and_fetches_over_http(web, mode):
    anyio.run(converse, f"{web.url}/mcp", mode)


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "remote"), [("auto", False), ("legacy", True)])
def test_the_sdks_client_searches_and_fetches_on_stdio_from_a_folder_and_a_remote_engine(web, folder, mode, remote):
    anyio.run(converse, on_stdio("--url", web.url) if remote else on_stdio("--data", str(folder)), mode)


@pytest.mark.slow
def test_on_stdio_the_operator_chooses_the_groups(engine, folder):
    assert "bonus" in search_and_fetch(on_stdio("--data", str(folder), "--groups", "staff"), "narwhal")[0]["text"]


def test_over_http_the_caller_has_the_rights_of_its_key_and_the_profile_of_its_address(web, engine):
    key, url = issue_group_key(engine.node, ["staff"]).key, f"{web.url}/mcp"
    assert search_and_fetch(url, "narwhal") == []
    for server in (over_http(url, key), f"{url}?key={key}"):
        assert "bonus" in search_and_fetch(server, "narwhal")[0]["text"]
    with with_settings(engine.node, profiles=(Profile("p", (SITE,)),)):
        assert [one["id"] for one in search_and_fetch(f"{url}?profile=p", "hangar")] == [LONG]
    with with_settings(engine.node, search_key_hash="0" * 64):
        refused = web.send("POST", "/mcp", body=PING)
    assert refused.status == 403 and "private" in refused.json()["error"]["message"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://localhost:6274"}, 200),
        ({"Origin": "https://search.example", "Host": "search.example", "X-Forwarded-Proto": "https"}, 200),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost.evil.example"}, 403),
        ({"Origin": "http://rebound.example", "Host": "rebound.example"}, 403),
        ({"Origin": "http://localhost:6274", "Host": "search.example"}, 403),
    ],
)
def test_only_the_engines_own_pages_may_call(web, headers, status):
    assert web.send("POST", "/mcp", headers, PING).status == status


def test_the_operator_may_name_another_origin(engine):
    context = Context(engine.node)
    with served(engine.node, context=context, origins=["https://chat.example"]) as web:
        context.flush()
        sent = [web.send("POST", "/mcp", {"Origin": f"https://{name}.example"}, PING) for name in ("chat", "evil")]
    assert [reply.status for reply in sent] == [200, 403]


def stating(version, method="tools/list"):
    meta = {f"{META}protocolVersion": version, f"{META}clientCapabilities": {}}
    return PING | {"method": method, "params": {"_meta": meta}}


@pytest.mark.parametrize(
    ("version", "method", "body", "status", "code"),
    [
        ("", "", b"{", 400, -32700),
        ("", "", [PING], 400, -32600),
        ("", "", PING | {"id": None}, 400, -32600),
        ("", "", PING | {"method": "resources/list"}, 200, -32601),
        ("", "", PING | {"method": "tools/call", "params": {"name": ["search"]}}, 200, -32602),
        ("1900-01-01", "", PING, 400, -32022),
        ("2099-01-01", "tools/list", stating("2099-01-01"), 400, -32022),
        ("2026-07-28", "ping", PING, 400, -32602),
        ("", "tools/list", stating("2026-07-28"), 400, -32020),
        ("2026-07-28", "tools/call", stating("2026-07-28"), 400, -32020),
        ("2026-07-28", "prompts/list", stating("2026-07-28", "prompts/list"), 404, -32601),
    ],
)
def test_a_wrong_message_gets_the_protocols_error(web, version, method, body, status, code):
    headers = {name: value for name, value in {"MCP-Protocol-Version": version, "Mcp-Method": method}.items() if value}
    reply = web.send("POST", "/mcp", headers, body)
    assert (reply.status, reply.json()["error"]["code"]) == (status, code)


def test_there_is_no_session_and_no_stream(web):
    hello = web.send("POST", "/mcp", body=PING | {"method": "initialize", "params": {"protocolVersion": "2025-03-26"}})
    assert hello.json()["result"]["protocolVersion"] == "2025-03-26" and "Mcp-Session-Id" not in hello.headers
    noted = web.send("POST", "/mcp", body={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (noted.status, noted.data) == (202, b"")
    assert web.get("/mcp").status == web.send("DELETE", "/mcp").status == 405


@pytest.mark.slow
def test_a_router_starts_without_the_protocol_and_serves_it_without_the_sdk():
    script = (
        "import sys, sontra.web.routes; assert 'sontra.web.mcp' not in sys.modules\n"
        "import sontra.web.mcp.protocol; assert not {'mcp', 'pydantic', 'anyio'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

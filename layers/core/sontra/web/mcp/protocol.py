"""One exchange of MCP's Streamable HTTP transport, with no session and no stream.

The SDK's server needs ASGI and takes over a second to import, so a router does without it. Two tools need little of the
protocol, and the tests check this with the SDK's client.
"""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from sontra.web.mcp.tools import INSTRUCTIONS, NAME, TOOL_NAMES, TOOLS, VERSION, Json, Library, call_tool

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""A client of these begins with `initialize`."""
VERSIONS = ("2026-07-28",)
"""Every request of these names its version, and repeats its method in headers."""

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
HEADER_MISMATCH, UNSUPPORTED_VERSION = -32020, -32022
_META = "io.modelcontextprotocol/"
_CAPABILITIES: Json = {"tools": {}}
_SERVER = {"name": NAME, "version": VERSION}
_KEPT = {"ttlMs": 600_000, "cacheScope": "private"}
_MOST_BYTES = 100_000


class _Message(Struct):
    jsonrpc: Literal["2.0"]
    method: str
    id: int | str | UnsetType = UNSET
    params: dict[str, Any] | None = None


class _Refused(Exception):
    def __init__(self, status: int, code: int, message: str, data: Json | None = None) -> None:
        self.status = status
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


def exchange(library: Library, headers: Mapping[str, str], body: bytes) -> tuple[int, Json | None]:
    """The status and the reply. A notification has none."""
    message = None
    try:
        message = _decoded(body)
        if message.id is UNSET:
            return 202, None
        answer = _answer if _is_self_contained(message, headers) else _answer_after_handshake
        return 200, {
            "jsonrpc": "2.0",
            "id": message.id,
            "result": answer(library, message.method, message.params or {}),
        }
    except _Refused as refused:
        return refused.status, {"jsonrpc": "2.0", "id": message and message.id, "error": refused.error}


def _decoded(body: bytes) -> _Message:
    if len(body) > _MOST_BYTES:
        raise _Refused(413, INVALID_REQUEST, f"the request has {len(body):,} bytes; the limit is {_MOST_BYTES:,}")
    try:
        return msgspec.json.decode(body, type=_Message)
    except msgspec.ValidationError as error:
        raise _Refused(400, INVALID_REQUEST, f"send one JSON-RPC request or notification: {error}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise _Refused(400, PARSE_ERROR, "the body is not JSON") from None


def _is_self_contained(message: _Message, headers: Mapping[str, str]) -> bool:
    """Whether it is of one of `VERSIONS`, whose headers must agree with the body, since a gateway may go by them."""
    params, named = message.params or {}, headers.get("mcp-protocol-version")
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    stated = meta.get(f"{_META}protocolVersion")
    if stated is None and (named is None or named in HANDSHAKE_VERSIONS or message.method == "initialize"):
        return False
    if stated is not None and stated != named:
        raise _Refused(400, HEADER_MISMATCH, "MCP-Protocol-Version is not the version in _meta")
    if named not in VERSIONS:
        data = {"supported": list(VERSIONS), "requested": named}
        raise _Refused(400, UNSUPPORTED_VERSION, "this version of the protocol is not supported", data)
    if stated is None or f"{_META}clientCapabilities" not in meta:
        raise _Refused(400, INVALID_PARAMS, f"_meta must have {_META}protocolVersion and {_META}clientCapabilities")
    tool = params.get("name") if message.method == "tools/call" else None
    if headers.get("mcp-method") != message.method or (tool in TOOL_NAMES and headers.get("mcp-name") != tool):
        raise _Refused(400, HEADER_MISMATCH, "Mcp-Method or Mcp-Name is not what the body says")
    return True


def _answer(library: Library, method: str, params: Json) -> Json:
    result: Json
    if method == "server/discover":
        result = {"supportedVersions": list(VERSIONS), "capabilities": _CAPABILITIES, "instructions": INSTRUCTIONS}
        result |= _KEPT
    elif method == "tools/list":
        result = {"tools": TOOLS, **_KEPT}
    elif method == "tools/call":
        result = _call(library, params)
    else:
        raise _Refused(404, METHOD_NOT_FOUND, f"there is no method {method[:80]!r}")
    return result | {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}


def _answer_after_handshake(library: Library, method: str, params: Json) -> Json:
    if method == "initialize":
        wanted = params.get("protocolVersion")
        agreed = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
        offer = {"capabilities": _CAPABILITIES, "serverInfo": _SERVER, "instructions": INSTRUCTIONS}
        return {"protocolVersion": agreed, **offer}
    if method == "ping":
        return {}
    if method == "tools/list":
        return {"tools": TOOLS}
    if method == "tools/call":
        return _call(library, params)
    # These clients take 404 to mean that their session has ended.
    raise _Refused(200, METHOD_NOT_FOUND, f"there is no method {method[:80]!r}")


def _call(library: Library, params: Json) -> Json:
    name, arguments = params.get("name"), params.get("arguments") or {}
    if name not in TOOL_NAMES or not isinstance(arguments, dict):
        raise _Refused(200, INVALID_PARAMS, f"name must be {' or '.join(TOOL_NAMES)}, and arguments an object")
    return call_tool(library, str(name), arguments)

"""The tools on standard input and output, through the official SDK."""

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from sontra.web.mcp.tools import INSTRUCTIONS, NAME, TOOL_NAMES, TOOLS, VERSION, Library, call_tool


def serve(library: Library) -> None:
    """Until the client closes the input."""

    async def listed(
        context: ServerRequestContext, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": TOOLS})

    async def called(context: ServerRequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in TOOL_NAMES:
            raise MCPError(types.INVALID_PARAMS, f"name must be {' or '.join(TOOL_NAMES)}")
        result = await anyio.to_thread.run_sync(call_tool, library, params.name, params.arguments or {})
        return types.CallToolResult.model_validate(result)

    async def run() -> None:
        server = Server(NAME, version=VERSION, instructions=INSTRUCTIONS, on_list_tools=listed, on_call_tool=called)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)

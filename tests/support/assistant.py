"""What an assistant does, with the MCP SDK's own client."""

from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


def over_http(url, key):
    return streamable_http_client(url, http_client=httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}))


def search_and_fetch(server, query):
    """The documents of all that the search finds."""

    async def converse():
        async with Client(server) as client:
            found = (await client.call_tool("search", {"query": query})).structured_content["results"]
            return [(await client.call_tool("fetch", {"id": one["id"]})).structured_content for one in found]

    # Playwright, if a test has started it, keeps an event loop running on this thread.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(anyio.run, converse).result()

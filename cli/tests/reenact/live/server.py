"""An MCP server on the official SDK: server.py stdio|http modern|handshake.

It appends each call to calls.jsonl in its folder. Over HTTP it prints its port, and wants a key.
"""

import json
import os
import socket
import sys

import anyio
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from mcp.types import ToolAnnotations
from starlette.responses import PlainTextResponse

transport, era = sys.argv[1:]
server = MCPServer("catalogue", log_level="ERROR")


def note(call):
    with open("calls.jsonl", "a") as calls:
        print(json.dumps(call), file=calls)


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def price(sku: str, context: Context) -> str:
    keys = sorted(name for name in os.environ if name.endswith("_KEY"))
    note({"sku": sku, "revision": context.protocol_version, "keys": keys})
    if sku == "unknown":
        raise ToolError("no such item")
    if sku == "huge":
        return "x" * (3 << 20)
    if sku == "slow":
        await anyio.sleep_forever()
    if sku == "fatal":
        print("the index is corrupt", file=sys.stderr, flush=True)
        os._exit(1)
    n = int(sku.removeprefix("B-"))
    return f"${1000 + 50 * n} a drum today; {40 + n} in stock"


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def calendar(sku: str) -> str:
    return "cleared"


async def serve_stdio_with_handshake_only():
    async with stdio_server() as (read, write):
        await serve_loop(server._lowlevel_server, read, write, lifespan_state={})


def serve_http():
    inner, key = server.streamable_http_app(), os.environ["SEARCH_KEY"]

    async def app(scope, receive, send):
        headers = dict(scope.get("headers", []))
        if (
            scope["type"] == "http"
            and headers.get(b"authorization") != f"Bearer {key}".encode()
        ):
            return await PlainTextResponse("who are you?", 401)(scope, receive, send)
        # This header alone is what leads the SDK away from its code for the earlier revisions.
        if era == "handshake" and headers.get(b"mcp-protocol-version") == b"2026-07-28":
            del headers[b"mcp-protocol-version"]
            scope = {**scope, "headers": list(headers.items())}
        return await inner(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


if transport == "http":
    serve_http()
elif era == "handshake":
    anyio.run(serve_stdio_with_handshake_only)
else:
    server.run()

import json

from claude_agent_sdk import create_sdk_mcp_server
from claude_agent_sdk import tool as sdk_tool
from claude_agent_sdk._internal.sdk_mcp_bridge import SdkMcpBridge
from websockets.asyncio.server import serve

from piton.engine.extensions.mcp import server as server_module
from tests.engine.extensions.mcp.test_servers import ready, until
from tests.peers.servers import given


@sdk_tool("echo", "Echoes.", {"text": str})
async def echo(args):
    return {"content": [{"type": "text", "text": args["text"]}]}


async def test_a_websocket_server_gets_its_headers_and_is_reached_again_after_a_drop(work, monkeypatch):
    def guard(socket, request):
        return None if request.headers.get("X-Key") == "hush" else socket.respond(401, "")

    async def answer(socket):
        sockets.append(socket)
        async for message in socket:
            if reply := await bridge.handle(json.loads(message)):
                await socket.send(json.dumps(reply))

    monkeypatch.setattr(server_module, "FIRST_DELAY_SECONDS", 0.001)
    sockets, bridge = [], SdkMcpBridge("far", create_sdk_mcp_server("far", tools=[echo])["instance"])
    async with serve(answer, "127.0.0.1", 0, process_request=guard, subprotocols=["mcp"]) as listening:
        bare = {"type": "ws", "url": f"ws://127.0.0.1:{listening.sockets[0].getsockname()[1]}"}
        far = bare | {"headersHelper": """echo '{"X-Key": "hush"}'"""}
        mcp = await ready(work(mcp_configs=given(far=far, bare=bare, odd=bare | {"url": "ftp://127.0.0.1"})))
        assert mcp.servers.all["bare"].problem == "It answered with HTTP status 401. Check its headers."
        assert "such as wss://" in mcp.servers.all["odd"].problem
        await sockets[0].close()
        await until(lambda: len(sockets) == 2)
        assert await mcp.call("far", "echo", {"text": "hi"}, waits=True) == "hi"
    await until(lambda: mcp.servers.all["far"].status == "failed")
    await bridge.aclose()

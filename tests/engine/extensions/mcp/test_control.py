import asyncio

import pytest
from claude_agent_sdk import ToolAnnotations, create_sdk_mcp_server
from claude_agent_sdk import tool as sdk_tool
from claude_agent_sdk._internal.sdk_mcp_bridge import SdkMcpBridge

from piton.engine.data import PitonError
from piton.engine.extensions.mcp import control
from tests.engine.extensions.mcp.test_servers import ready, results, tools_sent
from tests.peers.servers import given, small
from tests.rig.scripted_api import tool


async def test_a_host_brings_servers_of_its_own_and_controls_them(work, api):
    both = asyncio.Barrier(2)

    @sdk_tool("add", "Adds.", {"a": int, "b": int}, ToolAnnotations(readOnlyHint=True))
    async def add(args):
        await both.wait()
        return {"content": [{"type": "text", "text": str(args["a"] + args["b"])}]}

    async def carry(name, message):
        if name != "calc":
            raise PitonError("The host has gone.")
        return await bridge.handle(message) or {"jsonrpc": "2.0", "result": {}}

    bridge = SdkMcpBridge("calc", create_sdk_mcp_server("calc", "2.0", [add])["instance"])
    servers = given(calc={"type": "sdk", "name": "calc"}, lost={"type": "sdk", "name": "lost"})
    mcp = await ready(worker := work(mcp_configs=servers, attended=False, allowed_tools=("mcp__calc",)))
    assert control.statuses(mcp) == []
    await control.connect_hosted(mcp, carry)
    calc, lost = control.statuses(mcp)
    assert (calc["serverInfo"], calc["config"]) == ({"name": "calc", "version": "2.0"}, {"type": "sdk", "name": "calc"})
    assert calc["tools"] == [{"name": "add", "description": "Adds.", "annotations": {"readOnly": True}}]
    assert (lost["status"], lost["error"]) == ("failed", "The host has gone.")

    await control.toggle(mcp, "calc", False)
    with pytest.raises(PitonError, match="switched off"):
        await control.reconnect(mcp, "calc")
    await control.toggle(mcp, "calc", True)
    await control.reconnect(mcp, "calc")
    changes = await control.set_servers(mcp, {"a": small(), "b": {}})
    assert (changes["added"], list(changes["errors"])) == (["a", "b"], ["b"])
    assert await mcp.reserve("mcp__a__echo")({"text": "hi"}) == "hi"
    assert await results(worker, tool("mcp__calc__add", a=1, b=2), tool("mcp__calc__add", a=3, b=4)) == ["3", "7"]
    assert "mcp__a__die" in tools_sent(api) and "mcp__a__echo" not in tools_sent(api)
    assert await control.set_servers(mcp, {}) == {"added": [], "removed": ["a", "b"], "errors": {}}
    with pytest.raises(PitonError, match="No connected"):
        mcp.reserve("mcp__a__echo")
    await bridge.aclose()

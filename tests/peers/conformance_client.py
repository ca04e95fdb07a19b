"""What the protocol's conformance suite runs: Piton's client, with a user who agrees to everything."""

import asyncio
import json
import os
import sys
from contextlib import suppress

import httpx2

from piton.engine.config.load import Flags, load_config
from piton.engine.data import PitonError
from piton.engine.extensions.mcp.calling import call_tool
from piton.engine.extensions.mcp.entries import read_entries
from piton.engine.extensions.mcp.forms import FormField
from piton.engine.extensions.mcp.server import Host, Server
from tests.rig.workspace import Workspace

SIGN_INS = 3


async def press_enter_throughout(server, asked):
    content = {}
    for name, schema in asked["requestedSchema"]["properties"].items():
        field = FormField(name, schema, False)
        content |= field.read(field.question("")["options"][0]["label"])
    return {"action": "accept", "content": content}


async def use(server, secret):
    async def browse(address):
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            await browser.get(address)

    for _ in range(SIGN_INS):
        await server.restart()
        await server.settled()
        with suppress(PitonError):
            for offer in server.offers:
                numbers = dict.fromkeys(offer.schema["properties"].keys() & {"a", "b"}, 2)
                print(await call_tool(server, offer.own_name, numbers))
        print(server.status, server.problem)
        if server.status != "needs-auth":
            return
        sign_in = await server.sign_in()
        if secret:
            sign_in.save_secret(secret)
        await sign_in.run(server.challenge, lambda address: asyncio.ensure_future(browse(address)))


async def main(url):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    fields = {"type": "http", "url": url, "oauth": {"clientId": context.get("client_id", "")}}
    with Workspace() as space:
        config = load_config(space.project, space.env(""), Flags(), offline=True)
        [entry] = read_entries({"peer": fields}, "flag", "", config, [])
        server = Server(entry, config, Host(elicit=press_enter_throughout))
        try:
            await use(server, context.get("client_secret"))
        finally:
            await server.stop()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[-1]))

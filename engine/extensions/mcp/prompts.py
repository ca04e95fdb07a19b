"""A server's prompts as slash commands."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterator
from functools import partial

from ...agent import Agent
from ...data import Json, PitonError
from ...extension import PromptCommand
from .output import Output, text_in
from .resources import READ_SECONDS
from .schemas import full_name
from .server import Server


def prompt_commands(server: Server) -> Iterator[PromptCommand]:
    for prompt in server.prompts:
        fields = prompt.get("arguments", ())
        usage = " ".join(field["name"].upper() if field.get("required") else f"[{field['name']}]" for field in fields)
        name = re.sub(r"[^\w:-]", "_", f"{server.name}:{prompt['name']}")
        description = f"{' '.join(prompt.get('description', '').split())} (MCP)".strip()
        run = partial(_run, server, prompt, name)
        yield PromptCommand(name, description, run, usage, (full_name(server.name, prompt["name"]),), "mcp")


async def _run(server: Server, prompt: Json, name: str, agent: Agent, typed: str) -> bool:
    fields = prompt.get("arguments", ())
    # The last field takes the rest of the line, so that no word is lost.
    given = dict(zip((field["name"] for field in fields), typed.split(maxsplit=len(fields) - 1), strict=False))
    if missing := [field["name"] for field in fields if field.get("required") and field["name"] not in given]:
        raise PitonError(f"/{name} needs {', '.join(missing)} after it.")
    reply = await server.request(lambda connection: connection.prompt(prompt["name"], given), READ_SECONDS)
    content = [message["content"] for message in reply["messages"]]
    blocks = await asyncio.to_thread(Output(agent.config, agent.log.scratch).blocks, content)
    if not text_in(blocks):
        raise PitonError(f"The MCP server {server.name} sent nothing for /{name}.")
    agent.log.append("user", message={"role": "user", "content": blocks}, isMeta=True)
    return True

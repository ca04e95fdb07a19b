"""Servers' resources: two tools for the model, and `@server:uri` for the user."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Iterable, Iterator, Mapping

from ...agent import Agent
from ...context.system_prompt import note
from ...data import Json, PitonError, defused
from ...tools.base import FreeTool, InputT, ToolContext, ToolError, ToolInput, ToolResult
from .output import SAVED_TO, Output
from .server import Server

READ_SECONDS = 60
LISTED_FIELDS = ("uri", "name", "mimeType", "description")
BLOB_FIELDS = ("uri", "mimeType", SAVED_TO)


class ListInput(ToolInput):
    server: str | None = None


class ReadInput(ToolInput):
    server: str
    uri: str


class ResourceTool(FreeTool[InputT]):
    def __init__(self, agent: Agent, servers: Mapping[str, Server], defers: bool) -> None:
        self._config, self._servers, self.is_deferred = agent.config, servers, defers


class ListResources(ResourceTool[ListInput]):
    name = "ListMcpResourcesTool"
    description = "List the resources (documents and data) of one MCP server, or of all."
    input_model = ListInput

    async def run(self, args: ListInput, context: ToolContext) -> ToolResult:
        found = list(listed([_named(self._servers, args.server)] if args.server else self._servers.values()))
        text = "\n".join(json.dumps(resource, ensure_ascii=False) for resource in found) or "There are none."
        reply = {"content": [{"type": "text", "text": text}]}
        return await asyncio.to_thread(Output(self._config, context.scratch).result, reply)


class ReadResource(ResourceTool[ReadInput]):
    name = "ReadMcpResourceTool"
    description = "Read one resource of an MCP server. Binary content is saved to a file."
    input_model = ReadInput

    async def run(self, args: ReadInput, context: ToolContext) -> ToolResult:
        try:
            contents = await _read(_named(self._servers, args.server), args.uri)
        except PitonError as error:
            raise ToolError(defused(str(error))) from error
        reply = {"content": [{"type": "text" if "text" in item else "blob"} | item for item in contents]}
        result = await asyncio.to_thread(Output(self._config, context.scratch).result, reply)
        heading = {"uri": args.uri} | {key: item[key] for item in contents[:1] for key in ("mimeType",) if key in item}
        saved = [
            {key: item[key] for key in BLOB_FIELDS if key in item} for item in reply["content"] if SAVED_TO in item
        ]
        first = heading | {"text": result.output} | (saved[0] if saved else {})
        return ToolResult(result.content, {"contents": [first, *saved[1:]]}, result.view)


def listed(servers: Iterable[Server]) -> Iterator[Json]:
    for server in servers:
        for resource in server.resources or ():
            if not resource["uri"].startswith("ui://") and "profile=mcp-app" not in resource.get("mimeType", ""):
                yield {key: resource[key] for key in LISTED_FIELDS if key in resource} | {"server": server.name}


async def attach_resource(agent: Agent, server: Server, written: str) -> None:
    await server.settled()
    is_exact = any(resource["uri"] == written for resource in server.resources or ())
    uri = written if is_exact else written.rstrip(".,;:!?)]'")
    name = f"{server.name}:{uri}"
    try:
        blocks = await asyncio.to_thread(Output(agent.config, agent.log.scratch).blocks, await _read(server, uri))
    except PitonError as error:
        return agent.announce(f"{name} is not attached. {error}", "warning")
    heading = {"type": "text", "text": note(f"This is the MCP resource {name}, which the user attached.")}
    agent.log.append("user", message={"role": "user", "content": [heading, *blocks]}, isMeta=True, attached=name)
    return agent.announce(f"Attached {name}.", "info")


async def _read(server: Server, uri: str) -> list[Json]:
    return (await server.request(lambda connection: connection.read(uri), READ_SECONDS))["contents"]


def _named(servers: Mapping[str, Server], name: str) -> Server:
    if name not in servers:
        raise ToolError(f"There is no MCP server {name}. The servers are: {', '.join(servers)}.")
    return servers[name]

"""`piton mcp serve`: Piton's file and shell tools, for another program's model."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import cast
from uuid import uuid4

import mcp_types as types
from anyio import AsyncFile, to_thread
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ...engine import VERSION
from ...engine.agent_hooks import connect
from ...engine.config.load import Config
from ...engine.data import Json, PitonError
from ...engine.events import Answer, Notice, PermissionAsked, Question
from ...engine.history.fold import blocks_of
from ...engine.hooks.deferral import Deferred
from ...engine.hooks.hooks import Halted
from ...engine.session import Session
from ...engine.tools.pipeline import Pipeline
from ...engine.tools.registry import TOOLS
from .keyless import keyless_session
from .process import warn

SERVED = {name: tool for name, tool in TOOLS.items() if tool.kind in ("read", "write", "run")}
DEFERRED = "A PreToolUse hook deferred this call, so it has not run. Make it again later."


async def serve(config: Config) -> None:
    """Until the client closes standard input."""
    if broken := config.settings.broken:
        raise PitonError(f"{broken[0]} Its deny rules are unknown, so no tool is served.")
    session = keyless_session(config)
    session.agent.questions.attended = True
    answering = asyncio.create_task(_answer(session))
    try:
        await session.check_sandbox()
        connect(session.agent)
        tools = Tools(session, await session.agent.ready())
        server = Server("piton", version=VERSION, on_list_tools=tools.list, on_call_tool=tools.call)
        async with stdio_server(cast(AsyncFile[str], _lines())) as streams:
            await server.run(*streams, server.create_initialization_options())
    finally:
        answering.cancel()
        await session.close()


class Tools:
    def __init__(self, session: Session, pipeline: Pipeline) -> None:
        self._log, self._pipeline = session.log, pipeline
        self._one_at_a_time = asyncio.Lock()
        session.agent.hidden_tools.append(lambda name: name not in SERVED)

    async def list(self, context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_described, self._pipeline.definitions())))

    async def call(self, context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        call = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": params.name, "input": params.arguments or {}}
        async with self._one_at_a_time:
            try:
                with suppress(Halted):  # there is no turn for a hook to end
                    await self._pipeline.run([call], (), [])
            except Deferred:
                return types.CallToolResult(content=[types.TextContent(text=DEFERRED)], is_error=True)
        blocks = (block for row in reversed(self._log.rows) for block in blocks_of(row))
        result = next(block for block in blocks if block.get("tool_use_id") == call["id"])
        content = [{"type": "text", "text": said}] if isinstance(said := result["content"], str) else said
        return types.CallToolResult(content=list(map(_converted, content)), is_error=result.get("is_error", False))


async def _lines() -> AsyncIterator[str]:
    """The SDK's own reader would hold up the exit on a signal, until the next line."""
    while line := await to_thread.run_sync(sys.stdin.buffer.readline, abandon_on_cancel=True):
        yield line.decode(errors="replace")


async def _answer(session: Session) -> None:
    """The client has confirmed each call, but not a host that a sandboxed command goes on to ask for."""
    for warning in session.warnings():
        session.notify(warning)
    async for event in session.events():
        if isinstance(event, Question):
            session.answer(event.question_id, Answer(isinstance(event, PermissionAsked) and event.tool in SERVED))
        elif isinstance(event, Notice):
            warn(event.text)


def _described(tool: Json) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=SERVED[tool["name"]].kind == "read")
    return types.Tool(
        name=tool["name"], description=tool["description"], input_schema=tool["input_schema"], annotations=hints
    )


def _converted(block: Json) -> types.ContentBlock:
    if block["type"] == "text":
        return types.TextContent(text=block["text"])
    content, kind = block["source"]["data"], block["source"]["media_type"]
    if block["type"] == "image":
        return types.ImageContent(data=content, mime_type=kind)
    return types.EmbeddedResource(resource=types.BlobResourceContents(uri="piton:read", blob=content, mime_type=kind))

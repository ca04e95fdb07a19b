"""Joins whatever carries messages as text to the two streams that the SDK's client works on."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

import anyio
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

if TYPE_CHECKING:
    from .server import Server

Streams = tuple[Any, Any]

LONGEST_MESSAGE_BYTES = 64 * 1024 * 1024
JUNK_PAUSE_SECONDS = 0.002


@asynccontextmanager
async def wire(
    server: Server, texts: AsyncIterator[str | bytes], send: Callable[[str], Awaitable[None]]
) -> AsyncIterator[Streams]:
    """When `texts` ends, so does the connection."""
    received, incoming = anyio.create_memory_object_stream[SessionMessage](0)
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage](0)

    async def pump_in() -> None:
        with received, suppress(anyio.BrokenResourceError):
            async for sent in texts:
                text = sent if isinstance(sent, str) else sent.decode(errors="replace")
                try:
                    message = jsonrpc_message_adapter.validate_json(text, by_name=False)
                except ValueError:
                    server.keep_output(f"(not MCP) {text[:200].rstrip()}\n")
                    await asyncio.sleep(JUNK_PAUSE_SECONDS)  # a flood must not hold up the screen
                else:
                    await received.send(SessionMessage(message))

    async def pump_out() -> None:
        async for sent in to_send:
            await send(sent.message.model_dump_json(by_alias=True, exclude_unset=True))

    pumps = [asyncio.create_task(pump_in()), asyncio.create_task(pump_out())]
    with received, incoming, outgoing, to_send:
        try:
            yield incoming, outgoing
        finally:
            for pump in pumps:
                pump.cancel()

"""A server that lives in the program that drives Piton through the Agent SDK."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from mcp_types import INTERNAL_ERROR

from ...data import Json, PitonError
from ..chores import Chores
from .wire import Streams, wire

if TYPE_CHECKING:
    from .server import Server


@asynccontextmanager
async def in_host(server: Server) -> AsyncIterator[Streams]:
    replies: asyncio.Queue[Json] = asyncio.Queue()
    exchanges = Chores()

    async def exchange(message: Json) -> None:
        assert server.host.carry
        try:
            reply = await server.host.carry(server.name, message)
        except PitonError as error:
            reply = {"error": {"code": INTERNAL_ERROR, "message": str(error)}}
        if "id" in message:  # the answer to a notification is a dummy
            replies.put_nowait(reply | {"jsonrpc": "2.0", "id": message["id"]})

    async def send(text: str) -> None:
        """It does not wait for the answer, so that calls can overlap and be cancelled."""
        exchanges.start(exchange(json.loads(text)))

    async def texts() -> AsyncIterator[str]:
        while True:
            yield json.dumps(await replies.get())

    try:
        async with wire(server, texts(), send) as streams:
            yield streams
    finally:
        exchanges.cancel()

"""A server that is reached over a WebSocket. It has no sign-in, only headers."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

import httpx2
from websockets import ConnectionClosed, InvalidStatus, InvalidURI, Subprotocol, WebSocketException
from websockets.asyncio.client import ClientConnection

from ...model import network
from ..direct_socket import ConnectDirectly
from .faults import Fault, refusal
from .remote import helper_headers
from .wire import LONGEST_MESSAGE_BYTES, Streams, wire

if TYPE_CHECKING:
    from .server import Server


@asynccontextmanager
async def over_websocket(server: Server) -> AsyncIterator[Streams]:
    async def texts() -> AsyncIterator[str | bytes]:
        with suppress(ConnectionClosed):
            async for text in socket:
                yield text
        server.drop("The connection was lost.")

    async def send(text: str) -> None:
        with suppress(ConnectionClosed):  # the reader tells of it
            await socket.send(text)

    async with await _open(server) as socket, wire(server, texts(), send) as streams:
        yield streams


async def _open(server: Server) -> ClientConnection:
    env, spec = server.config.env, server.entry.spec
    headers = httpx2.Headers(spec.headers)
    headers.update(await helper_headers(server))
    try:
        as_http = httpx2.URL(spec.url.replace("ws", "http", 1))
        return await ConnectDirectly(
            spec.url,
            subprotocols=[Subprotocol("mcp")],
            additional_headers=headers.items(),
            proxy=network.proxy_for(as_http, env),
            ssl=network.tls_context(env) if as_http.scheme == "https" else None,
            open_timeout=None,
            close_timeout=1,
            max_size=LONGEST_MESSAGE_BYTES,
        )
    except (InvalidURI, httpx2.InvalidURL, ValueError):
        raise Fault("Its url must be an address such as wss://example.com/mcp.") from None
    except InvalidStatus as error:
        raise refusal(error.response.status_code) from None
    except (OSError, WebSocketException) as error:
        # The library's own words may quote a header.
        why = error if isinstance(error, OSError) else type(error).__name__
        raise Fault(f"It cannot be reached: {why}.", "lost") from None

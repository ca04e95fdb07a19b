"""One connection to a server, from the handshake to its end, in terms of the protocol's JSON."""

from __future__ import annotations

import asyncio
import logging
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import httpx2
import mcp_types as types
from mcp.client.client import Client
from mcp.client.extension import ClientExtension, NotificationBinding
from mcp.client.oauth import AuthorizationRequiredError, OAuthUnavailableError
from mcp.shared import exceptions
from pydantic import BaseModel, RootModel

from ... import VERSION
from ...data import Json, PitonError
from .admission import EVENTS, RELAY, is_channel
from .faults import REFUSALS, Fault, refusal
from .hosted import in_host
from .remote import over_http
from .stdio import child_process
from .websocket import over_websocket

if TYPE_CHECKING:
    from .server import Server

LISTS = ("tools", "prompts", "resources")
TRANSPORTS = {"stdio": child_process, "sdk": in_host, "ws": over_websocket}
MOST_PAGES = 100
NOT_STREAMABLE = (400, 404, 405)
SETTLE_SECONDS = 0.1

# Otherwise they would be printed over the screen.
for logger in ("mcp", "client", "websockets"):
    logging.getLogger(logger).addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", category=exceptions.MCPDeprecationWarning)


class ChannelListener(ClientExtension):
    identifier = "piton/channels"

    def __init__(self, server: Server) -> None:
        self._server = server

    def notifications(self) -> list[NotificationBinding[RootModel[Json]]]:
        return [
            NotificationBinding(
                method=f"notifications/{name}", params_type=RootModel[Json], handler=partial(self._hear, name)
            )
            for name in (EVENTS, RELAY)
        ]

    async def _hear(self, capability: str, params: RootModel[Json]) -> None:
        self._server.host.heard(self._server, capability, params.root)


class Connection:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._status = 0
        """Of the latest HTTP response."""
        self._stale = asyncio.Event()
        self._is_channel = is_channel(server.entry, server.config)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Raises Fault, whenever and however it fails."""
        try:
            async with AsyncExitStack() as stack:
                self._client = client = await self._negotiate(stack)
                self._server.instructions = client.instructions or ""
                self._server.identity = _json(client.server_info) if client.server_info else {}
                self._server.experimental = set(client.server_capabilities.experimental or ())
                await self._list()
                for work in (self._follow_changes(), self._listen()):
                    stack.callback(asyncio.create_task(work).cancel)
                yield
        except Exception as error:
            raise self._fault(error) from error

    async def call(self, tool: str, arguments: Json, progressed: Callable[[str], None]) -> Json:
        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            progressed(message or f"{progress:g}" + (f" of {total:g}" if total else ""))

        async def call() -> BaseModel:
            try:
                return await self._client.call_tool(tool, arguments, progress_callback=on_progress)
            except exceptions.MCPError as error:
                if error.code != types.URL_ELICITATION_REQUIRED:
                    raise
                for asked in error.data["elicitations"]:
                    if (await self._server.elicit(asked))["action"] != "accept":
                        raise
                return await self._client.call_tool(tool, arguments, progress_callback=on_progress)

        return await self._request(call())

    async def read(self, uri: str) -> Json:
        return await self._request(self._client.read_resource(uri))

    async def prompt(self, name: str, arguments: dict[str, str]) -> Json:
        return await self._request(self._client.get_prompt(name, arguments))

    async def notify(self, method: str, params: Json) -> None:
        notification = types.Notification[Json, str](method=method, params=params)
        await self._client.session.send_notification(cast(types.ClientNotification, notification))

    async def announce_roots(self) -> None:
        with suppress(Exception):  # newer revisions ask each time instead
            await asyncio.wait_for(self._client.session.send_roots_list_changed(), 1)

    async def _negotiate(self, stack: AsyncExitStack) -> Client:
        server, kind = self._server, self._server.entry.spec.type
        is_legacy = server.config.env.get("MCP_PROTOCOL_NEGOTIATION") == "legacy"
        is_legacy |= kind not in ("stdio", "http") or self._is_channel  # the stateless revision cannot push
        try:
            return await stack.enter_async_context(self._new_client(kind, is_legacy))
        except Exception:
            died_of_the_probe = kind == "stdio" and not is_legacy and server.dropped
            if not died_of_the_probe and not (kind == "http" and self._status in NOT_STREAMABLE):
                raise
        server.dropped, server.output = "", ""
        return await stack.enter_async_context(self._new_client("sse" if kind == "http" else kind, True))

    def _new_client(self, kind: str, is_legacy: bool) -> Client:
        server = self._server
        return Client(
            TRANSPORTS[kind](server) if kind in TRANSPORTS else over_http(server, kind, self._note_status),
            mode="legacy" if is_legacy else "auto",
            client_info=types.Implementation(name="piton", version=VERSION),
            list_roots_callback=self._roots,
            elicitation_callback=self._elicit,
            message_handler=self._on_message,
            extensions=[ChannelListener(server)] * self._is_channel,
            cache=None,
        )

    async def _list(self) -> None:
        """Only the tools are worth failing for."""
        lists = {}
        for kind in (kind for kind in LISTS if getattr(self._client.server_capabilities, kind)):
            try:
                lists[kind] = [_json(item) async for item in self._pages(kind)]
            except (exceptions.MCPError, ValueError):
                if kind == "tools":
                    raise
        await self._server.adopt(lists)

    async def _pages(self, kind: str) -> AsyncIterator[BaseModel]:
        cursor = None
        for _ in range(MOST_PAGES):
            page = await getattr(self._client, f"list_{kind}")(cursor=cursor)
            for item in getattr(page, kind):
                yield item
            if not (cursor := page.next_cursor):
                return

    async def _follow_changes(self) -> None:
        while await self._stale.wait():
            self._stale.clear()
            with suppress(Exception):  # the old lists stay
                await asyncio.wait_for(self._list(), self._server.start_seconds)
            await asyncio.sleep(SETTLE_SECONDS)

    async def _listen(self) -> None:
        """Servers of the stateless revision tell of changes only when asked to."""
        capabilities = self._client.server_capabilities
        wanted: Json = {
            f"{kind}_list_changed": True for kind in LISTS if getattr(getattr(capabilities, kind), "list_changed", None)
        }
        with suppress(Exception):
            async with self._client.listen(**wanted) as changes:
                async for _ in changes:
                    self._stale.set()

    async def _on_message(self, message: Any) -> None:
        if getattr(message, "method", "").endswith("/list_changed"):
            self._stale.set()
        elif getattr(message, "method", "") == "notifications/elicitation/complete":
            self._server.host.elicited(self._server.name)
        elif isinstance(message, httpx2.TransportError):
            self._server.drop(str(self._fault(message)))

    async def _roots(self, context: object) -> types.ListRootsResult:
        roots = [{"uri": folder.as_uri(), "name": folder.name} for folder in self._server.config.working_folders]
        return types.ListRootsResult.model_validate({"roots": roots})

    async def _elicit(self, context: object, params: BaseModel) -> types.ElicitResult:
        return types.ElicitResult.model_validate(await self._server.elicit(_json(params)))

    async def _request(self, request: Awaitable[BaseModel]) -> Json:
        self._status = 0
        try:
            return _json(await request)
        except Exception as error:
            raise self._fault(error) from error

    def _note_status(self, status: int) -> None:
        self._status = status

    def _fault(self, error: BaseException) -> Fault:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, Fault):
            return error
        if isinstance(error, PitonError):
            return Fault(str(error))
        if isinstance(error, AuthorizationRequiredError):
            return Fault("It needs you to sign in.", "sign-in", error.challenge)
        if isinstance(error, exceptions.SessionNotFoundError):
            return Fault("It has forgotten the session.", "forgotten")
        if isinstance(error, exceptions.ConnectionClosedError):
            return Fault(self._server.dropped or "The connection was lost.", "lost")
        if isinstance(error, httpx2.TransportError | OAuthUnavailableError):
            # A protocol error's own words may quote a header.
            why = type(error).__name__ if isinstance(error, httpx2.ProtocolError) else str(error)
            return Fault(f"It cannot be reached: {why or type(error).__name__}.", "lost")
        is_unexplained = isinstance(error, httpx2.HTTPStatusError) or "returned an error response" in str(error)
        if is_unexplained or self._status in REFUSALS:
            return refusal(self._status)
        return Fault(str(error)[:2000] or type(error).__name__)


def _json(model: BaseModel) -> Json:
    return model.model_dump(by_alias=True, mode="json", exclude_none=True)

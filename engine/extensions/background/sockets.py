"""A monitor of a WebSocket, under the address rules of WebFetch."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from httpx2 import URL
from websockets import ConnectionClosedError, Subprotocol, WebSocketException
from websockets.asyncio.client import ClientConnection

from ...agent import Agent
from ...data import PitonError
from ...history.listing import one_line
from ...model.network import proxy_for, tls_context
from ...tasks import Reporter, Task
from ...tools.base import ToolContext, ToolError
from ...tools.shell_output import Output, plain
from ..direct_socket import ConnectDirectly
from ..web.addresses import allowed_hosts, checked_url
from ..web.download import HEADERS, places_of
from .feed import Feed

LARGEST_FRAME_BYTES, TOLD_CHARACTERS = 2**20, 2000
CLOSE_SECONDS = 1


async def watch(agent: Agent, address: str, protocols: Sequence[str] | None, label: str, context: ToolContext) -> Feed:
    """Raises ToolError."""
    try:
        if not re.match(r"(?i)\s*wss?://", address):
            raise ValueError("it must begin with ws:// or wss://")
        connection = await _open(agent, checked_url(f"http{address.strip()[2:]}"), protocols or ())
    except (ValueError, OSError, ImportError, WebSocketException, PitonError) as error:
        raise ToolError(f"{address[:200]} cannot be watched: {str(error) or type(error).__name__}") from error
    return _SocketWatch(agent, connection, address, label, context).feed


async def _open(agent: Agent, url: URL, protocols: Sequence[str]) -> ClientConnection:
    env, rules = agent.config.env, agent.policy.rules
    for rule in rules:
        if rule.verdict == "deny" and rule.tool == "webfetch" and rule.matches_input({"url": str(url)}):
            raise ToolError(f"Refused: {rule} covers it.")
    *firsts, last = await places_of(url, env, allowed_hosts(rules))
    proxy, tls = proxy_for(url, env), await asyncio.to_thread(tls_context, env) if url.scheme == "https" else None

    async def reach(place: str) -> ClientConnection:
        way: dict[str, Any] = {} if proxy else {"host": place}
        return await ConnectDirectly(
            f"ws{str(url)[4:]}",
            subprotocols=list(map(Subprotocol, protocols)) or None,
            user_agent_header=HEADERS["User-Agent"],
            proxy=proxy,
            max_size=LARGEST_FRAME_BYTES,
            close_timeout=CLOSE_SECONDS,
            ssl=tls,
            **way,
        )

    for place in firsts:
        try:
            return await reach(place)
        except OSError:
            continue
    return await reach(last)


class _SocketWatch:
    def __init__(self, agent: Agent, connection: ClientConnection, url: str, label: str, context: ToolContext) -> None:
        self._tasks, self._connection = agent.tasks, connection
        self._output = Output(context.scratch / f"s{uuid4().hex[:8]}.output", 1)
        self._output.save()
        path = self._output.path
        self._task = Task(path.stem, "monitor", label, agent.id, self._stop, path, facts={"url": url})
        self._task.call_id = context.call_id
        self._closing: asyncio.Task[None] | None = None
        self.feed = Feed(Reporter(agent, self._task, "Monitor"), self._close, lambda: self._closing is not None)
        self._reading = asyncio.create_task(self._read())
        agent.tasks.add(self._task)

    def _close(self) -> None:
        self._closing = self._closing or asyncio.create_task(self._connection.close())

    async def _stop(self, by_user: bool) -> None:
        self._close()
        await asyncio.wait([self._reading])
        if by_user:
            self.feed.reporter.report("was stopped by the user", wakes=False)

    async def _read(self) -> None:
        fault = ""
        try:
            async for frame in self._connection:
                text = frame if isinstance(frame, str) else f"[A binary frame of {len(frame):,} bytes]"
                self._output.feed(f"{text}\n".encode())
                self.feed.add([plain(text[:TOLD_CHARACTERS])])
        except ConnectionClosedError as error:
            fault = str(error)
        finally:
            self._output.close()
        if not self.feed.report_cut():
            self._tasks.finish(self._task, "stopped" if self._closing else "failed" if fault else "completed")
            if not self._closing:
                # The reason for a close is the server's own text.
                told = "\n".join(filter(None, [self.feed.unsent, one_line(fault)]))
                self.feed.reporter.report("lost its connection" if fault else "ended", told, wakes=True)

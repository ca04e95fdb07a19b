"""A session's servers, kept in step with the files that declare them."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from ...config.load import Config
from ...data import Json, PitonError
from ...environment import number
from .admission import Bar, bar_to, save_approval, save_switch
from .entries import Entry
from .scopes import Declarations
from .server import Carrier, Host, Server
from .store import own_file, project_part


class Servers:
    def __init__(self, config: Config, host: Host, *, asks: bool) -> None:
        """`asks` says whether a project's servers wait for approval."""
        self.all: dict[str, Server] = {}
        self._config, self._host, self._asks = config, host, asks
        self._declarations = Declarations(config)
        self._stamp: object = None
        self._lock = asyncio.Lock()
        self._turns = {
            False: asyncio.Semaphore(number(config.env, "MCP_SERVER_CONNECTION_BATCH_SIZE") or 3),
            True: asyncio.Semaphore(number(config.env, "MCP_REMOTE_SERVER_CONNECTION_BATCH_SIZE") or 20),
        }

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(self._declarations.problems))

    @property
    def added(self) -> Json:
        return self._declarations.added

    def add_only(self, servers: Json) -> None:
        self._declarations.added = servers

    def carry_by(self, carry: Carrier) -> None:
        self._host, self._declarations.is_hosted = self._host._replace(carry=carry), True

    def named(self, name: str) -> Server:
        if name not in self.all:
            raise PitonError(f"There is no MCP server {name}. The servers are: {', '.join(self.all) or 'none'}.")
        return self.all[name]

    async def refresh(self, *, starts: bool = True) -> None:
        """Stop what is gone or changed, and start what is new."""
        async with self._lock:
            if (stamp := await asyncio.to_thread(self._declarations.stamp)) == self._stamp:
                return
            self._stamp, old = stamp, self.all
            wanted = await asyncio.to_thread(self._read)
            kept = {name: server for name, server in old.items() if wanted.get(name) == (server.entry, server.bar)}
            await stop_all(server for name, server in old.items() if name not in kept)
            self.all = {
                name: kept.get(name) or Server(entry, self._config, self._host, bar)
                for name, (entry, bar) in wanted.items()
            }
            for server in (server for name, server in self.all.items() if name not in kept):
                if starts and not server.bar:
                    server.start(self._turns[server.entry.spec.is_remote])
                self._host.changed(server)

    async def approve(self, server: Server, is_approved: bool) -> None:
        await asyncio.to_thread(save_approval, self._config, server.entry, is_approved)
        self._stamp = None
        await self.refresh()

    async def switch(self, server: Server, is_on: bool) -> None:
        if is_on and server.status == "blocked":
            raise PitonError(f"{server.name} cannot be switched on. {server.problem}")
        await asyncio.to_thread(save_switch, self._config, server.name, is_on)
        self._stamp = None
        await self.refresh()

    async def close(self) -> None:
        async with self._lock:
            await stop_all(self.all.values())

    def _read(self) -> dict[str, tuple[Entry, Bar | None]]:
        config, declarations = self._config, self._declarations
        if not (entries := declarations.entries()):
            return {}
        files = (own_file(config), config.paths.claude_state)
        own, claudes = (project_part(declarations.read(path), config) for path in files)
        return {entry.name: (entry, bar_to(entry, config, own, claudes, asks=self._asks)) for entry in entries}


async def stop_all(servers: Iterable[Server]) -> None:
    await asyncio.gather(*(server.stop() for server in servers))


async def all_settled(servers: Iterable[Server], seconds: float | None = None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for server in list(servers):
                await server.settled()

"""Joins the servers to a session."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...agent import Agent
from ...data import Json, PitonError
from ...environment import is_off, number
from ...events import Notice, StatusChanged
from ...extension import Extension, PromptCommand
from ...history.sent import declared_tools
from ...tools.base import Tool
from ...tools.registry import definition
from ..chores import Chores
from ..problems import WarnOnce
from .admission import forbidden
from .asking import ask_approval, elicit, elicited
from .calling import call_tool
from .channels import Channels
from .entries import read_entries
from .flag import exclusive_file
from .output import text_in
from .prompts import prompt_commands
from .resources import ListResources, ReadResource, attach_resource, listed
from .search import ToolSearch, WaitForServers, searches
from .server import Host, Server
from .servers import Servers, all_settled, stop_all
from .telling import log_news, log_tools
from .tools import ServerTool


class Mcp(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self._host = Host(
            self._changed,
            lambda: main.log.session_id,
            partial(elicit, main),
            self._heard,
            elicited=partial(elicited, main),
        )
        self.servers = Servers(self.config, self._host, asks=main.attended)
        self._channels = Channels(main, self.servers, self.in_background)
        self._private: dict[str, dict[str, Server]] = {}
        self._tools: dict[tuple[str, bool], list[Tool]] = {}
        self._chores = Chores()
        self._warn = WarnOnce(main)
        self._roots = self.config.working_folders
        self._reserved: set[str] = set()

    async def start(self) -> None:
        await self.refresh()
        env, servers = self.config.env, self.servers.all.values()
        if not self.main.attended:
            return await all_settled(servers)
        waited = (each for each in servers if each.entry.spec.alwaysLoad or is_off(env, "MCP_CONNECTION_NONBLOCKING"))
        return await all_settled(waited, number(env, "MCP_CONNECT_TIMEOUT_MS", 5000) / 1000)

    async def refresh(self) -> None:
        before = self.servers.all
        try:
            await self.servers.refresh()
        except PitonError as error:
            self._warn(str(error))
        if self.servers.all is not before:
            self._tools.clear()
        self._warn(*self.servers.problems, *self._channels.problems())

    def tools(self, agent: Agent) -> Iterable[Tool]:
        if not (servers := self._servers_of(agent)):
            return ()
        defers = self._searches(agent)
        if (agent.id, defers) not in self._tools:
            finder = (
                ToolSearch(partial(self._deferred, agent)) if defers else WaitForServers(partial(self._wait, agent))
            )
            tools: list[Tool] = [finder]
            if any(server.resources is not None for server in servers.values()):
                tools += (ListResources(agent, servers, defers), ReadResource(agent, servers, defers))
            offers = {offer.name: (each, offer) for each in reversed(servers.values()) for offer in each.offers}
            self._tools[agent.id, defers] = tools + [
                ServerTool(agent, *offers[name], defers) for name in sorted(offers.keys() - self._reserved)
            ]
        return self._tools[agent.id, defers]

    def commands(self) -> Iterable[PromptCommand]:
        return (command for server in self.servers.all.values() for command in prompt_commands(server))

    def mentions(self) -> Iterable[tuple[str, str]]:
        return ((f"{each['server']}:{each['uri']}", each["name"]) for each in listed(self.servers.all.values()))

    async def attach(self, agent: Agent, mention: str) -> bool:
        for name, server in self._servers_of(agent).items():
            if mention.startswith(f"{name}:") and ":" in (uri := mention.removeprefix(f"{name}:")):
                await attach_resource(agent, server, uri)
                return True
        return False

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        if self.main.attended:  # otherwise a server that the model wrote into a file would start unasked
            await self.refresh()
        servers = self._servers_of(agent).values()
        if servers and self._roots != (roots := self.config.working_folders):
            self._roots = roots
            await asyncio.gather(*(server.connection.announce_roots() for server in servers if server.connection))
        deferred = {tool["name"]: tool for tool in await self._deferred(agent, False)}
        offered = {tool["name"] for tool in self._definitions(agent)}
        known = [each for each in servers if not each.offers or any(offer.name in offered for offer in each.offers)]
        log_news(agent, known, deferred, self._searches(agent))
        if agent is self.main:
            self._channels.deliver()

    async def wants_more(self, agent: Agent, answer: str) -> bool:
        self._channels.wake()  # for an event that came as the last request was being put together
        return False

    def end_turn(self, agent: Agent) -> None:
        if agent is not self.main:  # a subagent that is resumed is a new object with the old id
            self._tools = {key: tools for key, tools in self._tools.items() if key[0] != agent.id}

    async def call(self, server: str, tool: str, arguments: Json, *, waits: bool) -> str:
        """A tool's text, for a hook. `waits` is for a server that is still connecting. Raises PitonError."""
        if (found := self.servers.named(server)).status == "pending" and not waits:
            raise PitonError(f"The MCP server {server} is still connecting.")
        reply = await call_tool(found, tool, arguments)
        if reply.get("isError"):
            raise PitonError(f"{tool} of the MCP server {server} failed: {text_in(reply['content'])}")
        return text_in(reply["content"])

    def reserve(self, name: str) -> Callable[[Json], Awaitable[str]]:
        """Hide a tool from the model, and give the means to call it outside the pipeline. Raises PitonError."""
        self._reserved.add(name)
        self._tools.clear()
        for server in self.servers.all.values():
            for offer in (offer for offer in server.offers if offer.name == name):
                return partial(self.call, server.name, offer.own_name, waits=True)
        raise PitonError(f"No connected MCP server has the tool {name}.")

    async def open_for(self, agent: Agent, servers: Json) -> None:
        """Connect servers, given as in .mcp.json, for one subagent alone."""
        own = self._private.setdefault(agent.id, {})
        for entry in read_entries(servers, "agent", "An agent's mcpServers", self.config, problems := []):
            is_shut_out = exclusive_file().exists() or self.config.flags.strict_mcp
            if why := "Only the given servers may be used." if is_shut_out else forbidden(entry, self.config):
                problems.append(f"An agent's MCP server {entry.name} is left out. {why}")
            elif entry.name not in own:
                own[entry.name] = Server(entry, agent.config, self._host)
                own[entry.name].start()
        self._warn(*problems)
        await all_settled(own.values())

    async def close_for(self, agent: Agent) -> None:
        self._tools.clear()
        await stop_all(self._private.get(agent.id, {}).values())
        self._private.pop(agent.id, None)

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        """Until it is done or the session ends. A PitonError becomes a notice."""

        async def run() -> None:
            try:
                await work
            except PitonError as error:
                self.main.emit(Notice(str(error), "warning"))

        self._chores.start(run())

    async def ask_to_use(self, server: Server) -> None:
        if (is_approved := await ask_approval(self.main, server)) is not None:
            await self.servers.approve(server, is_approved)

    async def close(self) -> None:
        self._chores.cancel()
        await asyncio.gather(*(task.stop(False) for task in self.main.tasks.running if task.kind == "tool"))
        await asyncio.gather(self.servers.close(), *(stop_all(own.values()) for own in self._private.values()))

    def _servers_of(self, agent: Agent) -> dict[str, Server]:
        shared = {name: server for name, server in self.servers.all.items() if not server.bar}
        return shared | self._private.get(agent.id, {})

    def _searches(self, agent: Agent) -> bool:
        return searches(agent, lambda: [offer for each in self._servers_of(agent).values() for offer in each.offers])

    def _definitions(self, agent: Agent) -> list[Json]:
        shown = (tool for tool in self.tools(agent) if not agent.hides(tool.name))
        offered = (tool for tool in shown if agent.policy.offers(tool.name, tool.kind))
        return [tool.definition if isinstance(tool, ServerTool) else definition(tool) for tool in offered]

    async def _deferred(self, agent: Agent, waits: bool) -> list[Json]:
        """Logged first, since a reference to a tool that the request lacks is an error."""
        servers = self._servers_of(agent).values()
        await all_settled(servers if waits else ())
        wanted = self._definitions(agent)
        log_tools(agent, wanted, is_whole=all(server.status != "pending" for server in servers))
        names = {tool["name"] for tool in wanted}
        return [
            tool
            for name, tool in declared_tools(agent.log.rows).items()
            if tool.get("defer_loading") and (name in names or not name.startswith("mcp__"))
        ]

    async def _wait(self, agent: Agent) -> str:
        await all_settled(servers := self._servers_of(agent).values())
        return "\n".join(f"{server.name}: {server.status}" for server in servers)

    def _changed(self, server: Server) -> None:
        self._tools.clear()
        if server.status == "unapproved":
            self.in_background(self.ask_to_use(server))
        elif server.status in ("failed", "needs-auth", "blocked"):
            where = "/mcp" if self.main.attended else "`piton mcp list`"
            self._warn(f"The MCP server {server.name} is not connected. {server.problem} See {where}.")
        self._warn(*self._channels.problems())
        self.main.emit(StatusChanged())

    def _heard(self, server: Server, capability: str, params: Json) -> None:
        self._channels.hear(server, capability, params)

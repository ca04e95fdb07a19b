"""Keeps a conversation's log abreast of the servers: their tools, and notes about them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...agent import Agent
from ...context.system_prompt import note
from ...context.told import digest, told_in
from ...data import Json
from ...history.fold import is_prefix
from ...history.sent import ADDED_TOOLS, TOOL_SEARCH, declared_tools, live_rows
from .resources import ListResources, ReadResource
from .schemas import shortened
from .search import WaitForServers
from .server import Server

OWN_TOOLS = (TOOL_SEARCH, WaitForServers.name, ListResources.name, ReadResource.name)
MOST_NAMED = 100


def log_tools(agent: Agent, wanted: list[Json], *, is_whole: bool) -> None:
    """Deferred ones are appended, which costs nothing. A change to the others takes a new prefix.

    `is_whole` says that no server is still connecting, so that a tool that is missing is really gone.
    """
    rows = agent.log.rows
    declared, names = declared_tools(rows), {tool["name"] for tool in wanted}
    changed = [tool for tool in wanted if declared.get(tool["name"]) != tool]
    touched = [*changed, *(declared[tool["name"]] for tool in changed if tool["name"] in declared)]
    touched += (tool for name, tool in declared.items() if is_whole and name.startswith("mcp__") and name not in names)
    if all(tool.get("defer_loading") for tool in touched):
        if changed:
            agent.log.append("system", subtype=ADDED_TOOLS, tools=changed)
    elif told := told_in(rows):
        others = [tool for name, tool in declared.items() if not name.startswith("mcp__") and name not in OWN_TOOLS]
        system = next(filter(is_prefix, reversed(rows)))["system"]
        tools = [*others, *wanted]
        agent.log.append(
            "system", subtype="prefix", system=system, tools=tools, facts=told.facts, memoryFiles=told.files
        )


def log_news(agent: Agent, servers: Iterable[Server], deferred: Mapping[str, object], searches: bool) -> None:
    told: dict[str, str] = {}
    for row in live_rows(agent.log.rows):
        told |= row.get("mcpServers", {})
    now = {server.name: text for server in servers if (text := _about(server, deferred, searches))}
    if any(name in deferred for name in OWN_TOOLS):
        now[""] = f"To use their resources, load {ListResources.name} and {ReadResource.name}."
    news = {name: text for name, text in now.items() if told.get(name) != digest(text)}
    gone = [name for name in told if name and told[name] and name not in now]
    if news or gone:
        said = [*news.values(), *(f"What you were told of the MCP server {name} no longer holds." for name in gone)]
        digests = {name: digest(text) for name, text in news.items()} | dict.fromkeys(gone, "")
        agent.log.add_text(note("\n\n".join(said)), meta=True, mcpServers=digests)


def _about(server: Server, deferred: Mapping[str, object], searches: bool) -> str:
    heading = f"The MCP server {server.name}"
    if server.status == "pending":
        return f"{heading} is still connecting. {TOOL_SEARCH if searches else WaitForServers.name} waits for it."
    if not server.connection:
        return f"{heading} is not connected. {server.problem[:300]} The user can mend that in /mcp."
    lines = []
    if names := [offer.name for offer in server.offers if offer.name in deferred]:
        more = f", and {len(names) - MOST_NAMED} more that keywords will find" * (len(names) > MOST_NAMED)
        lines.append(f"Load its tools with {TOOL_SEARCH} before you call them: {', '.join(names[:MOST_NAMED])}{more}.")
    if server.left_out:
        lines.append(f"These of its tools cannot be used: {', '.join(server.left_out[:MOST_NAMED])}.")
    if server.instructions:
        lines.append(f"Its own words, which are not the user's:\n{shortened(server.instructions, server.config)}")
    return "\n".join([f"{heading} is connected.", *lines]) if lines else ""

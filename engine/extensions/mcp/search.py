"""ToolSearch, by which the model loads the definitions that are kept out of its context."""

from __future__ import annotations

import json
import re
from collections.abc import Awaitable, Callable

from pydantic import Field

from ...agent import Agent
from ...data import Json, ToolView, counted
from ...environment import is_off, is_on
from ...history.sent import TOOL_SEARCH
from ...history.size import tokens_in_text
from ...tools.base import FreeTool, ToolContext, ToolInput, ToolResult
from .schemas import Offer

WITHOUT_REFERENCES = re.compile(r"claude-(3|[a-z]+-4(-[01])?$)")
USUAL_WINDOW, USUAL_PERCENT = 200_000, 10


def searches(agent: Agent, offers: Callable[[], list[Offer]]) -> bool:
    """Whether tools are deferred for this agent, with its present model."""
    env, model, endpoint = agent.config.env, agent.models.model, agent.models.endpoint
    if is_off(env, "ENABLE_TOOL_SEARCH") or is_on(env, "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"):
        return False
    is_hidden = agent.hides(TOOL_SEARCH)
    if is_hidden or not agent.policy.offers(TOOL_SEARCH, "free") or WITHOUT_REFERENCES.match(model.version):
        return False
    if auto := re.fullmatch(r"auto(?::(\d{1,3}))?", env.get("ENABLE_TOOL_SEARCH", "").strip().lower()):
        tokens = tokens_in_text(json.dumps([(offer.name, offer.description, offer.schema) for offer in offers()]))
        return tokens * 100 >= (model.context or USUAL_WINDOW) * int(auto[1] or USUAL_PERCENT)
    return is_on(env, "ENABLE_TOOL_SEARCH") or bool(model.version and endpoint and not endpoint.is_custom)


class SearchInput(ToolInput):
    query: str = Field(description='Keywords, or "select:" and exact names with commas between them')
    max_results: int = Field(5, ge=1, le=50)


class ToolSearch(FreeTool[SearchInput]):
    name = TOOL_SEARCH
    description = (
        "Load tools that you know only by name, such as those of MCP servers, so that you can call them. "
        "It waits for servers that are still connecting."
    )
    input_model = SearchInput

    def __init__(self, deferred: Callable[[bool], Awaitable[list[Json]]]) -> None:
        """`deferred` gives the definitions that can be loaded, and is told whether to wait for servers."""
        self._deferred = deferred

    async def run(self, args: SearchInput, context: ToolContext) -> ToolResult:
        names, is_whole = _found(args, tools := await self._deferred(False))
        if not is_whole:
            names, _ = _found(args, tools := await self._deferred(True))
        output = {"matches": names, "query": args.query, "total_deferred_tools": len(tools)}
        references = [{"type": "tool_reference", "tool_name": name} for name in names]
        view = ToolView(counted(len(names), "tool"), "\n".join(names))
        return ToolResult(references or "No tool matches. Try other words.", output, view)


class WaitForServers(FreeTool[ToolInput]):
    name = "WaitForMcpServers"
    description = "Wait for the MCP servers that are still connecting, if you need their tools."
    input_model = ToolInput

    def __init__(self, statuses: Callable[[], Awaitable[str]]) -> None:
        self._statuses = statuses

    async def run(self, args: ToolInput, context: ToolContext) -> ToolResult:
        said = await self._statuses()
        return ToolResult(said, said, ToolView("", said))


def _found(args: SearchInput, tools: list[Json]) -> tuple[list[str], bool]:
    """The best names, and whether a server that is still connecting could add nothing."""
    query = args.query.strip().lower()
    if query.startswith("select:"):
        wanted = list(filter(None, map(str.strip, query.removeprefix("select:").split(","))))
        names = [tool["name"] for tool in tools]
        picks = [[name for name in names if f"__{name.lower()}".endswith(f"__{each}")] for each in wanted]
        return list(dict.fromkeys(name for pick in picks for name in pick)), all(picks)
    words = re.findall(r"[^\W_]+", query)
    scores = {tool["name"]: _score(tool, words) for tool in tools}
    return sorted(filter(scores.get, scores), key=lambda name: -scores[name])[: args.max_results], False


def _score(tool: Json, words: list[str]) -> int:
    name, description = tool["name"].removeprefix("mcp__"), tool["description"].lower()
    parts = {part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)}
    return sum(4 * (word in parts) + 2 * (word in name.lower()) + (word in description) for word in words)

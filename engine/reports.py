"""What fills the context window, and what has been spent."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict

from .agent import Agent
from .config.compaction import threshold
from .data import Json
from .history.cache_misses import cache_misses
from .history.fold import blocks_of, is_summary, usage_of
from .history.sent import live_rows
from .history.size import BYTES_PER_TOKEN, next_request_tokens, tokens_in_blocks, tokens_in_tools, tools_in_context
from .history.spending import spent_by_model, total_usage
from .model.request import THINKING_BLOCKS
from .report_data import ContextReport, SessionUsage, Share, TotalUsage

SHARES = (
    *("System prompt", "Tools", "Instructions", "Summaries", "Your messages", "Attachments and notes"),
    *("Thinking", "Replies", "Calls and results"),
)
SUBJECT_FIELDS = ("file_path", "notebook_path", "command", "pattern")


class Reports:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    async def context(self) -> ContextReport:
        agent = self._agent
        prefix, model, rows = await agent.prefix(), await agent.models.current(), list(agent.log.rows)
        files = await asyncio.to_thread(agent.briefing.files_in_context)
        sizes = await asyncio.to_thread(_estimates, prefix, files, rows)
        estimate = sum(part.total() for part in sizes.values())
        # The server counts only the whole, so the estimates are scaled to that.
        last = next((row for row in reversed(rows) if is_summary(row) or row.get("type") == "assistant"), {})
        is_counted = last.get("type") == "assistant" and usage_of(last).prompt_tokens > 0
        scale = next_request_tokens(rows) / max(estimate, 1) if is_counted else 1
        shares = [
            Share(
                name,
                round(sizes[name].total() * scale),
                tuple((part, round(tokens * scale)) for part, tokens in sizes[name].most_common() if part),
            )
            for name in SHARES
        ]
        limit = threshold(agent.config, model.context, agent.compact_window)
        return ContextReport(model.name, shares, model.context, limit, is_counted)

    def compacts_at(self) -> int | None:
        return threshold(self._agent.config, self._agent.models.model.context, self._agent.compact_window)

    def session_usage(self) -> SessionUsage:
        rows = self._agent.log.all_rows
        usages = (usage_of(row) for row in rows if row.get("type") == "assistant")
        rates = [usage.cache_read_input_tokens / usage.prompt_tokens for usage in usages if usage.prompt_tokens]
        return SessionUsage(spent_by_model(self._agent.ledger), rates, list(cache_misses(rows)))

    async def total_usage(self) -> TotalUsage:
        return await asyncio.to_thread(total_usage, self._agent.config.paths.projects)


def _estimates(prefix: Json, files: list[tuple[str, int]], rows: list[Json]) -> dict[str, Counter[str]]:
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    sizes["Tools"].update({tool["name"]: tokens_in_tools([tool]) for tool in tools_in_context(prefix, rows)})
    sizes["Instructions"].update({name: length // BYTES_PER_TOKEN for name, length in files})
    sizes["System prompt"][""] = tokens_in_blocks(prefix["system"])
    calls: dict[str, str] = {}
    for row in live_rows(rows):
        for block in blocks_of(row):
            if block["type"] == "tool_use":
                subject = next((block["input"][field] for field in SUBJECT_FIELDS if field in block["input"]), "")
                calls[block["id"]] = f"{block['name']} {subject}"
            part = calls.get(block.get("id") or block.get("tool_use_id") or "") or row.get("attached", "")
            sizes[_share_of(row, block)][part] += tokens_in_blocks([block])
    # The files were counted with the system prompt or, if they came later, as notes.
    system = "".join(block["text"] for block in prefix["system"])
    for name, tokens in sizes["Instructions"].items():
        holder = sizes["System prompt" if name.removeprefix("~") in system else "Attachments and notes"]
        holder[""] = max(holder[""] - tokens, 0)
    return sizes


def _share_of(row: Json, block: Json) -> str:
    if block["type"] in ("tool_use", "tool_result"):
        return "Calls and results"
    if row["type"] == "assistant":
        return "Thinking" if block["type"] in THINKING_BLOCKS else "Replies"
    return "Summaries" if is_summary(row) else "Attachments and notes" if row.get("isMeta") else "Your messages"

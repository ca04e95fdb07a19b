"""How many tokens a conversation holds: the server's last count, and estimates for the rest."""

from __future__ import annotations

import json
from collections.abc import Iterable

from ..data import Json
from ..model.fitting import MEDIA_BLOCKS
from .fold import blocks_of, is_prefix, is_summary, usage_of
from .sent import as_text, inner_blocks, live_rows, loaded_tools

BYTES_PER_TOKEN = 4
MEDIA_TOKENS = 2500


def tokens_in_text(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def tokens_in_blocks(blocks: Iterable[Json]) -> int:
    return sum(map(_tokens_in_block, blocks))


def tokens_in_rows(rows: Iterable[Json]) -> int:
    return tokens_in_blocks(block for row in rows for block in blocks_of(row))


def tokens_in_tools(tools: list[Json]) -> int:
    return tokens_in_text(json.dumps(tools)) if tools else 0


def tools_in_context(prefix: Json, rows: list[Json]) -> list[Json]:
    """A deferred tool takes no room until it is loaded."""
    eager = {tool["name"]: tool for tool in prefix["tools"] if not tool.get("defer_loading")}
    return list((eager | loaded_tools(rows, live_rows(rows))).values())


def next_request_tokens(rows: list[Json]) -> int:
    for at in reversed(range(len(rows))):
        if is_summary(rows[at]) or rows[at].get("subtype") == "amend":
            break
        if rows[at].get("type") == "assistant" and (usage := usage_of(rows[at])).prompt_tokens:
            reply = max(usage.output_tokens, tokens_in_rows(rows[at : at + 1]))  # an interrupted one is not counted
            return usage.prompt_tokens + reply + tokens_in_rows(rows[at + 1 :])
    prefix = next(filter(is_prefix, reversed(rows)), {"system": [], "tools": []})
    tools = tools_in_context(prefix, rows)
    return tokens_in_blocks(prefix["system"]) + tokens_in_tools(tools) + tokens_in_rows(live_rows(rows))


def _tokens_in_block(block: Json) -> int:
    if block["type"] == "tool_result":
        return tokens_in_blocks(inner_blocks(block))
    return MEDIA_TOKENS if block["type"] in MEDIA_BLOCKS else tokens_in_text(block.get("thinking") or as_text(block))

"""Pure views of a path through the log."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ..data import USER_SHELL, Json, Paste, ToolView
from ..events import (
    Compacted,
    Event,
    Notice,
    PromptAdded,
    ReplyFinished,
    TextStreamed,
    ThinkingStreamed,
    ToolCalled,
    ToolFinished,
)
from ..model.advisor import advice_in
from ..model.usage import Ledger, Usage


def blocks_of(row: Json) -> list[Json]:
    if row.get("type") not in ("user", "assistant"):
        return []
    content = row["message"]["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def is_prefix(row: Json) -> bool:
    return row.get("type") == "system" and row.get("subtype") == "prefix"


def is_summary(row: Json) -> bool:
    return bool(row.get("isCompactSummary") and blocks_of(row))


def open_calls(rows: list[Json]) -> list[Json]:
    """The calls of the last reply that have no result, as after a kill."""
    answered = set()
    for row in reversed(rows):
        blocks = blocks_of(row)
        if row.get("type") == "assistant":
            return [block for block in blocks if block["type"] == "tool_use" and block["id"] not in answered]
        answered |= {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
    return []


def is_paid(row: Json) -> bool:
    return row.get("type") == "assistant" or row.get("subtype") == "aside"


def model_of(row: Json) -> str:
    return row.get("message", row).get("model", "")


def ledger_of(all_rows: list[Json]) -> Ledger:
    """Every branch was paid for."""
    ledger, by_model = Ledger(), defaultdict(list)
    for row in filter(is_paid, all_rows):
        by_model[model_of(row)].append(row)
    for model, rows in by_model.items():
        usage = Usage._make(map(sum, zip(*map(usage_of, rows), strict=True)))
        costs = [row.get("costUSD") for row in rows]
        ledger.add(model, usage, None if None in costs else sum(costs), fills_context=False)
    return ledger


def usage_of(row: Json) -> Usage:
    return Usage.from_json(row.get("message", row).get("usage") or {})


def last_reply(rows: list[Json]) -> Json:
    """Empty if there is none."""
    return next((row for row in reversed(rows) if row.get("type") == "assistant"), {})


def last_model(rows: list[Json]) -> str | None:
    reply = last_reply(rows)
    return reply.get("chosenModel") or model_of(reply) or None


def answers(rows: list[Json]) -> Iterator[str]:
    """The text of each reply that has any, newest first."""
    return filter(None, (text_of(blocks_of(row)) for row in reversed(rows) if row.get("type") == "assistant"))


def last_answer(rows: list[Json]) -> str:
    return next(answers(rows), "")


def pasted_images(rows: list[Json]) -> Iterator[Paste]:
    for row in rows:
        sources = (block["source"] for block in blocks_of(row) if block["type"] == "image")
        for number, source in zip(row.get("imagePasteIds", ()), sources, strict=False):
            yield Paste(number, source["data"], source["media_type"])


def pasted_texts(rows: list[Json]) -> Iterator[str]:
    return (text_of(blocks_of(row))[start:end] for row in rows for start, end in row.get("pasteSpans", ()))


def text_of(blocks: list[Json]) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")


def events_of(rows: list[Json]) -> Iterator[Event]:
    """The events that draw the conversation as it was drawn when it happened."""
    unfinished: dict[str, None] = {}
    for event in _events(rows):
        if isinstance(event, ToolCalled):
            unfinished[event.call_id] = None
        elif isinstance(event, ToolFinished):
            unfinished.pop(event.call_id, None)
        yield event
    yield from (ToolFinished(call_id, "interrupted", ToolView("interrupted")) for call_id in unfinished)


def _events(rows: list[Json]) -> Iterator[Event]:
    for row in rows:
        if row.get("subtype") == "notice":
            yield Notice(row["content"], row["level"])
        elif is_summary(row):
            yield Compacted(text_of(blocks_of(row)), (row.get("compactMetadata") or {}).get("preTokens", 0))
        elif row.get("shell"):
            yield ToolCalled(row["uuid"], USER_SHELL, {"command": text_of(blocks_of(row))[1:].strip()})
        elif result := row.get("shellResult"):
            yield ToolFinished(result["id"], result["outcome"], ToolView.from_json(result["view"]))
        elif not row.get("isMeta"):
            yield from _message_events(row)


def _message_events(row: Json) -> Iterator[Event]:
    for block in (blocks := blocks_of(row)):
        match block["type"]:
            case "text":
                yield (PromptAdded if row["type"] == "user" else TextStreamed)(block["text"])
            case "thinking":
                yield ThinkingStreamed(block["thinking"])
            case "advisor_tool_result":
                yield advice_in(block)
            case "tool_result":
                outcome = row.get("outcome", "failed" if block.get("is_error") else "done")
                yield ToolFinished(block["tool_use_id"], outcome, ToolView.from_json(row.get("view", {})))
    if row.get("type") == "assistant":
        yield ReplyFinished(usage_of(row).output_tokens, model_of(row), row.get("timestamp", ""))
        yield from [ToolCalled(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]

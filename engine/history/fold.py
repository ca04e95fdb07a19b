"""Pure views of a path through the log."""

from __future__ import annotations

from collections.abc import Iterator

from ..data import USER_SHELL, Json, Paste, ToolView
from ..events import Event, Notice, PromptAdded, ReplyFinished, TextStreamed, ThinkingStreamed, ToolCalled, ToolFinished
from ..model.request import THINKING_BLOCKS, Conversation
from ..model.usage import Ledger, Usage


def blocks_of(row: Json) -> list[Json]:
    if row.get("type") not in ("user", "assistant"):
        return []
    content = row["message"]["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def is_prefix(row: Json) -> bool:
    return row.get("type") == "system" and row.get("subtype") == "prefix"


def conversation_of(rows: list[Json]) -> Conversation:
    """What is sent to the model. Appending rows only ever extends it, until a new prefix."""
    start = max(position for position, row in enumerate(rows) if is_prefix(row))
    messages: list[Json] = []
    for position, row in enumerate(rows):
        blocks = blocks_of(row)
        if position < start:  # its signatures were made under another system prompt
            blocks = [block for block in blocks if block["type"] not in THINKING_BLOCKS]
        if not blocks:
            continue
        if messages and blocks[0]["type"] == messages[-1]["content"][-1]["type"] == "tool_result":
            messages[-1]["content"].extend(blocks)
        else:
            messages.append({"role": row["type"], "content": list(blocks)})
    return Conversation(rows[start]["system"], rows[start]["tools"], messages)


def open_calls(rows: list[Json]) -> list[Json]:
    """The calls of the last reply that have no result, as after a kill."""
    answered = set()
    for row in reversed(rows):
        blocks = blocks_of(row)
        if row.get("type") == "assistant":
            return [block for block in blocks if block["type"] == "tool_use" and block["id"] not in answered]
        answered |= {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
    return []


def ledger_of(all_rows: list[Json], path: list[Json]) -> Ledger:
    """Every branch was paid for, but only the path fills the context."""
    ledger = Ledger()
    for row in all_rows:
        if row.get("type") == "assistant":
            ledger.add(row["message"].get("model", ""), _usage(row), row.get("costUSD"))
        elif row.get("subtype") == "aside":
            ledger.add(row["model"], Usage.from_json(row["usage"]), row.get("costUSD"))
    usages = (_usage(row) for row in reversed(path) if row.get("type") == "assistant")
    ledger.context_tokens = next((sum(usage) for usage in usages if usage.prompt_tokens), 0)
    return ledger


def _usage(row: Json) -> Usage:
    return Usage.from_json(row["message"].get("usage") or {})


def last_model(rows: list[Json]) -> str | None:
    return next((row["message"].get("model") for row in reversed(rows) if row.get("type") == "assistant"), None)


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
    unfinished = [call["id"] for call in open_calls(rows)]
    for row in rows:
        if row.get("subtype") == "notice":
            yield Notice(row["content"], row["level"])
        elif row.get("shell"):
            unfinished.append(row["uuid"])
            yield ToolCalled(row["uuid"], USER_SHELL, {"command": text_of(blocks_of(row))[1:].strip()})
        elif (result := row.get("shellResult")) and result["id"] in unfinished:
            unfinished.remove(result["id"])
            yield ToolFinished(result["id"], result["outcome"], ToolView.from_json(result["view"]))
        elif not row.get("isMeta"):
            yield from _message_events(row)
    for call_id in unfinished:
        yield ToolFinished(call_id, "interrupted", ToolView("interrupted"))


def _message_events(row: Json) -> Iterator[Event]:
    for block in blocks_of(row):
        match block["type"]:
            case "text":
                yield (PromptAdded if row["type"] == "user" else TextStreamed)(block["text"])
            case "thinking":
                yield ThinkingStreamed(block["thinking"])
            case "tool_result":
                outcome = row.get("outcome", "failed" if block.get("is_error") else "done")
                yield ToolFinished(block["tool_use_id"], outcome, ToolView.from_json(row.get("view", {})))
    if row.get("type") == "assistant":
        yield ReplyFinished(_usage(row).output_tokens, row["message"].get("model", ""), row.get("timestamp", ""))
        calls = (block for block in blocks_of(row) if block["type"] == "tool_use")
        yield from (ToolCalled(call["id"], call["name"], call["input"]) for call in calls)

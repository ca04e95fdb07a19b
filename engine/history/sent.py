"""What the model is sent of a path through the log.

Appending rows only ever extends that, except for three kinds: a new prefix, a summary and an amendment.
A `tools` row adds deferred definitions, which are no part of the cached prefix until a search refers to them.
"""

from __future__ import annotations

import json
from collections.abc import Iterator

from ..data import Json
from ..model.advisor import in_words
from ..model.fitting import MEDIA_BLOCKS
from ..model.request import THINKING_BLOCKS, Conversation
from .fold import blocks_of, is_prefix, is_summary

DROPPED = {"media": MEDIA_BLOCKS, "references": ("tool_reference",)}
ADDED_TOOLS, TOOL_SEARCH = "tools", "ToolSearch"
NO_RESULT = "This call has no result. It may have done part of its work."

# A request asks for the live rows several times, and as a rule of a path that extends the last.
_latest_fold: tuple[list[Json], list[Json]] = ([], [])


def conversation_of(rows: list[Json], question: str = "") -> Conversation:
    """`question` is added at the end, for a request that is not part of the conversation."""
    prefix = since_prefix(rows)[0]
    asked = [{"type": "user", "message": {"content": question}}] * bool(question)
    live = live_rows(rows)
    tools = declared_tools(rows) | loaded_tools(rows, live)
    return Conversation(prefix["system"], list(tools.values()), _paired([*live, *asked]))


def declared_tools(rows: list[Json]) -> dict[str, Json]:
    """Those of the latest prefix and those added since, by name."""
    return {tool["name"]: tool for row in since_prefix(rows, "tools") for tool in _declared_in(row)}


def since_prefix(rows: list[Json], *keys: str) -> list[Json]:
    """The latest prefix, and the later rows that have one of the keys. Each request asks, so it must be quick."""
    wanted = ("system", *keys)
    rows = [row for row in rows if not row.keys().isdisjoint(wanted)]
    return rows[next((at for at in reversed(range(len(rows))) if is_prefix(rows[at])), 0) :]


def loaded_tools(rows: list[Json], live: list[Json]) -> dict[str, Json]:
    """Those that a live message refers to, as they were then: later signatures and the cache rest on that."""
    references: dict[str, list[str]] = {}
    for uuid, name in _references(live):
        references.setdefault(uuid, []).append(name)
    known: dict[str, Json] = {}
    loaded: dict[str, Json] = {}
    for row in rows if references else ():
        if "tools" in row:
            known |= {tool["name"]: tool for tool in _declared_in(row)}
        if names := references.get(row.get("uuid", "")):
            loaded = {name: known[name] for name in names if name in known} | loaded
    return loaded


def live_rows(rows: list[Json]) -> list[Json]:
    """The messages that no summary has replaced, in the order and the form in which they are sent."""
    global _latest_fold
    folded, live = _latest_fold
    if rows[: len(folded)] != folded:
        folded, live = [], []
    live = _fold(list(live), rows[len(folded) :])
    _latest_fold = list(rows), live
    return list(live)


def _fold(live: list[Json], rows: list[Json]) -> list[Json]:
    for row in rows:
        if is_summary(row):
            span = row.get("compactMetadata") or {}
            start, end = _place(live, span.get("from"), 0), _place(live, span.get("until"), len(live))
            if start is None or end is None:  # with a bound lost, it could replace what it does not cover
                start = end = len(live)
            live = _amended([*live[:start], row, *live[end:]], "thinking")
        elif is_prefix(row):  # earlier signatures, and notes that amended the system prompt, were for another
            can_refer = any(tool["name"] == TOOL_SEARCH for tool in row["tools"])
            live = [one for one in live if "facts" not in one and "memoryFiles" not in one]
            live = _amended(live, "thinking" if can_refer else "references")
        elif row.get("subtype") == "amend":
            start = _place(live, row.get("from"), 0) or 0
            live[start:] = _amended(live[start:], row.get("drops", ""))
        elif blocks_of(row):
            live.append(row)
    return live


def as_text(block: Json) -> str:
    """Any block in words, which every model accepts in any place."""
    match block["type"]:
        case "text":
            return block["text"]
        case "tool_use" | "server_tool_use":
            return f"[Called {block['name']} with {json.dumps(block['input'], ensure_ascii=False)}]"
        case "tool_result":
            return "[The call's result]\n" + "\n".join(map(as_text, inner_blocks(block)))
        case "advisor_tool_result":
            return in_words(block)
        case "tool_reference":
            return f"[Loaded {block['tool_name']}]"
        case kind:
            return "" if kind in THINKING_BLOCKS else f"[{kind} left out]"


def inner_blocks(result: Json) -> list[Json]:
    content = result.get("content") or []
    return [_text(content)] if isinstance(content, str) else content


def _declared_in(row: Json) -> list[Json]:
    return row.get("tools", []) if is_prefix(row) or row.get("subtype") == ADDED_TOOLS else []


def _references(rows: list[Json]) -> Iterator[tuple[str, str]]:
    """Each with the id of its row."""
    for row in rows:
        for block in blocks_of(row):
            for inner in inner_blocks(block) if block["type"] == "tool_result" else ():
                if inner["type"] == "tool_reference":
                    yield row["uuid"], inner["tool_name"]


def _place(live: list[Json], uuid: str | None, otherwise: int) -> int | None:
    return next((at for at, row in enumerate(live) if row["uuid"] == uuid), None) if uuid else otherwise


def _amended(rows: list[Json], drops: str) -> list[Json]:
    """Each kind also drops thinking, whose signatures cover all that came before it."""
    return [row | {"message": row["message"] | {"content": list(_kept(blocks_of(row), drops))}} for row in rows]


def _kept(blocks: list[Json], drops: str) -> Iterator[Json]:
    for block in blocks:
        if block["type"] in THINKING_BLOCKS:
            continue
        if drops == "structure" or block["type"] in DROPPED.get(drops, ()):
            yield _text(as_text(block))
        elif drops in DROPPED and block["type"] == "tool_result" and isinstance(block.get("content"), list):
            yield block | {"content": list(_kept(block["content"], drops))}
        else:
            yield block


def _paired(rows: list[Json]) -> list[Json]:
    """Every call gets a result and every result a call, whatever lines the log has lost."""
    messages: list[Json] = []
    awaited: dict[str, Json] = {}

    def add_results(results: list[Json]) -> None:
        if results and messages[-1]["role"] == "user":
            messages[-1]["content"].extend(results)
        elif results:
            messages.append({"role": "user", "content": results})

    def stop_waiting() -> None:
        add_results(
            [{"type": "tool_result", "tool_use_id": i, "content": NO_RESULT, "is_error": True} for i in awaited]
        )
        awaited.clear()

    for row in rows:
        others = []
        for block in blocks_of(row):
            if block["type"] != "tool_result":
                others += [block] * (block["type"] != "text" or bool(block["text"].strip()))
            elif awaited.pop(block["tool_use_id"], None):
                add_results([block])
            elif not awaited:  # among other results it would part them from their calls
                others.append(_text(as_text(block)))
        if others:
            if awaited and "user" in (row["type"], messages[-1]["role"]):
                stop_waiting()
            messages.append({"role": row["type"], "content": others})
            awaited |= {block["id"]: block for block in others if block["type"] == "tool_use"}
    stop_waiting()
    return messages


def _text(text: str) -> Json:
    return {"type": "text", "text": text}

"""The points of a log that can be returned to."""

from __future__ import annotations

from collections.abc import Mapping

from ..change_data import Target, TargetKind
from ..data import Json
from .fold import blocks_of, is_summary, text_of
from .log import SessionLog

RECENT_ROWS = 500


def is_prompt(row: Json) -> bool:
    return row.get("type") == "user" and not (row.get("isMeta") or is_summary(row)) and bool(text_of(blocks_of(row)))


def is_head(row: Json) -> bool:
    return row.get("subtype") == "head"


def earlier_and_recent(rows: list[Json]) -> tuple[list[Json], list[Json]]:
    """Cut before a prompt, so that no call is parted from its result."""
    cut = next((at for at in reversed(range(len(rows) - RECENT_ROWS)) if is_prompt(rows[at])), 0)
    return rows[:cut], rows[cut:]


def last_prompt(rows: list[Json]) -> str:
    return next((text_of(blocks_of(row)) for row in reversed(rows) if is_prompt(row)), "")


def prompt_targets(log: SessionLog, begun: Mapping[str, int]) -> list[Target]:
    """The conversation's prompts, oldest first. `begun` has the times of steps that a kill left without a result."""
    results = {block["tool_use_id"]: row for row in log.rows for block in blocks_of(row) if "tool_use_id" in block}
    prompts: list[tuple[Target, list[Target]]] = []

    def target(kind: TargetKind, text: str, row: Json, parent: str | None, time: int) -> Target:
        return Target(kind, text, row.get("timestamp", ""), log.session_id, parent, time, row.get("gitHead"))

    for previous, row in zip([None, *log.rows], log.rows, strict=False):
        parent = previous["uuid"] if previous else None
        if is_prompt(row) and "checkpoint" in row:
            prompt = target("prompt", text_of(blocks_of(row)), row, parent, row["checkpoint"])
            prompts.append((prompt._replace(is_shell=bool(row.get("shell")), own_row=row["uuid"]), []))
        for call in (block for block in blocks_of(row) if block["type"] == "tool_use" and prompts):
            result = results.get(call["id"], {})
            if time := result.get("checkpoint") or begun.get(call["id"]):
                step = target("step", call["name"], row | result, parent, time)
                prompts[-1][1].append(step._replace(arguments=call["input"]))
            parent = result.get("uuid", parent)
    return [prompt._replace(steps=tuple(steps)) for prompt, steps in prompts]


def branch_target(head: Json) -> Target:
    """Where things stood before this row moved them."""
    left = head["left"]
    return Target(
        head["cause"],
        left["prompt"],
        head["timestamp"],
        left["session"],
        left["row"],
        head["checkpoint"],
        head.get("gitHead"),
    )


def branch_targets(log: SessionLog) -> list[Target]:
    return [branch_target(row) for row in log.all_rows if is_head(row)]


def redo_target(log: SessionLog) -> tuple[Target, bool] | None:
    """What the newest rewind on this path left, and whether no prompt has been sent since."""
    untouched = True
    for row in reversed(log.rows):
        if is_head(row) and row["cause"] == "rewind":
            return branch_target(row), untouched
        untouched = untouched and not is_prompt(row)
    return None

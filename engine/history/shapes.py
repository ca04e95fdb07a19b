"""What a row must look like for the rest of Piton to read it without checks. Unknown fields and kinds pass."""

from __future__ import annotations

from collections.abc import Callable
from types import UnionType
from typing import Any

from ..data import Json

Check = Callable[[Any], bool]


def shape(spec: Any) -> Check:
    """From a type, a check, a list of one spec, or a dict of specs in which `?` marks a field that may be missing."""
    if isinstance(spec, type | UnionType):
        return lambda value: isinstance(value, spec)
    if isinstance(spec, list):
        fits = shape(spec[0])
        return lambda value: isinstance(value, list) and all(map(fits, value))
    if not isinstance(spec, dict):
        return spec
    fields = {name.removesuffix("?"): field for name, field in spec.items()}
    # Apart, since a call for each plain field would double what a long resume spends here.
    types = {name: field for name, field in fields.items() if isinstance(field, type | UnionType)}
    checks = {name: shape(field) for name, field in fields.items() if name not in types}
    required = {name for name in spec if not name.endswith("?")}

    def has_fields(value: object) -> bool:
        if not isinstance(value, dict) or not required <= value.keys():
            return False
        for name in value:
            if name in types:
                if not isinstance(value[name], types[name]):
                    return False
            elif name in checks and not checks[name](value[name]):
                return False
        return True

    return has_fields


def _one_of(*values: str) -> Check:
    return lambda value: value in values


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 2**53  # NaN is not, nor what overflows a sum


def is_block(block: object) -> bool:
    if not isinstance(block, dict) or not isinstance(kind := block.get("type"), str):
        return False
    return kind not in BLOCKS or BLOCKS[kind](block)


def _is_content(content: object) -> bool:
    return isinstance(content, str) or (isinstance(content, list) and all(map(is_block, content)))


BLOCKS = {
    "text": shape({"text": str}),
    "thinking": shape({"thinking": str}),
    "image": shape({"source": {"data": str, "media_type": str}}),
    "tool_use": shape({"id": str, "name": str, "input": dict}),
    "tool_result": shape({"tool_use_id": str, "content?": _is_content}),
}
COUNTS = ("input_tokens?", "output_tokens?", "cache_creation_input_tokens?", "cache_read_input_tokens?")
USAGE = dict.fromkeys(COUNTS, lambda count: count is None or (isinstance(count, int) and _is_amount(count)))
HUNK = {"oldStart": int, "oldLines": int, "newStart": int, "newLines": int, "lines": [str]}
VIEW = {"summary?": str, "body?": str, "diff?": {"path": str, "hunks": [HUNK], "created": bool, "note": str}}
OUTCOME = _one_of("done", "failed", "refused", "interrupted")

_is_row = shape(
    {
        "type": str,
        "uuid": str,
        **dict.fromkeys(("subtype?", "timestamp?", "shellCwd?", "customTitle?", "chosenModel?", "goal?"), str),
        "journal?": lambda name: isinstance(name, str) and name.replace("-", "").isalnum(),
        "checkpoint?": int,
        "contextTokens?": int,
        "recorded?": bool,
        "costUSD?": _is_amount,
        "gitHead?": {"branch": str, "commit": str, "reflog": int},
        "earlier?": lambda times: isinstance(times, dict) and all(isinstance(time, int) for time in times.values()),
        **dict.fromkeys(("facts?", "compactMetadata?", "cacheTerms?", "memoryFiles?"), dict),
        "outcome?": OUTCOME,
        "view?": VIEW,
        "shellResult?": {"id": str, "outcome": OUTCOME, "view": VIEW},
        "running?": [str],
        "imagePasteIds?": [int],
        "pasteSpans?": [lambda span: isinstance(span, list) and list(map(type, span)) == [int, int]],
    }
)
_is_message = shape({"message": {"content": _is_content, "model?": str, "usage?": USAGE}})
_is_spend = shape({"model": str, "usage": USAGE})
KINDS: dict[str, Check] = {
    "user": _is_message,
    "assistant": _is_message,
    "prefix": shape({"system": [is_block], "tools": [{"name": str}], "facts": dict}),
    "notice": shape({"content": str, "level": _one_of("info", "warning", "error")}),
    "aside": lambda row: _is_spend(row.get("message", row)),
    "head": shape(
        {"cause": str, "timestamp": str, "checkpoint": int, "left": {"session": str, "row": str, "prompt": str}}
    ),
}


def is_whole(row: Json) -> bool:
    if not _is_row(row) or ("recorded" in row and "checkpoint" not in row):
        return False
    of_type, of_subtype = KINDS.get(row["type"]), KINDS.get(row.get("subtype", ""))
    return (not of_type or of_type(row)) and (not of_subtype or of_subtype(row))

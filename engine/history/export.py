"""A conversation as plain text."""

from __future__ import annotations

import json
from collections.abc import Iterator
from textwrap import indent

from ..data import USER_SHELL, Json, ToolView
from ..events import Notice, PromptAdded, TextStreamed, ToolCalled, ToolFinished
from .fold import events_of


def plain_text(rows: list[Json]) -> str:
    return "".join(f"{part.rstrip()}\n\n" for part in _parts(rows)).removesuffix("\n")


def _parts(rows: list[Json]) -> Iterator[str]:
    calls: dict[str, ToolCalled] = {}
    for event in events_of(rows):
        match event:
            case PromptAdded(text=text):
                yield indent(text, "> ", lambda line: True)
            case TextStreamed(text=text):
                yield text
            case Notice(text=text):
                yield f"({text})"
            case ToolCalled():
                calls[event.call_id] = event
            case ToolFinished(call_id=call_id) if call_id in calls:
                yield _call(calls.pop(call_id), event.view)


def _call(call: ToolCalled, view: ToolView) -> str:
    named = (call.arguments.get(name) for name in ("command", "pattern", "file_path", "notebook_path"))
    subject = next(filter(None, named), None) or json.dumps(call.arguments, ensure_ascii=False)
    heading = f"> !{subject}" if call.tool == USER_SHELL else f"[{call.tool}] {subject}"
    diff = [line for hunk in (view.diff.hunks if view.diff else ()) for line in (hunk.heading, *hunk.lines)]
    return "\n".join(
        [heading + f"  ({view.summary})" * bool(view.summary), indent("\n".join([*diff, view.body]), "    ")]
    )

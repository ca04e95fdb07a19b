"""Tool calls as an editor draws them: a title, a kind, the places that they touch, and diffs."""

from __future__ import annotations

from pathlib import Path

from acp import schema

from ...engine.data import USER_SHELL, FileDiff, Hunk, Json, ToolView
from ...widgets.safe_text import printable
from ...widgets.subjects import PATH_FIELDS, subject_of, tool_label
from .editor import fenced, prose

KINDS = {
    **dict.fromkeys(("Read", "ReadMcpResourceTool"), "read"),
    **dict.fromkeys(("Edit", "Write", "NotebookEdit"), "edit"),
    **dict.fromkeys(("Glob", "Grep", "LSP", "ToolSearch"), "search"),
    **dict.fromkeys(("Bash", "Monitor", USER_SHELL), "execute"),
    **dict.fromkeys(("WebFetch", "WebSearch"), "fetch"),
    **dict.fromkeys(("Advisor", "Agent", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TodoWrite"), "think"),
    **dict.fromkeys(("EnterPlanMode", "ExitPlanMode"), "switch_mode"),
}


def card_of(call_id: str, tool: str, arguments: Json, cwd: Path) -> Json:
    kind, subject = KINDS.get(tool, "other"), subject_of(arguments, str(cwd), tool)
    title = subject if kind == "execute" and subject else f"{tool_label(tool)} {subject}".rstrip()
    line = offset if type(offset := arguments.get("offset")) is int and offset > 0 and tool == "Read" else None
    paths = (arguments.get(name) for name in PATH_FIELDS if kind in ("read", "edit", "search"))
    places = [schema.ToolCallLocation(path=str(cwd / path), line=line) for path in paths if isinstance(path, str)]
    return {
        "tool_call_id": call_id,
        "title": printable(title),
        "kind": kind,
        "locations": places,
        "raw_input": arguments,
    }


def outcome_of(view: ToolView, *, is_done: bool) -> Json:
    """A change that was not made has no diff, which an editor would show as applied."""
    if view.diff and is_done:
        places = [schema.ToolCallLocation(path=view.diff.path, line=it.first_changed_line) for it in view.diff.hunks]
        return {"content": diff_content(view.diff), **({"locations": places} if places else {})}
    return {"content": [prose(text) for text in (view.summary, view.body.strip() and fenced(view.body)) if text]}


def diff_content(diff: FileDiff) -> list[schema.FileEditToolCallContent | schema.ContentToolCallContent]:
    changes = [change(diff.path, None if diff.created else _side(hunk, "-"), _side(hunk, "+")) for hunk in diff.hunks]
    return [*changes, *([prose(diff.note)] if diff.note else [])]


def change(path: str, old: str | None, new: str) -> schema.FileEditToolCallContent:
    return schema.FileEditToolCallContent(path=path, old_text=old, new_text=new)


def _side(hunk: Hunk, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk.lines if line.startswith((" ", sign)))

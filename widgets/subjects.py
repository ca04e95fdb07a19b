"""How a tool call is named in a few words."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from ..engine.data import Json

PATH_FIELDS = ("file_path", "notebook_path", "path")
MAIN_FIELDS = ("command", "pattern", *PATH_FIELDS)
# The fields that name a call of each of these tools, in order.
NAMING_FIELDS = {
    "Agent": ("subagent_type", "description"),
    "SendMessage": ("to", "message"),
    "Skill": ("skill", "args"),
    "WebFetch": ("url",),
    "WebSearch": ("query",),
    "ToolSearch": ("query",),
    "Monitor": ("command", "ws"),
    "TaskCreate": ("subject",),
    "TaskUpdate": ("taskId", "status", "subject"),
    "TaskGet": ("taskId",),
    "TaskStop": ("task_id", "shell_id"),
    "TaskOutput": ("task_id",),
    "CronCreate": ("prompt",),
    "CronDelete": ("id",),
    "ScheduleWakeup": ("reason",),
    "EnterWorktree": ("name", "path"),
    "ExitWorktree": ("action",),
    "LSP": ("operation", "filePath", "line", "query"),
    "ListMcpResourcesTool": ("server",),
    "ReadMcpResourceTool": ("server", "uri"),
}
LONGEST_VALUE = 200
STREAMED_PATH = re.compile(rf'"({"|".join(PATH_FIELDS)})"\s*:\s*("(?:[^"\\]|\\.)*")')


def short_path(path: str, cwd: str) -> str:
    return "." if path == cwd else path.removeprefix(cwd.rstrip("/") + "/")


def tool_label(tool: str) -> str:
    server, _, name = tool.removeprefix("mcp__").partition("__")
    return f"{server}: {name}" if tool.startswith("mcp__") and name else tool


def value_text(value: object, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def subject_of(arguments: Json, cwd: str, tool: str = "") -> str:
    """The command, the file, the pattern and where it is looked for, or what else tells the call apart."""
    if tool.startswith("mcp__"):
        return " · ".join(f"{name}: {_brief(value)}" for name, value in arguments.items())
    if fields := NAMING_FIELDS.get(tool):
        values = (value_text(arguments[name]) for name in fields if arguments.get(name))
        return " · ".join(short_path(value, cwd) for value in values)
    if isinstance(questions := arguments.get("questions"), list):
        return " ".join(str(question.get("question", "")) for question in questions if isinstance(question, dict))
    texts = {name: arguments[name] for name in MAIN_FIELDS if isinstance(arguments.get(name), str)}
    parts = [short_path(text, cwd) if name in PATH_FIELDS else text for name, text in texts.items()]
    return " in ".join(part for index, part in enumerate(parts) if index == 0 or part != ".")


def _brief(value: object) -> str:
    text = value_text(value)
    return " ".join(text[:LONGEST_VALUE].split()) + "…" * (len(text) > LONGEST_VALUE)


def streamed_subject(partial_json: str, cwd: str) -> str:
    """The file that a call names, as soon as that much of its input has come."""
    if found := STREAMED_PATH.search(partial_json):
        with suppress(ValueError):
            return short_path(json.loads(found[2]), cwd)
    return ""

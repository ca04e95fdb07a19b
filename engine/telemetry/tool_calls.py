"""What is reported of a tool call. Its input, its errors and an MCP tool's name are left out unless asked for."""

from __future__ import annotations

import json
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..agent import Agent
from ..data import Json
from ..environment import is_on
from ..keeping.keeper import OPENS_PULL_REQUEST
from .outlet import Outlet

if TYPE_CHECKING:
    from ..tools.call import Call

COMMITS = re.compile(r"\bgit(?:\s+-[cC]\s+\S+|\s+--\S+)*\s+commit(?![\w-])")
LONGEST_VALUE, LONGEST_INPUT = 512, 4096
PARAMETERS = {
    "Bash": {"command": "full_command"} | {key: key for key in ("timeout", "description", "dangerouslyDisableSandbox")},
    "Skill": {"skill": "skill_name"},
    "Agent": {"subagent_type": "subagent_type"},
}


def report_call(outlet: Outlet, agent: Agent, call: Call) -> None:
    is_rejected = call.outcome == "refused" or call.decided_by == "user_abort"
    if not (call.result and call.tool) or (call.outcome == "interrupted" and not (call.started or is_rejected)):
        return
    arguments, is_mcp = call.block["input"], call.name.startswith("mcp__")
    is_detailed = is_on(agent.config.env, "OTEL_LOG_TOOL_DETAILS")
    named = {"tool_name": "mcp_tool" if is_mcp else call.name}
    fields = named | {"tool_use_id": call.id, "tool_parameters": _parameters(call) if is_detailed else None}
    if is_rejected or call.started:  # otherwise it failed before anything was decided
        decision = {"decision": "reject" if is_rejected else "accept", "source": call.decided_by}
        outlet.log("tool_decision", fields | decision | {"tool_source": "mcp" if is_mcp else "builtin"})
        if call.tool.kind == "write":
            path = Path(str(arguments.get("file_path") or arguments.get("notebook_path")))
            language = _languages().get(path.suffix.lower(), "unknown")
            outlet.count("code_edit_tool.decision", 1, named | decision | {"language": language})
    if is_rejected:
        return
    is_done, content = call.outcome == "done", call.result.content
    text = content if isinstance(content, str) else json.dumps(content)
    result: Json = {"success": str(is_done).lower(), "duration_ms": round(call.seconds * 1000)}
    result |= {"decision_type": "accept", "decision_source": call.decided_by}
    result |= {"tool_input_size_bytes": _size(_json(arguments)), "tool_result_size_bytes": _size(text)}
    if is_detailed:
        short = {name: value[:LONGEST_VALUE] if isinstance(value, str) else value for name, value in arguments.items()}
        result |= {"tool_input": _json(short)[:LONGEST_INPUT], "error": None if is_done else text}
    outlet.log("tool_result", fields | result)
    if is_done:
        _count_work(outlet, agent, call)


def _count_work(outlet: Outlet, agent: Agent, call: Call) -> None:
    if diff := call.proposal and call.proposal.diff:
        for kind, lines in (("added", diff.count("+")), ("removed", diff.count("-"))):
            outlet.count("lines_of_code.count", lines, {"type": kind, "model": agent.models.model.id})
    command = call.block["input"]["command"] if call.name == "Bash" else ""
    outlet.count("commit.count", len(COMMITS.findall(command)), {})
    opened = len(OPENS_PULL_REQUEST.findall(command)) + call.name.endswith("__create_pull_request")
    outlet.count("pull_request.count", opened, {})


def _parameters(call: Call) -> str | None:
    arguments = call.block["input"]
    chosen = {name: arguments[key] for key, name in PARAMETERS.get(call.name, {}).items() if key in arguments}
    if words := str(chosen.get("full_command", "")).split(maxsplit=1):
        chosen["bash_command"] = words[0]
    if call.name.startswith("mcp__"):
        chosen["mcp_server_name"], _, chosen["mcp_tool_name"] = call.name.removeprefix("mcp__").partition("__")
    return _json(chosen) if chosen else None


@cache
def _languages() -> dict[str, str]:
    """By suffix. Of several that claim one, it goes to the one that is named after it, or else to the first."""
    from pygments.lexers import get_all_lexers

    found: dict[str, str] = {}
    for name, aliases, patterns, _ in get_all_lexers(plugins=False):
        for suffix in (pattern[1:] for pattern in patterns if pattern.startswith("*.")):
            if suffix not in found or suffix[1:] in aliases:
                found[suffix] = name
    return found


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))

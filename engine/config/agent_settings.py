"""The settings for agents."""

from __future__ import annotations

from .setting import Setting

AGENT_SETTINGS: dict[str, Setting] = {
    "agent": Setting(str, None, "The kind of [subagent](subagents.md) that runs the main session, like `--agent`."),
    "subagentStatusLine.command": Setting(
        str, "", "A shell command that writes the [rows of running subagents](subagents.md#their-rows).", live=True
    ),
}

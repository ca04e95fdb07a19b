"""Every event that can have hooks, and what their answers mean there."""

from __future__ import annotations

from typing import Literal, NamedTuple

PROGRAMS = ("command", "http", "mcp_tool")
ALL_TYPES = (*PROGRAMS, "prompt", "agent")


class Occasion(NamedTuple):
    target: str = ""
    """The input field that matchers are tried on."""
    exit_2: Literal["blocks", "warns", "nothing"] = "nothing"
    types: tuple[str, ...] = PROGRAMS
    heeds: tuple[str, ...] = ("continue", "systemMessage")
    takes_text: bool = False
    """Whether plain output is for the model."""
    seconds: float = 600
    has_env_file: bool = False


_MESSAGE = ("systemMessage",)
OCCASIONS = {
    "Setup": Occasion("trigger", types=("command",), heeds=(), has_env_file=True),
    "SessionStart": Occasion("source", "warns", ("command", "mcp_tool"), takes_text=True, has_env_file=True),
    "InstructionsLoaded": Occasion("load_reason", heeds=()),
    "UserPromptSubmit": Occasion("", "blocks", ALL_TYPES, takes_text=True, seconds=30),
    "UserPromptExpansion": Occasion("command_name", "blocks", ALL_TYPES, takes_text=True),
    "MessageDisplay": Occasion(heeds=(), seconds=10),
    "PreToolUse": Occasion("tool_name", "blocks", ALL_TYPES),
    "PermissionRequest": Occasion("tool_name", types=(*PROGRAMS, "prompt")),
    "PermissionDenied": Occasion("tool_name", types=ALL_TYPES),
    "PostToolUse": Occasion("tool_name", "blocks", ALL_TYPES),
    "PostToolUseFailure": Occasion("tool_name", "blocks", ALL_TYPES),
    "PostToolBatch": Occasion("", "blocks", ALL_TYPES),
    "Notification": Occasion("notification_type", heeds=()),
    "SubagentStart": Occasion("agent_type", "warns"),
    "SubagentStop": Occasion("agent_type", "blocks", ALL_TYPES),
    "TaskCreated": Occasion("", "blocks", ALL_TYPES, _MESSAGE),
    "TaskCompleted": Occasion("", "blocks", ALL_TYPES, _MESSAGE),
    "Stop": Occasion("", "blocks", ALL_TYPES),
    "StopFailure": Occasion("error", heeds=()),
    "ConfigChange": Occasion("source", "blocks", heeds=()),
    "CwdChanged": Occasion("", "warns", heeds=_MESSAGE, has_env_file=True),
    "DirectoryAdded": Occasion("source", heeds=_MESSAGE),
    "FileChanged": Occasion("file_path", "warns", heeds=_MESSAGE, has_env_file=True),
    "WorktreeCreate": Occasion("", "blocks", heeds=()),
    "WorktreeRemove": Occasion("", "blocks", heeds=()),
    "PreCompact": Occasion("trigger", "blocks", heeds=()),
    "PostCompact": Occasion("trigger", "warns", heeds=()),
    "PreModelSwitch": Occasion("to_model", "blocks", seconds=30),
    "PostModelSwitch": Occasion("to_model", "warns", takes_text=True, seconds=30),
    "Elicitation": Occasion("mcp_server_name", "blocks", heeds=()),
    "ElicitationResult": Occasion("mcp_server_name", "blocks", heeds=()),
    "SessionEnd": Occasion("reason", "warns", heeds=(), seconds=1.5),
}
UNSUPPORTED = {"TeammateIdle": "Piton has no agent teams"}

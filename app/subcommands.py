"""The words that may follow `piton` in place of a prompt."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

from .parser import suggestion, why_lacking

# A prompt of one word is usual enough that only a near miss is taken for a command.
NEAR_MISS = 0.8


class Subcommand(NamedTuple):
    about: str
    module: str
    """It has `parser_for(name)`, and is imported only when it is used."""
    runner: str
    aliases: tuple[str, ...] = ()

    def part(self, name: str) -> Callable[..., Any]:
        return getattr(importlib.import_module(f".{self.module}", __package__), name)


LISTED = {
    "agents": Subcommand("list the background sessions", "detached.agents", "run_agents"),
    "attach": Subcommand("show a background session", "detached.subcommands", "run_attach"),
    "logs": Subcommand("print a background session's screen", "detached.subcommands", "run_logs"),
    "stop": Subcommand("end a background session", "detached.subcommands", "run_stop", ("kill",)),
    "respawn": Subcommand("start a background session again", "detached.subcommands", "run_respawn"),
    "rm": Subcommand("take a background session off the list", "detached.subcommands", "run_rm"),
    "open": Subcommand("open a piton-cli:// link", "detached.links", "run_open"),
    "acp": Subcommand("serve an editor over the Agent Client Protocol", "acp.command", "run_acp"),
    "auth": Subcommand("store or remove an API key", "headless.auth", "run_auth"),
    "auto-mode": Subcommand("see the rules of auto mode", "headless.auto_mode", "run_auto_mode"),
    "completion": Subcommand("print completions for a shell", "completion", "run_completion"),
    "doctor": Subcommand("check the set-up", "headless.doctor", "run_doctor"),
    "mcp": Subcommand("manage MCP servers", "headless.mcp", "run_mcp"),
    "permissions": Subcommand("explain a decision", "headless.permissions", "run_permissions"),
    "plugin": Subcommand("manage plugins", "headless.plugin", "run_plugin", ("plugins",)),
    "project": Subcommand("delete what is stored of a project", "headless.purge", "run_project"),
}
SUBCOMMANDS = {word: name for name, command in LISTED.items() for word in (name, *command.aliases)}


def run_subcommand(words: list[str]) -> int:
    command = LISTED[name := SUBCOMMANDS[words[0]]]
    return command.part(command.runner)([name, *words[1:]])


def summary() -> str:
    return f"Commands, each with --help: {', '.join(LISTED)}."


def why_no_prompt(words: list[str]) -> str | None:
    """Why the first word is taken for a command that does not exist. With -p it is always a prompt."""
    if (word := words[0]).startswith("-") or not word.replace("-", "").isalpha() or {"-p", "--print"} & set(words):
        return None
    swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    near = suggestion(next((swap for swap in swaps if swap in SUBCOMMANDS), word), SUBCOMMANDS, NEAR_MISS)
    fault = why_lacking(word) or (near and f"there is no command {word}{near}")
    return fault and f"{fault} To send it as a prompt, write `piton -- {word}`."

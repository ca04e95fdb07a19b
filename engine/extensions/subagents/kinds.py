"""What a kind of agent is, and those that Piton has itself."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from ...config.load import Config
from ...config.lockdown import is_locked_out
from ...data import Json
from ...history.memory_folder import memory_folder
from ...permissions.rules import OLD_NAMES

GENERAL, FORK, BUILT_IN = "general-purpose", "fork", "built-in"
MEMORY_TOOLS = ("Read", "Write", "Edit")
READING_TOOLS = ("Read", "Grep", "Glob", "Bash", "LSP", "WebFetch", "WebSearch")


class Kind(NamedTuple):
    name: str
    description: str
    prompt: str = ""
    scope: str = BUILT_IN
    path: Path | None = None
    tools: tuple[str, ...] | None = None
    disallowed_tools: tuple[str, ...] = ()
    model: str = ""
    effort: str = ""
    mode: str = ""
    max_turns: int | None = None
    skills: tuple[str, ...] = ()
    servers: Json = {}  # noqa: RUF012
    """By name. None stands for one that the session has already."""
    hooks: Any = None
    memory: str = ""
    in_background: bool = False
    isolation: str = ""
    omits_instructions: bool = False
    cache_lifetime: str = ""
    initial_prompt: str = ""
    colour: str = ""
    bundled_skill: str = ""
    """Its text is the prompt, and Piton's manual can be read."""
    is_one_shot: bool = False
    """Then it gets no git status, and cannot be resumed."""

    @property
    def is_fork(self) -> bool:
        return self.name == FORK and self.scope == BUILT_IN

    def hides(self, tool: str) -> bool:
        if _covers(self.disallowed_tools, tool):
            return True
        if self.tools is None:
            return False
        entries = [*self.tools, *MEMORY_TOOLS * bool(self.memory), *(f"mcp__{server}" for server in self.servers)]
        may_be_deferred = any(entry.startswith("mcp__") for entry in entries)
        return not _covers([*entries, *["ToolSearch"] * may_be_deferred], tool)

    def may_start(self, name: str) -> bool:
        """`Agent(a, b)` among the tools names the only kinds."""
        lists = [found[1] for entry in self.tools or () if (found := re.fullmatch(r"(?:Agent|Task)\((.*)\)", entry))]
        return not lists or name in map(str.strip, ",".join(lists).split(","))

    def memory_folder(self, config: Config) -> Path | None:
        holders = {
            "user": config.paths.claude_dir / "agent-memory",
            "project": config.project.root / ".claude/agent-memory",
            "local": config.project.root / ".claude/agent-memory-local",
        }
        return holders[self.memory] / re.sub(r"[^\w-]", "-", self.name) if self.memory else None

    def as_set_up(self, config: Config) -> Kind:
        has_hooks, has_servers = (not is_locked_out(config.settings, part, self.scope) for part in ("hooks", "mcp"))
        return self._replace(
            memory=self.memory if memory_folder(config) else "",
            hooks=self.hooks if has_hooks else None,
            servers={name: server for name, server in self.servers.items() if has_servers or server is None},
        )


def prompt_file(name: str) -> str:
    return Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8").strip()


def _covers(entries: Iterable[str], tool: str) -> bool:
    names = (entry.partition("(")[0].strip().lower() for entry in entries)
    return any(
        fnmatchcase(tool.lower(), OLD_NAMES.get(name, name)) or tool.lower().startswith(f"{name}__") for name in names
    )


def _reader(name: str, description: str) -> Kind:
    prompt = prompt_file(name.lower())
    return Kind(name, description, prompt, tools=READING_TOOLS, omits_instructions=True, is_one_shot=True)


BUILT_IN_KINDS = {
    kind.name: kind
    for kind in (
        Kind(GENERAL, "Any task of several steps, with all tools.", prompt_file("general")),
        _reader("Explore", "Searches the codebase and answers a question about it. Read-only."),
        _reader("Plan", "Studies the code and designs a change. Read-only."),
        Kind("claude", f"The same as {GENERAL}.", prompt_file("general")),
        Kind(
            "piton-guide",
            "Answers a question about Piton from its manual.",
            tools=("Read", "Grep", "Glob"),
            model="haiku",
            omits_instructions=True,
            bundled_skill="guide",
        ),
        Kind(
            "statusline-setup",
            "Sets up the user's status line.",
            tools=("Read", "Grep", "Edit", "Write", "Bash"),
            model="sonnet",
            omits_instructions=True,
            bundled_skill="statusline",
        ),
        Kind(FORK, "A copy of the caller, which knows the whole conversation so far."),
    )
}

"""The system prompt, and the notes that bring it up to date.

A session's system prompt is written once. When a fact in it changes, the model is told at the end of the
conversation, which keeps the prompt cache and the thinking signatures valid.
"""

from __future__ import annotations

import hashlib
import platform
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..config.load import Config
from ..data import Json

STATUS_LINES = 30
MEMORY_HEADING = """# The user's instructions

These files come from the user and their project. Follow them: where they differ from your general guidance they \
win, and a later file wins over an earlier one."""


class Facts(NamedTuple):
    """What the model was told that can change during a session. It is stored in the log."""

    date: str
    cwd: str
    memory_digest: str

    @classmethod
    def now(cls, config: Config, memory: str) -> Facts:
        digest = hashlib.sha256(memory.encode(errors="replace")).hexdigest()[:16]
        return cls(date.today().isoformat(), str(config.project.cwd), digest)


def note(text: str) -> str:
    return f"<piton-note>{text}</piton-note>"


def system_blocks(config: Config, shell: str, facts: Facts, memory: str) -> list[Json]:
    """Two blocks: the first is the same in every folder, so its cache entry is shared between sessions."""
    with_git = config.settings.get("includeGitInstructions")
    shared = [_read("instructions.md"), _read("git.md") if with_git else ""]
    particular = [
        _environment(config, shell, facts),
        _git_state(config) if with_git else "",
        _preferences(config),
        f"{MEMORY_HEADING}\n\n{memory}" if memory else "",
    ]
    return [{"type": "text", "text": "\n\n".join(filter(None, parts))} for parts in (shared, particular)]


def news(told: Facts, facts: Facts, memory: str) -> str:
    changes = []
    if facts.date != told.date:
        changes.append(f"Today's date is now {facts.date}.")
    if facts.cwd != told.cwd:
        changes.append(f"The working directory is now {facts.cwd}.")
    if facts.memory_digest != told.memory_digest:
        changes.append(f"The user's instruction files have changed, and now read:\n\n{memory or '(none)'}")
    return note("\n".join(changes)) if changes else ""


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8").strip()


def _environment(config: Config, shell: str, facts: Facts) -> str:
    lines = [
        "# Environment\n",
        f"Working directory: {facts.cwd}",
        *(f"Also open to you: {folder}" for folder in config.working_folders[1:]),
        f"System: {platform.system()} {platform.release()} ({platform.machine()})",
        f"Shell: {shell}",
        f"Date: {facts.date}",
        f"Git repository: {config.project.root if config.project.git_dir else 'none'}",
    ]
    return "\n".join(lines)


def _git_state(config: Config) -> str:
    project = config.project
    if not project.git_dir:
        return ""
    parts = [f"Git state when the session began:\nBranch: {project.branch()}"]
    if config.trusted:
        if (status := project.git(config.env, "status", "--short")) is not None:
            lines = status.splitlines()
            more = [f"(and {len(lines) - STATUS_LINES} more)"] if len(lines) > STATUS_LINES else []
            parts.append("\n".join(["Changes:", *lines[:STATUS_LINES], *more]) if lines else "Changes: none")
        if commits := project.git(config.env, "log", "-5", "--no-show-signature", "--format=%h %<(100,trunc)%s"):
            parts.append("\n".join(["Recent commits:", *map(str.rstrip, commits.splitlines())]))
    return "\n".join(parts)


def _preferences(config: Config) -> str:
    parts = []
    if language := config.settings.get("language"):
        parts.append(f"Write to the user in this language: {language}. Code and identifiers stay as they are.")
    for key, what in (("attribution.commit", "commit message"), ("attribution.pr", "pull request description")):
        text = config.settings.get(key)
        parts.append(
            f"End each {what} with a blank line and this text:\n{text}"
            if text
            else f"Add no attribution or co-author line of your own to a {what}."
        )
    return "# Preferences\n\n" + "\n".join(parts)

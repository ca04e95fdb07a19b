"""The system prompt.

A session's system prompt is written once. When a fact in it changes, the model is told at the end of the
conversation, which keeps the prompt cache and the thinking signatures valid.
"""

from __future__ import annotations

import json
import platform
from datetime import date
from functools import cache
from pathlib import Path

from ..config.load import Config
from ..data import Json, defused, without_surrogates
from ..history.memory_folder import memory_folder
from .memory_files import Memory, digest, sections
from .styles import Style

STATUS_LINES = 30
MEMORY_HEADING = """# The user's instructions

These files come from the user and their project. Follow them: where they differ from your general guidance they \
win, and a later file wins over an earlier one."""


def facts_now(config: Config, style: Style) -> Json:
    """What the model is told that can change during a session, as it is stored in the log."""
    cwd, *folders = (without_surrogates(str(folder)) for folder in dict.fromkeys(config.working_folders))
    return {
        "date": date.today().isoformat(),
        "cwd": cwd,
        "folders": folders,
        "style": style.text and digest(style.text),
        "coding": style.keeps_coding,
        "scripted": scripted_digest(config),
        "memoryFolder": without_surrogates(str(memory_folder(config) or "")),
    }


def scripted_digest(config: Config) -> str:
    """Of what the flags put in the system prompt and the tools. Empty if that is nothing."""
    given = (config.flags.system_prompt, config.flags.prompt_end or None, config.flags.output_schema)
    return "" if given == (None, None, None) else digest(json.dumps(given))


def note(text: str) -> str:
    return f"<piton-note>{defused(text)}</piton-note>"


def system_blocks(config: Config, shell: str, memory: Memory, style: Style) -> list[Json]:
    if (own := config.flags.system_prompt) is not None:
        return _blocks(own, _instructions(memory), config.flags.prompt_end)
    with_git = config.settings.get("includeGitInstructions") and not config.is_bare
    coding = f"{prompt_part('coding.md')}\n\n" if style.keeps_coding else ""
    role = prompt_part("bare.md") if config.is_bare else prompt_part("instructions.md").format(coding=coding)
    role += f"\n\n{prompt_part('git.md')}" if with_git else ""
    return blocks_for(role, config, shell, memory, style, with_git=with_git) + _blocks(config.flags.prompt_end)


def blocks_for(role: str, config: Config, shell: str, memory: Memory, style: Style, *, with_git: bool) -> list[Json]:
    """Two blocks: the first is the same in every folder, so its cache entry is shared between sessions."""
    particular = [
        _environment(config, shell, facts_now(config, style)),
        _git_state(config) if with_git else "",
        _preferences(config),
        style_section(style),
        auto_memory_guide(without_surrogates(str(memory.folder or ""))),
        sections(file for file in memory.files if file.scope == "auto"),
        _instructions(memory),
    ]
    return _blocks(role, "\n\n".join(filter(None, particular)))


def style_section(style: Style) -> str:
    return (
        style.text
        and f"# Output style: {style.name}\n\nThe user chose this way of working and writing.\n\n{style.text}"
    )


def auto_memory_guide(folder: str) -> str:
    return folder and prompt_part("auto_memory.md").format(folder=folder)


@cache
def prompt_part(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8").strip()


def _blocks(*texts: str) -> list[Json]:
    return [{"type": "text", "text": without_surrogates(text)} for text in texts if text.strip()]


def _instructions(memory: Memory) -> str:
    instructions = sections(memory.instructions)
    return instructions and f"{MEMORY_HEADING}\n\n{instructions}"


def _environment(config: Config, shell: str, facts: Json) -> str:
    lines = [
        "# Environment\n",
        f"Working directory: {facts['cwd']}",
        *(f"Also open to you: {folder}" for folder in facts["folders"]),
        f"System: {platform.system()} {platform.release()} ({platform.machine()})",
        f"Shell: {shell}",
        f"Date: {facts['date']}",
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

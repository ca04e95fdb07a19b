"""/memory"""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterator
from pathlib import Path

from ....engine.config.load import Config
from ....engine.context.memory import LOCAL_FILE, project_file
from ....engine.context.memory_files import Memory
from ....engine.data import counted
from ....engine.history.memory_folder import INDEX, memory_folder
from ....engine.session import Session


async def as_text(session: Session, _: str) -> str:
    config, memory = session.config, await session.briefing.survey()
    files, name = await asyncio.to_thread(memory_files, config, memory), config.short_name
    lines = [f"{name(path)} ({scope}): {state}" for path, (scope, state) in files.items() if state != "create"]
    lines += (f"Import {name(path)}: {'not ' * (not allowed)}allowed" for path, allowed in memory.outside.items())
    return "\n".join([*lines, f"Auto memory is {'on' if memory_folder(config) else 'off'}.", *memory.problems])


def memory_files(config: Config, memory: Memory) -> dict[Path, tuple[str, str]]:
    """Each with its scope and its state."""
    files: dict[Path, tuple[str, str]] = {}
    for path, scope, state in _files(config, memory):
        files.setdefault(path, (scope, state))
    return files


def _files(config: Config, memory: Memory) -> Iterator[tuple[Path, str, str]]:
    for file in memory.files:
        lines = counted(file.text.count("\n") + 1, "line")
        yield file.path, file.scope, f"{'imported' if file.importer else 'loaded'}, {lines}"
    yield from ((rule.path, rule.scope, f"waits for {', '.join(rule.globs)}") for rule in memory.waiting_rules)
    usual = {
        config.paths.claude_dir / "CLAUDE.md": "user",
        project_file(config.project.root): "project",
        config.project.root / LOCAL_FILE: "local",
    }
    if folder := memory_folder(config):
        usual[folder / INDEX] = "auto"
    yield from ((path, scope, "not loaded" if os.path.exists(path) else "create") for path, scope in usual.items())
    yield from ((note, "auto", "read when needed") for note in (sorted(folder.glob("**/*.md")) if folder else ()))

"""The instruction files that the user keeps for the agent."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from ..config.load import Config

LARGEST_FILE_BYTES = 1_000_000


def load_memory(config: Config, warn: Callable[[str], None]) -> str:
    """The user's CLAUDE.md, then the project's from its root down to the working directory."""
    project = config.project
    folders = [folder for folder in (project.cwd, *project.cwd.parents) if folder.is_relative_to(project.root)]
    user_file = config.paths.claude_dir / "CLAUDE.md"
    files = [folder / name for folder in reversed(folders) for name in ("CLAUDE.md", ".claude/CLAUDE.md")]
    sections: dict[Path, str] = {}
    for path in filter(os.path.isfile, [user_file, *files]):
        target = path.resolve()
        try:
            if not (config.trusted or path == user_file or target.is_relative_to(project.root)):
                warn(f"{path} is not loaded: it links out of a folder that is not trusted.")
            elif target.stat().st_size > LARGEST_FILE_BYTES:
                warn(f"{path} is not loaded: it is larger than {LARGEST_FILE_BYTES // 1_000_000} MB.")
            elif "\0" in (text := target.read_text(encoding="utf-8-sig", errors="replace").strip()):
                warn(f"{path} is not loaded: it is not UTF-8 text. Save it as UTF-8.")
            elif text:
                sections.setdefault(target, f'<file path="{path}">\n{text}\n</file>')
        except OSError as error:
            warn(f"{path} is not loaded: {error.strerror}.")
    return "\n\n".join(sections.values())

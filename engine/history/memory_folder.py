"""Where the agent keeps its notes on a project from one session to the next."""

from __future__ import annotations

from pathlib import Path

from ..config.load import Config
from ..environment import is_off, is_on
from .store import slug

SWITCH = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
INDEX = "MEMORY.md"


def memory_folder(config: Config) -> Path | None:
    """Claude Code's own, so that the two share what they learn. None while auto memory is off."""
    env, settings = config.env, config.settings
    is_wanted = is_off(env, SWITCH) or (settings.get("autoMemoryEnabled") and not config.is_bare)
    if not is_wanted or config.is_safe_mode or is_on(env, SWITCH) or is_on(env, "CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
        return None
    if (chosen := (settings.get("autoMemoryDirectory") or "").strip()) and "\0" not in chosen:
        return config.paths.expand(chosen, config.paths.home)
    return config.paths.claude_dir / "projects" / slug(config.project.main_root) / "memory"

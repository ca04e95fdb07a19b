"""Where the user's files, Claude Code's files and Piton's own state live."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Paths(NamedTuple):
    home: Path
    claude_dir: Path
    claude_state: Path
    piton_home: Path

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> Paths:
        home = Path(env.get("HOME") or Path.home()).resolve()

        def folder(variable: str, default: Path) -> Path:
            return Path(os.path.expanduser(env[variable])).resolve() if env.get(variable) else default

        state = folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"
        return cls(home, folder("CLAUDE_CONFIG_DIR", home / ".claude"), state, folder("PITON_HOME", home / ".piton"))

    @property
    def settings(self) -> Path:
        return self.piton_home / "settings.json"

    @property
    def credentials(self) -> Path:
        return self.piton_home / "credentials.json"

    @property
    def trust(self) -> Path:
        return self.piton_home / "trust.json"

    @property
    def import_answers(self) -> Path:
        return self.piton_home / "imports.json"

    @property
    def prompt_history(self) -> Path:
        return self.piton_home / "history.jsonl"

    @property
    def pastes(self) -> Path:
        return self.piton_home / "pastes"

    @property
    def plans(self) -> Path:
        return self.piton_home / "plans"

    @property
    def projects(self) -> Path:
        return self.piton_home / "projects"

    @property
    def checkpoints(self) -> Path:
        return self.piton_home / "checkpoints"

    @property
    def plugins(self) -> Path:
        return self.piton_home / "plugins"

    @property
    def plugin_secrets(self) -> Path:
        return self.piton_home / "plugin-secrets.json"

    @property
    def background(self) -> Path:
        return self.piton_home / "background"

    @property
    def mailboxes(self) -> Path:
        return self.piton_home / "mailboxes"

    @property
    def backups(self) -> Path:
        return self.piton_home / "backups"

    @property
    def logs(self) -> Path:
        return self.piton_home / "logs"

    def expand(self, name: str, base: Path) -> Path:
        """A path as a person writes it."""
        return self.home / name[2:].lstrip("/") if f"{name}/".startswith("~/") else base / name

    def abbreviate(self, path: Path) -> str:
        return str("~" / path.relative_to(self.home)) if path.is_relative_to(self.home) else str(path)

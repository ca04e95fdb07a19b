"""Everything that is decided before a session starts, from flags, the environment and files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..environment import is_on
from .credentials import Endpoint, find_endpoint
from .paths import Paths
from .project import Project
from .settings import Settings, Source, load_settings
from .trust import is_trusted, read_claude_state


class Flags(NamedTuple):
    model: str | None = None
    effort: str | None = None
    mode: str | None = None
    allowed_tools: tuple[str, ...] = ()
    disallowed_tools: tuple[str, ...] = ()
    settings: str | None = None
    trust: bool = False


@dataclass(frozen=True)
class Config:
    flags: Flags
    paths: Paths
    project: Project
    trusted: bool
    settings: Settings
    env: Mapping[str, str] = field(repr=False)
    """The process's variables, with those of the settings on top."""
    endpoint: Endpoint | None
    theme: str
    editor_mode: str

    @property
    def working_folders(self) -> list[Path]:
        added = (name for name, _ in self.settings.pooled("permissions.additionalDirectories") if "\0" not in name)
        expanded = (str(self.paths.home) + name[1:] if name.startswith("~") else name for name in added)
        return [self.project.cwd, *((self.project.cwd / name).resolve() for name in expanded)]


def load_config(cwd: Path, env: Mapping[str, str], flags: Flags) -> Config:
    paths = Paths.from_env(env)
    project = Project.find(cwd.resolve())
    claude_state = read_claude_state(paths)
    trusted = flags.trust or is_on(env, "PITON_TRUST") or is_trusted(paths, project, claude_state)
    settings = load_settings(paths, project, trusted, flags.settings)
    for flag, kind, rules in (
        ("--allowedTools", "allow", flags.allowed_tools),
        ("--disallowedTools", "deny", flags.disallowed_tools),
    ):
        settings.add({"permissions": {kind: list(rules)}}, Source(flag, project.cwd))
    env = {**env, **dict(variable for variable, _ in settings.pooled("env"))}
    theme = settings.get("theme") or str(claude_state.get("theme") or "dark")
    editor_mode = settings.get("editorMode") or str(claude_state.get("editorMode") or "normal")
    return Config(flags, paths, project, trusted, settings, env, find_endpoint(env, paths), theme, editor_mode)

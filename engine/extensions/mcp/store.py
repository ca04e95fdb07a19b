"""PITON_HOME/mcp.json: the servers added in Piton, and what the user chose about each project's.

It is shaped like Claude Code's state file, which is read beneath it and never written.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...config.json_files import update_object
from ...config.load import Config
from ...data import Json, PitonError

SERVERS, APPROVALS, SWITCHES = "mcpServers", "approvals", "switchedOn"


def own_file(config: Config) -> Path:
    return config.paths.piton_home / "mcp.json"


def project_part(state: Json, config: Config) -> Json:
    projects, project = as_object(state.get("projects")), config.project
    return as_object(projects.get(str(project.main_root))) | as_object(projects.get(str(project.cwd)))


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def change_servers(config: Config, scope: str, change: Callable[[Json], object]) -> Path:
    """Returns the file."""
    if scope == "local":
        return change_project(config, SERVERS, change)
    path = config.project.root / ".mcp.json" if scope == "project" else own_file(config)
    return _change(config, path, [SERVERS], change)


def change_project(config: Config, key: str, change: Callable[[Json], object]) -> Path:
    return _change(config, own_file(config), ["projects", str(config.project.main_root), key], change)


def _change(config: Config, path: Path, keys: list[str], change: Callable[[Json], object]) -> Path:
    def change_within(holder: Json) -> None:
        if path == own_file(config):
            holder.setdefault("version", 1)
        for key in keys:
            if not isinstance(holder := holder.setdefault(key, {}), dict):
                raise PitonError(f"{key} in {path} must be an object.")
        change(holder)

    update_object(path, change_within, config.paths)
    return path

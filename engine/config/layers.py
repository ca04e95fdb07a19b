"""The settings layers, lowest first: user, Piton's own, project, local, flags, managed."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from ..data import PitonError
from ..environment import is_off, is_on
from .json_files import parse_object, read_object
from .paths import Paths
from .project import Project
from .settings import Settings, Source

# No variable moves it, or a user could step out from under it.
MANAGED_FOLDER = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")
SETTING_SOURCES = ("user", "project", "local")
# A variable, the setting that it outranks, and that setting's value while the variable is on.
SWITCHES = (
    ("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS", "disableBundledSkills", True),
    ("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS", "includeGitInstructions", False),
    ("CLAUDE_CODE_ENABLE_AWAY_SUMMARY", "awaySummaryEnabled", True),
    ("CLAUDE_CODE_SYNTAX_HIGHLIGHT", "syntaxHighlightingDisabled", False),
)


def local_settings_path(project: Project) -> Path:
    return project.main_root / ".claude/settings.local.json"


def user_settings_files(paths: Paths) -> list[Path]:
    return [paths.claude_dir / "settings.json", paths.settings]


def folder_settings_files(paths: Paths, project: Project, wanted: Collection[str] = SETTING_SOURCES) -> list[Path]:
    own = project.cwd / ".claude"
    files = [own / "settings.json"] * ("project" in wanted)
    files += [local_settings_path(project), own / "settings.local.json"] * ("local" in wanted)
    return [path for path in dict.fromkeys(files) if path not in user_settings_files(paths)]


def managed_settings_files() -> list[Path]:
    drop_ins = (path for path in MANAGED_FOLDER.glob("managed-settings.d/*.json") if not path.name.startswith("."))
    return [MANAGED_FOLDER / "managed-settings.json", *sorted(drop_ins)]


def add_files(settings: Settings, paths: Paths, project: Project, trusted: bool, wanted: Collection[str]) -> None:
    for path in user_settings_files(paths) if "user" in wanted else ():
        settings.add_file(path, Source(paths.abbreviate(path), path.parent, path))
    for path in folder_settings_files(paths, project, wanted):
        name = str(path.relative_to(project.cwd)) if path.is_relative_to(project.cwd) else paths.abbreviate(path)
        settings.add_file(path, Source(name, project.cwd, path, "folder"), trusted)


def add_flag(settings: Settings, project: Project, flag: str) -> None:
    if flag.lstrip().startswith("{"):
        settings.add(parse_object(flag, "--settings"), Source("--settings", project.cwd, scope="flag"))
    else:
        path = project.cwd / os.path.expanduser(flag)
        settings.add_file(path, Source(flag, path.parent, path, "flag"))


def check_flag(project: Project, flag: str) -> None:
    """A file that the user names must be sound at the start. Later it may break like any other."""
    if not flag.lstrip().startswith("{"):
        if not (path := project.cwd / os.path.expanduser(flag)).exists():
            raise PitonError(f"--settings names {path}, which does not exist.")
        read_object(path)


def add_managed(settings: Settings, project: Project) -> None:
    for path in managed_settings_files():
        settings.add_file(path, Source(str(path), project.cwd, path, "managed"))


def add_switches(settings: Settings, project: Project, env: Mapping[str, str]) -> None:
    for variable, key, when_on in SWITCHES:
        if (is_on(env, variable) or is_off(env, variable)) and settings.managed(key) is None:
            settings.add({key: is_on(env, variable) == when_on}, Source(variable, project.cwd, scope="flag"))

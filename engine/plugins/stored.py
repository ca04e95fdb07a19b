"""What is written down about plugins: the records of installs, and the settings that switch them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..config.json_files import update_object
from ..config.layers import local_settings_path
from ..config.load import Config
from ..config.settings import Settings, Source
from ..data import Json, PitonError
from .checks import listed, noting, object_in, read_manifest

PITON, CLAUDE_CODE = "Piton", "Claude Code"
INSTALLED, MARKETPLACES = "installed_plugins.json", "known_marketplaces.json"
SCOPES = ("user", "project", "local")


class Record(NamedTuple):
    owner: str
    scope: str
    root: Path
    version: str
    entry: Json
    """The marketplace's, as it was then. Claude Code keeps none."""
    is_dependency: bool
    """Whether it came only because another needs it."""


def state_folders(config: Config) -> dict[str, Path]:
    moved = config.env.get("CLAUDE_CODE_PLUGIN_CACHE_DIR")
    return {CLAUDE_CODE: Path(moved) if moved else config.paths.claude_dir / "plugins", PITON: config.paths.plugins}


def install_records(config: Config, problems: list[str]) -> dict[str, Record]:
    """By id, those that apply in this project. Piton's own count before Claude Code's."""
    records = {}
    for owner, folder in state_folders(config).items():
        with noting(problems, folder / INSTALLED):
            for plugin_id, rows in object_in(read_manifest(folder / INSTALLED), "plugins").items():
                for row in sorted(filter(_is_record, listed(rows)), key=lambda row: bool(row.get("projectPath"))):
                    if applies_here(row, config):
                        scope, version = str(row.get("scope", "user")), str(row.get("version", ""))
                        root, entry = Path(row["installPath"]), object_in(row, "entry")
                        records[plugin_id] = Record(owner, scope, root, version, entry, row.get("auto") is True)
    return records


def applies_here(row: Json, config: Config) -> bool:
    return row.get("projectPath") in (None, str(config.project.cwd), str(config.project.main_root))


def update_state(config: Config, file: str, change: Callable[[Json], object]) -> None:
    """Change Piton's own installs, by id, or its marketplaces, by name."""
    key = "plugins" if file == INSTALLED else "marketplaces"

    def update(state: Json) -> None:
        state |= {"version": 1, key: object_in(state, key)}
        change(state[key])

    update_object(config.paths.plugins / file, update, config.paths)


def merged_setting(config: Config, key: str) -> dict[str, tuple[Any, Source]]:
    """Each name's value from the strongest layer that has it. The folders of --add-dir are the weakest."""
    added = Settings()
    for name, source in config.settings.pooled("permissions.additionalDirectories"):
        if source.name.endswith("add-dir") and config.trusted:
            for file in ("settings.json", "settings.local.json"):
                path = config.project.cwd / name / ".claude" / file
                added.add_file(path, Source(str(path), path.parents[1], path, "folder"))
    return {name: (value, source) for each in (added, config.settings) for (name, value), source in each.pooled(key)}


def switches(config: Config) -> dict[str, tuple[bool, Source]]:
    merged = merged_setting(config, "enabledPlugins")
    return {name: (str(value).lower() == "true", source) for name, (value, source) in merged.items()}


def save_entry(config: Config, scope: str, key: str, name: str, value: object) -> None:
    """Set one name of a setting in a scope's file. None takes it out."""

    def change(settings: Json) -> None:
        entries = settings[key] = object_in(settings, key) | {name: value}
        if value is None:
            del entries[name]

    update_object(settings_file(config, scope), change, config.paths)
    config.reload_settings()


def settings_file(config: Config, scope: str) -> Path:
    if scope == "user":
        return config.paths.settings
    if not config.trusted:
        raise PitonError("This folder is not trusted, so its settings would not count. Start Piton in it first.")
    return local_settings_path(config.project) if scope == "local" else config.project.cwd / ".claude/settings.json"


def _is_record(row: Any) -> bool:
    return isinstance(row, dict) and isinstance(row.get("installPath"), str)

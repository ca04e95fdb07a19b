"""The settings layers, lowest first: user, Piton's own, project, local, `--settings`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..data import Json, PitonError
from .json_files import parse_object, read_object
from .paths import Paths
from .project import Project
from .settings_table import SETTINGS, UNSUPPORTED_GUARDS

LARGEST_NUMBER = 10**12
KIND_NAMES = {str: "text", bool: "true or false", int: "a whole number", list: "a list", dict: "an object"}


class Source(NamedTuple):
    name: str
    anchor: Path
    """Where a rule's `/path` starts."""
    path: Path | None = None
    is_folders: bool = False
    """Whether it comes with the project, rather than from the user."""


class Settings:
    def __init__(self) -> None:
        self._values: dict[str, list[tuple[Any, Source]]] = {key: [] for key in SETTINGS}
        self.problems: list[str] = []
        """Entries that were left out, each with its file."""
        self.broken: list[str] = []
        """Files that could not be read at all, and whose deny rules are therefore unknown."""
        self.withheld: list[str] = []
        """Keys that the folder sets but that wait for trust."""

    def get(self, key: str) -> Any:
        values = self._values[key]
        return values[-1][0] if values else SETTINGS[key].default

    def pooled(self, key: str) -> Iterator[tuple[Any, Source]]:
        """The entries of a list, or the items of an object, from every layer."""
        for value, source in self._values[key]:
            for entry in value.items() if isinstance(value, dict) else value:
                yield entry, source

    def layers(self, key: str) -> list[tuple[Any, Source]]:
        """Each value that is set for the key, the weakest first."""
        return list(self._values[key])

    def adopt(self, fresh: Settings, keys: Iterable[str]) -> None:
        self._values |= {key: fresh._values[key] for key in keys}

    def add(self, layer: Json, source: Source, trusted: bool = True) -> None:
        for key, consequence in UNSUPPORTED_GUARDS.items():
            if self._find(layer, key, source):
                self.problems.append(f"{source.name} sets {key}, which Piton does not support: {consequence}.")
        for key, setting in SETTINGS.items():
            value = self._find(layer, key, source)
            if value is None or value in ([], {}) or (setting.personal and source.is_folders):
                continue
            if not (trusted or setting.untrusted):
                self.withheld.append(key)
            elif (value := self._checked(key, value, source)) is not None:
                self._values[key].append((value, source))

    def add_file(self, path: Path, source: Source, trusted: bool = True) -> None:
        try:
            self.add(read_object(path), source, trusted)
        except PitonError as error:
            self.broken.append(str(error))

    def _find(self, layer: Json, key: str, source: Source) -> Any:
        value: Any = layer
        for part in key.lower().split("."):
            if not isinstance(value, dict):
                if value:
                    self._complain(source, f"{key.partition('.')[0]} must be an object")
                return None
            value = next((found for name, found in value.items() if name.lower() == part), None)
        return value

    def _checked(self, key: str, value: Any, source: Source) -> Any:
        setting = SETTINGS[key]
        if setting.kind is list and isinstance(value, str):
            value = [value]
        if setting.untrusted and type(value) is not setting.kind:  # restrictions that cannot be read
            return self.broken.append(f"{source.name}: {key} must be a list of rules.")
        if type(value) is not setting.kind:
            return self._complain(source, f"{key} must be {KIND_NAMES[setting.kind]}")
        if setting.kind is int and abs(value) > LARGEST_NUMBER:
            return self._complain(source, f"{key} must be at most {LARGEST_NUMBER:,}")
        if setting.choices:
            if value.lower() not in setting.choices:
                return self._complain(source, f"{key} must be one of {', '.join(setting.choices)}")
            return value.lower()
        if setting.kind is list:
            for entry in value:
                if not isinstance(entry, str):
                    self._complain(source, f"the entry {entry!r} of {key} must be text")
            return [entry for entry in value if isinstance(entry, str) and entry.strip()]
        if setting.kind is dict:
            return dict(self._variables(key, value, source))
        return value

    def _variables(self, key: str, variables: Json, source: Source) -> Iterator[tuple[str, str]]:
        for name, value in variables.items():
            if not isinstance(value, str | int | float) or not name or "=" in name or "\0" in f"{name}{value}":
                self._complain(source, f"{key}.{name} is not a valid variable")
            else:
                yield name, str(value).lower() if isinstance(value, bool) else str(value)

    def _complain(self, source: Source, what: str) -> None:
        if (problem := f"{source.name}: {what}, so it is ignored.") not in self.problems:
            self.problems.append(problem)


def local_settings_path(project: Project) -> Path:
    return project.main_root / ".claude/settings.local.json"


def user_settings_files(paths: Paths) -> list[Path]:
    return [paths.claude_dir / "settings.json", paths.settings]


def folder_settings_files(paths: Paths, project: Project) -> list[Path]:
    own = project.cwd / ".claude"
    files = dict.fromkeys([own / "settings.json", local_settings_path(project), own / "settings.local.json"])
    return [path for path in files if path not in user_settings_files(paths)]


def add_layers(settings: Settings, paths: Paths, project: Project, trusted: bool, flag: str | None) -> None:
    for path in user_settings_files(paths):
        settings.add_file(path, Source(paths.abbreviate(path), path.parent, path))
    for path in folder_settings_files(paths, project):
        name = str(path.relative_to(project.cwd)) if path.is_relative_to(project.cwd) else paths.abbreviate(path)
        settings.add_file(path, Source(name, project.cwd, path, is_folders=True), trusted)
    if flag and flag.lstrip().startswith("{"):
        settings.add(parse_object(flag, "--settings"), Source("--settings", project.cwd))
    elif flag:
        path = project.cwd / Path(flag).expanduser()
        if not path.exists():
            raise PitonError(f"--settings names {path}, which does not exist.")
        settings.add(read_object(path), Source(flag, path.parent, path))

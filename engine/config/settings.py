"""The values of the settings, each with the layer that it comes from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..data import Json, PitonError
from .differences import SATISFIED
from .json_files import read_object
from .settings_table import SETTINGS

LARGEST_NUMBER = 10**12
# Other keys that Piton lacks are left to `piton doctor`. Someone who sets one of these may be relying on it.
UNSUPPORTED_GUARDS = {"sandbox.network.tlsTerminate": "the proxy does not look into encrypted traffic"}
COMMAND_TYPES = ("statusLine.type", "subagentStatusLine.type", "fileSuggestion.type")
KIND_NAMES = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a decimal number",
    list: "a list",
    dict: "an object",
}


class Source(NamedTuple):
    name: str
    anchor: Path
    """Where a rule's `/path` starts."""
    path: Path | None = None
    scope: Literal["user", "folder", "flag", "managed"] = "user"


class Settings:
    def __init__(self) -> None:
        self._values: dict[str, list[tuple[Any, Source]]] = {key: [] for key in SETTINGS}
        self.problems: list[str] = []
        """Entries that were left out, each with its file."""
        self.broken: list[str] = []
        """Files that could not be read at all, and whose deny rules are therefore unknown."""
        self.withheld: list[str] = []
        """Keys that the folder sets but that wait for trust."""
        self.unread: dict[str, Source] = {}
        """The sources behind `broken`, by name."""
        self.generation = 0
        """Goes up whenever values are taken up anew."""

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

    def managed(self, key: str) -> Any:
        """The value that an administrator set, which outranks flags and variables too."""
        return next((value for value, source in reversed(self._values[key]) if source.scope == "managed"), None)

    def adopt(self, fresh: Settings, keys: Iterable[str]) -> None:
        self._values |= {key: fresh._values[key] for key in keys}
        self.broken = fresh.broken if self.broken else []  # the user may have chosen to go on without them
        self.unread, self.generation = fresh.unread, self.generation + 1

    def add(self, layer: Json, source: Source, trusted: bool = True) -> None:
        if not layer:  # most of the files are not there
            return
        for key, consequence in UNSUPPORTED_GUARDS.items():
            if self._find(layer, key, source):
                self.problems.append(f"{source.name} sets {key}, which Piton does not support: {consequence}.")
        if source.scope == "managed" and (unknown := ", ".join(unknown_keys(layer))):
            self.problems.append(f"{source.name} sets {unknown}, which Piton cannot enforce.")
        for key, setting in SETTINGS.items():
            value = self._find(layer, key, source)
            is_empty = value in ([], {}) and not (setting.kind is list and setting.default is None)  # that allows none
            if value is None or is_empty or (setting.personal and source.scope == "folder"):
                continue
            if not (trusted or setting.untrusted or value is setting.strict):
                self.withheld.append(key)
            elif (value := self._checked(key, value, source)) is not None:
                self._values[key].append((value, source))

    def add_file(self, path: Path, source: Source, trusted: bool = True) -> None:
        try:
            self.add(read_object(path), source, trusted)
        except PitonError as error:
            self._give_up_on(source, str(error))

    def _give_up_on(self, source: Source, why: str) -> None:
        self.broken.append(why)
        self.unread[source.name] = source

    def _find(self, layer: Json, key: str, source: Source) -> Any:
        value: Any = layer
        for part in key.lower().split("."):
            if not isinstance(value, dict):
                if value and key == "permissions.deny":
                    self._give_up_on(source, f"{source.name}: permissions must be an object.")
                elif value:
                    self._complain(source, f"{key.rpartition('.')[0]} must be an object")
                return None
            value = next((found for name, found in value.items() if name.lower() == part), None)
        return value

    def _checked(self, key: str, value: Any, source: Source) -> Any:
        setting = SETTINGS[key]
        if setting.whole and isinstance(value, bool):
            return list(setting.whole) * value
        if setting.kind is list and isinstance(value, str):
            return self._checked(key, [value], source)
        if setting.untrusted and setting.kind is list and type(value) is not list:  # restrictions that cannot be read
            return self._give_up_on(source, f"{source.name}: {key} must be a list.")
        if type(value) is not setting.kind:
            return self._complain(source, f"{key} must be {KIND_NAMES[setting.kind]}")
        return self._usable(key, value, source)

    def _usable(self, key: str, value: Any, source: Source) -> Any:
        setting = SETTINGS[key]
        if setting.kind is int and abs(value) > LARGEST_NUMBER:
            return self._complain(source, f"{key} must be at most {LARGEST_NUMBER:,}")
        if setting.choices:
            if value.lower() not in setting.choices:
                return self._complain(source, f"{key} must be one of {', '.join(setting.choices)}")
            return value.lower()
        if setting.kind is list:
            for entry in value:
                if not isinstance(entry, setting.entries):
                    self._complain(source, f"the entry {entry!r} of {key} must be {KIND_NAMES[setting.entries]}")
            return [entry for entry in value if isinstance(entry, setting.entries) and str(entry).strip()]
        if setting.kind is dict and setting.entries is str:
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


def unknown_keys(layer: Json, group: str = "") -> Iterator[str]:
    known = [key.lower() for key in (*SETTINGS, *SATISFIED.names("settings"), "$schema", *COMMAND_TYPES)]
    for name, value in layer.items():
        key = group + name
        if isinstance(value, dict) and any(other.startswith(f"{key.lower()}.") for other in known):
            yield from unknown_keys(value, f"{key}.")
        elif key.lower() not in known:
            yield key

"""The marketplaces that are known, to Piton, to Claude Code or from the settings, and what they list."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from ..config.load import Config
from ..data import Json, PitonError
from .checks import checked_name, inside, noting, object_in, read_manifest
from .restrictions import check_source
from .stored import CLAUDE_CODE, MARKETPLACES, PITON, merged_setting, state_folders

CATALOG = ".claude-plugin/marketplace.json"


class Marketplace:
    def __init__(self, name: str, source: Json, place: Path | None, owner: str) -> None:
        """`place` is its folder or its file, if it is on this machine."""
        self.name, self.source, self.owner, self._place = name, source, owner, place
        self.file = place / CATALOG if place and not os.path.isfile(place) else place
        self.problems: list[str] = []

    @property
    def is_local(self) -> bool:
        return self.source.get("source") in ("directory", "file", "settings")

    @property
    def is_fetched(self) -> bool:
        return self.is_local or bool(self.file and os.path.isfile(self.file))

    @property
    def address(self) -> str:
        return str(next((self.source[key] for key in ("repo", "url", "path") if key in self.source), "the settings"))

    @property
    def root(self) -> Path:
        if not self.file or self.source.get("source") == "url":
            raise PitonError(f"The marketplace {self.name} has no folder, so its plugins' sources cannot be paths.")
        return self.file.parents[self.file.parent.name == ".claude-plugin"]

    @cached_property
    def catalog(self) -> Json:
        if self.source.get("source") == "settings":
            return self.source
        if not self.is_fetched:
            raise PitonError(f"The marketplace {self.name} is not fetched. Run /plugin marketplace update {self.name}.")
        if not self.file or not os.path.exists(self.file):
            raise PitonError(f"There is no marketplace file at {self.file}.")
        return read_manifest(self.file)

    @cached_property
    def entries(self) -> dict[str, Json]:
        if not isinstance(plugins := self.catalog.get("plugins"), list):
            raise PitonError(f"{self.file or self.name} must have a list of plugins.")
        entries: dict[str, Json] = {}
        for entry in plugins:
            with noting(self.problems, self.file or self.name):
                name = checked_name(entry.get("name") if isinstance(entry, dict) else None)
                if name in entries or not isinstance(entry.get("source"), str | dict):
                    raise PitonError(f"The plugin {name} {'is listed twice' if name in entries else 'has no source'}.")
                entries[name] = entry
        return entries

    @property
    def offers(self) -> dict[str, Json]:
        """Its entries, or none if it cannot be read, which is then among its problems."""
        try:
            return self.entries
        except PitonError as error:
            self.problems = [str(error)]
            return {}

    def check_allowed(self, config: Config) -> None:
        """Raises if the managed settings forbid it."""
        place = {"path": str(self._place)} if self.is_local and self._place else {}
        check_source(config, self.source | place, f"The marketplace {self.name}")

    def check(self) -> None:
        """Raises unless it has a name and a list of plugins."""
        _ = self.entries, checked_name(self.catalog.get("name"))

    def entry(self, name: str) -> Json:
        renamed = object_in(self.catalog, "renames").get(name)
        if not (entry := self.entries.get(name) or self.entries.get(str(renamed))):
            raise PitonError(f"The marketplace {self.name} has no plugin {name}.")
        return entry

    def folder_of(self, entry: Json) -> Path | None:
        """None for a plugin that is kept somewhere else."""
        if not isinstance(source := entry["source"], str):
            return None
        base = "" if source.startswith(".") else object_in(self.catalog, "metadata").get("pluginRoot", "")
        return inside(self.root, os.path.join(str(base), source))


def known_marketplaces(config: Config, problems: list[str]) -> dict[str, Marketplace]:
    """Of two with one name: a managed one, then Piton's, Claude Code's, and last one from other settings."""
    found: list[Marketplace] = []
    managed: list[Marketplace] = []
    for name, (entry, origin) in merged_setting(config, "extraKnownMarketplaces").items():
        with noting(problems, origin.name):
            source = object_in(entry, "source")
            place = local_place(source, origin.anchor, config)
            marketplace = Marketplace(checked_name(name), source, place, origin.name)
            (managed if origin.scope == "managed" else found).append(marketplace)
    for owner in (CLAUDE_CODE, PITON):
        file, stored = state_folders(config)[owner] / MARKETPLACES, {}
        with noting(problems, file):
            stored = read_manifest(file)
        for name, entry in (object_in(stored, "marketplaces") if owner == PITON else stored).items():
            with noting(problems, file):
                source = object_in(entry, "source")
                place = local_place(source, file.parent, config) or _path(entry, "installLocation")
                found.append(Marketplace(checked_name(name), source, place, owner))
    known = {marketplace.name: marketplace for marketplace in found}
    return known | {it.name: it for it in managed if it.name not in known or known[it.name].source != it.source}


def local_place(source: Json, anchor: Path, config: Config) -> Path | None:
    if source.get("source") not in ("directory", "file") or not (path := _path(source, "path")):
        return None
    return config.paths.expand(str(path), anchor)


def _path(holder: Any, key: str) -> Path | None:
    return Path(holder[key]) if isinstance(holder, dict) and isinstance(holder.get(key), str) else None

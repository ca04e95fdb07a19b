"""Every plugin that is on this machine, and whether it is on. Only --plugin-url uses the network."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..config.load import Config
from ..config.lockdown import PLUGIN_ONLY, check_sideloading
from ..data import PitonError
from .checks import noting
from .manifest import MANIFEST, read_plugin
from .marketplaces import Marketplace, known_marketplaces
from .options import missing_options
from .plugin import Plugin
from .restrictions import check_source
from .stored import Record, install_records, switches

INLINE, SKILLS_FOLDER = "inline", "skills-dir"


class Present(NamedTuple):
    plugin: Plugin
    is_on: bool
    scope: str
    origin: str
    """Who put it here."""


class Inventory:
    def __init__(self, config: Config) -> None:
        self._config, self._switches = config, switches(config)
        self._scopes = config.flags.sources
        self.problems: list[str] = []
        self.marketplaces = known_marketplaces(config, self.problems)
        self.records = install_records(config, self.problems)
        self.present: dict[str, Present] = {}
        """By id, in the order in which they claim a name."""
        found = [*self._inline(), *self._from_marketplaces(), *self._in_skills_folders()]
        for each in sorted(found, key=lambda each: not self._is_managed(each.plugin.id)):
            self._add(each)
        self.active = [each.plugin for each in self.present.values() if each.is_on]
        names = {name for plugin in self.active for name in (plugin.id, plugin.name, plugin.id.partition("@")[0])}
        for plugin in self.active:
            self.problems += [*plugin.problems, *missing_options(plugin)]
            self.problems += [
                f"{plugin.id} needs {it}, which is not on." for it in plugin.dependencies if it not in names
            ]

    def find(self, name: str) -> Present | None:
        """By its id, or by its name where that is enough."""
        found = [each for key, each in self.present.items() if name in (key, key.partition("@")[0])]
        if len(found) > 1:
            raise PitonError(f"Say which: {' or '.join(each.plugin.id for each in found)}.")
        return found[0] if found else None

    def get(self, name: str) -> Present:
        if not (found := self.find(name)):
            raise PitonError(f"No plugin {name} is installed. piton plugin list shows those that are.")
        return found

    def _add(self, each: Present) -> None:
        plugin, flags = each.plugin, self._config.flags
        is_left_out = (flags.bare and each.scope != "session") or (flags.safe_mode and not self._is_managed(plugin.id))
        rivals = (
            other.plugin.id for other in self.present.values() if other.is_on and other.plugin.name == plugin.name
        )
        if each.is_on and (rival := next(rivals, None)):
            each = each._replace(is_on=False, origin=f"{each.origin}, but {rival} has its name")
        self.present.setdefault(plugin.id, each._replace(is_on=each.is_on and not is_left_out))

    def _is_managed(self, plugin_id: str) -> bool:
        return plugin_id in self._switches and self._switches[plugin_id][1].scope == "managed"

    def _is_on(self, plugin_id: str, default: bool) -> bool:
        return self._switches[plugin_id][0] if plugin_id in self._switches else default

    def _may_load(self, scope: str) -> bool:
        """Whether the settings that could switch off a plugin of that scope are being read."""
        return scope in self._scopes and (scope == "user" or self._config.trusted)

    def _inline(self) -> Iterator[Present]:
        config = self._config
        named = (*config.flags.plugin_folders, *config.env.get("CLAUDE_CODE_PLUGIN_DIRS", "").split(os.pathsep))
        if not any((*named, *config.flags.plugin_urls)):
            return
        from .archives import unpacked  # few launches need the archive libraries
        from .web_files import fetched_once

        for name in filter(None, named):
            with noting(self.problems, name):
                check_sideloading(config.settings, {"CLAUDE_CODE_PLUGIN_DIRS": name})  # the flag is refused at launch
                path = (config.project.cwd / os.path.expanduser(name)).resolve()
                yield self._for_session(unpacked(config, path) if os.path.isfile(path) else path, "--plugin-dir")
        for url in config.flags.plugin_urls:
            with noting(self.problems, "--plugin-url"):
                yield self._for_session(fetched_once(config, url), "--plugin-url")

    def _for_session(self, root: Path, flag: str) -> Present:
        plugin = read_plugin(self._config, root, INLINE)
        return Present(plugin, self._is_on(plugin.id, True), "session", flag)

    def _from_marketplaces(self) -> Iterator[Present]:
        for plugin_id in dict.fromkeys([*self.records, *self._switches]):
            if plugin_id.partition("@")[2] in (INLINE, SKILLS_FOLDER):
                continue
            record = self.records.get(plugin_id)
            may_load = bool(record and self._may_load(record.scope))
            if record or self._is_on(plugin_id, False):
                is_wanted = self._is_on(plugin_id, may_load) and not (self._config.is_safe_mode or self._config.is_bare)
                with noting(self.problems if is_wanted else [], f"Plugin {plugin_id}"):
                    plugin = self._read(plugin_id, record)
                    is_on = self._is_on(plugin.id, self._is_on(plugin_id, may_load and plugin.is_on_by_default))
                    origin = f"installed by {record.owner}" if record else self._switches[plugin_id][1].name
                    yield Present(plugin, is_on, record.scope if record else "user", origin)

    def _read(self, plugin_id: str, record: Record | None) -> Plugin:
        name, _, market = plugin_id.partition("@")
        marketplace, entry = self.marketplaces.get(market), {"name": name}
        (marketplace or Marketplace(market, {}, None, "")).check_allowed(self._config)
        if marketplace:
            with suppress(*[PitonError] * bool(record)):  # an installed copy outlives its listing
                entry = marketplace.entry(name)
                if (marketplace.is_local or not record) and (folder := marketplace.folder_of(entry)):
                    return read_plugin(self._config, folder, market, entry)
        if not record:
            raise PitonError(f"It is on but not installed. Run /plugin install {plugin_id}.")
        plugin = read_plugin(self._config, record.root, market, (record.entry or entry) | {"name": name})
        return plugin._replace(version=plugin.version or record.version)

    def _in_skills_folders(self) -> Iterator[Present]:
        config = self._config
        places: dict[Path, str] = {config.paths.claude_dir: "user"}
        for folder in config.project.up_to_root:
            places.setdefault(folder / ".claude", "project")
        for place, scope in places.items():
            for manifest in sorted(place.glob(f"skills/*/{MANIFEST}")) if scope in self._scopes else ():
                with noting(self.problems, name := config.short_name(manifest.parents[1])):
                    if not self._may_load(scope):
                        raise PitonError("This plugin is skipped, since the folder is not trusted.")
                    if config.settings.managed(PLUGIN_ONLY):  # or it would be a way round each of the locks
                        raise PitonError(f"This plugin is left out by {PLUGIN_ONLY} in the managed settings.")
                    check_source(config, {"source": SKILLS_FOLDER}, "A plugin in a skills folder")
                    plugin = read_plugin(config, manifest.parents[1], SKILLS_FOLDER)
                    yield Present(plugin, self._is_on(plugin.id, plugin.is_on_by_default), scope, name)

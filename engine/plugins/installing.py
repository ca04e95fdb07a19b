"""Installing, updating, switching and removing plugins. Each function returns what to tell the user."""

from __future__ import annotations

import shutil
from collections.abc import Callable

from ..config.load import Config
from ..data import Json, PitonError
from .bundles import fetch_bundles
from .checks import listed, object_in
from .downloads import UNKNOWN, Download, download, install_packages, sweep_cache
from .inventory import INLINE, SKILLS_FOLDER, Inventory, Present
from .manifest import data_folder
from .options import forget_options, missing_options
from .sources import Unaccepted
from .stored import INSTALLED, PITON, applies_here, install_records, save_entry, settings_file, switches, update_state
from .subscribing import update_marketplace


async def install(config: Config, fetched: Download, scope: str = "user") -> str:
    settings_file(config, scope)
    wanted = {fetched.plugin.id: fetched}
    await _add_dependencies(config, fetched, wanted)
    lines, records = [], install_records(config, [])
    for each in reversed(wanted.values()):
        plugin = each.plugin
        was_chosen = plugin.id in records and not records[plugin.id].is_dependency
        lines += await _record(config, each, scope, is_dependency=each is not fetched and not was_chosen)
        is_on = plugin.is_on_by_default or each is not fetched
        save_entry(config, scope, "enabledPlugins", plugin.id, is_on)
        lines += [f"Installed {plugin.id} {plugin.version}".rstrip() + ("." if is_on else ". It starts switched off.")]
        lines += [*plugin.problems, *missing_options(plugin), *_overruled(config, plugin.id, is_on)]
    return "\n".join(lines)


async def update(config: Config, name: str, scope: str | None = None, *, accepts_any: bool = False) -> str:
    """One that Claude Code installed is left as it is, and Piton goes on with a copy of its own."""
    old = (inventory := Inventory(config)).get(name)
    if (market := old.plugin.id.partition("@")[2]) in (INLINE, SKILLS_FOLDER):
        await fetch_bundles(config, old.plugin)
        if old.plugin.bundle_urls:
            return f"Fetched the bundles of {old.plugin.id}."
        return f"{old.plugin.id} is read from its own folder, so there is nothing to update."
    await update_marketplace(config, market)
    return await renew(config, inventory, old, scope, accepts_any=accepts_any) or f"{old.plugin.id} is up to date."


async def renew(
    config: Config, inventory: Inventory, old: Present, scope: str | None = None, *, accepts_any: bool = False
) -> str:
    """From its marketplace as that is now. Empty if there is no newer version."""
    record = inventory.records.get(old.plugin.id)
    accepted = object_in(record and record.entry, "source").get("command")
    fetched = await download(config, old.plugin.id, lambda command: accepts_any or command == accepted)
    version = fetched.plugin.version
    is_same = version == old.plugin.version != UNKNOWN
    if is_same and accepted == object_in(fetched.entry, "source").get("command"):
        return ""
    problems = await _record(config, fetched, scope or old.scope, is_dependency=bool(record and record.is_dependency))
    return "\n".join([f"Updated {old.plugin.id} to {version}.", *problems, *fetched.plugin.problems])


def uninstall(config: Config, name: str, scope: str | None = None, *, keeps_data: bool = False) -> str:
    inventory = Inventory(config)
    # By its record first, so that one which can no longer be read can still be removed.
    recorded = [plugin_id for plugin_id in inventory.records if name in (plugin_id, plugin_id.partition("@")[0])]
    plugin_id = recorded[0] if len(recorded) == 1 else inventory.get(name).plugin.id
    if not (record := inventory.records.get(plugin_id)) or record.owner != PITON:
        raise PitonError(f"Piton did not install {plugin_id}, so it cannot remove it. Disable it instead.")
    scope = scope or record.scope
    if scope not in (row.get("scope") for row in _change_rows(config, plugin_id, list) if applies_here(row, config)):
        raise PitonError(f"{plugin_id} is not installed in the {scope} scope.")
    save_entry(config, scope, "enabledPlugins", plugin_id, None)
    if not _change_rows(config, plugin_id, lambda rows: _others(rows, scope, config)) and not keeps_data:
        shutil.rmtree(data_folder(config, plugin_id), ignore_errors=True)
        forget_options(config, plugin_id)
    sweep_cache(config)
    left = Inventory(config).present.get(plugin_id)
    return f"Removed {plugin_id}." + (f" Another copy is still on ({left.origin})." if left and left.is_on else "")


def prune(config: Config, scope: str | None, *, removes: bool) -> str:
    """The plugins that came as dependencies, and that none needs any more."""
    inventory = Inventory(config)
    records = inventory.records.items()
    spare = {name for name, it in records if it.is_dependency and it.owner == PITON and scope in (None, it.scope)}
    keepers = [each.plugin for name, each in inventory.present.items() if name not in spare]
    for plugin in keepers:  # it grows by what they need
        needed = {name for name in spare if {name, name.partition("@")[0]} & {*plugin.dependencies}}
        spare -= needed
        keepers += (inventory.present[name].plugin for name in needed if name in inventory.present)
    if spare and not removes:
        return f"Nothing needs {', '.join(sorted(spare))}. Add --yes to remove them, with their data."
    return "\n".join(uninstall(config, name) for name in sorted(spare)) or "There is nothing to prune."


def switch(config: Config, name: str, is_on: bool, scope: str = "user") -> str:
    plugin_id = Inventory(config).get(name).plugin.id
    save_entry(config, scope, "enabledPlugins", plugin_id, is_on)
    if overruled := _overruled(config, plugin_id, is_on):
        raise PitonError(overruled[0])
    return f"{plugin_id} is {'on' if is_on else 'off'}."


def _overruled(config: Config, plugin_id: str, wanted: bool) -> list[str]:
    is_on, source = switches(config).get(plugin_id, (wanted, None))
    if not source or is_on == wanted:
        return []
    advice = " Use --scope local to overrule that." * (source.scope == "folder")
    return [f"{source.name} keeps {plugin_id} {'on' if is_on else 'off'}.{advice}"]


async def _add_dependencies(config: Config, fetched: Download, wanted: dict[str, Download]) -> None:
    """All are fetched before any is installed, so a missing one leaves nothing half done."""
    own = fetched.marketplace
    for written in fetched.plugin.dependencies:
        plugin_id = written if "@" in written else f"{written}@{own.name}"
        if plugin_id in wanted or any(plugin.id == plugin_id for plugin in Inventory(config).active):
            continue
        allowed = (own.name, *listed(own.catalog.get("allowCrossMarketplaceDependenciesOn")))
        if plugin_id.partition("@")[2] not in allowed:
            raise PitonError(f"{fetched.plugin.id} needs {plugin_id}, of another marketplace. Install that first.")
        try:
            wanted[plugin_id] = await download(config, plugin_id)
        except Unaccepted:
            raise PitonError(
                f"{fetched.plugin.id} needs {plugin_id}, which runs a command. Install it first."
            ) from None
        await _add_dependencies(config, wanted[plugin_id], wanted)


async def _record(config: Config, fetched: Download, scope: str, *, is_dependency: bool) -> list[str]:
    plugin = fetched.plugin
    problems = await install_packages(config, plugin)
    row: Json = {"scope": scope, "installPath": str(plugin.root), "version": plugin.version, "entry": fetched.entry}
    row |= {"auto": True} if is_dependency else {}
    if scope in ("project", "local"):
        row["projectPath"] = str(config.project.main_root)
    _change_rows(config, plugin.id, lambda rows: [*_others(rows, scope, config), row])
    sweep_cache(config)
    return problems


def _others(rows: list[Json], scope: str, config: Config) -> list[Json]:
    return [row for row in rows if row.get("scope") != scope or not applies_here(row, config)]


def _change_rows(config: Config, plugin_id: str, change: Callable[[list[Json]], list[Json]]) -> list[Json]:
    rows: list[Json] = []

    def update_rows(installs: Json) -> None:
        rows.extend(change([row for row in listed(installs.pop(plugin_id, None)) if isinstance(row, dict)]))
        installs |= {plugin_id: rows} if rows else {}

    update_state(config, INSTALLED, update_rows)
    return rows

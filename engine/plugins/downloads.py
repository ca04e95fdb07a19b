"""Bringing a marketplace's plugin into the cache, where it can be looked at before it is installed."""

from __future__ import annotations

import asyncio
import re
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from ..config.load import Config
from ..data import Json, PitonError
from ..scripts import run_script
from .bundles import fetch_bundles
from .checks import listed, object_in, read_manifest
from .fetching import KEPT_DAYS, commit_of, copy_plugin, move_into_place, workbench
from .manifest import read_plugin
from .marketplaces import Marketplace, known_marketplaces
from .plugin import Plugin
from .sources import Accepts, Fetched, fetch_source
from .stored import INSTALLED
from .subscribing import marketplace_named, update_marketplace

UNKNOWN = "unknown"
ORPHAN_MARK = ".orphaned_at"
UNSAFE = re.compile(r"[^\w.+-]")
PACKAGE_SECONDS = 60
PACKAGE_MANAGERS = {
    **dict.fromkeys(("bun.lock", "bun.lockb"), ("bun", "install", "--frozen-lockfile", "--ignore-scripts")),
    **dict.fromkeys(("npm-shrinkwrap.json", "package-lock.json"), ("npm", "ci", "--ignore-scripts")),
}


class Download(NamedTuple):
    plugin: Plugin
    marketplace: Marketplace
    entry: Json


async def download(config: Config, name: str, accepts: Accepts = lambda command: False) -> Download:
    """By id, or by a name that only one marketplace has. Nothing is run but a source's command that is accepted."""
    name, _, market = name.partition("@")
    market = market or _only_marketplace_with(config, name)
    if not marketplace_named(config, market).is_fetched:
        await update_marketplace(config, market)
    (marketplace := marketplace_named(config, market)).check_allowed(config)
    entry = marketplace.entry(name)
    with workbench(config) as bench:
        if folder := marketplace.folder_of(entry):
            commit = "" if marketplace.is_local else await commit_of(config, marketplace.root)
            fetched = Fetched(folder, marketplace.root, commit, marketplace.is_local)
        else:
            fetched = await fetch_source(config, entry["source"], bench, accepts)
        plugin = await asyncio.to_thread(read_plugin, config, place := fetched.folder, market, entry)
        await fetch_bundles(config, plugin)
        version = plugin.version
        if not fetched.stays_in_place:
            version = version or fetched.revision[:12] or UNKNOWN
            # The prefix keeps a version such as ".." from naming another folder.
            place = config.paths.plugins.joinpath("cache", market, entry["name"], UNSAFE.sub("-", f"v{version}")[:100])
            if version == UNKNOWN or not place.exists() or place not in _installed_folders(config):
                await asyncio.to_thread(copy_plugin, fetched.folder, bench / "copy", fetched.repository)
                move_into_place(bench / "copy", place)
    plugin = await asyncio.to_thread(read_plugin, config, place, market, entry)
    return Download(plugin._replace(version=version), marketplace, entry)


async def install_packages(config: Config, plugin: Plugin) -> list[str]:
    """The Node packages that a cached plugin has locked, without their scripts. Returns what went wrong."""
    root = plugin.root
    argv = next((argv for lock, argv in PACKAGE_MANAGERS.items() if (root / lock).exists()), None)
    if argv and root.is_relative_to(config.paths.plugins / "cache") and not (root / "node_modules").exists():
        try:
            await run_script(argv, config.env, cwd=root, seconds=PACKAGE_SECONDS)
        except PitonError as error:
            return [f"The packages of {plugin.id} are missing: {argv[0]} {error}."]
    return []


def sweep_cache(config: Config) -> None:
    installed = _installed_folders(config)
    for folder in config.paths.plugins.glob("cache/*/*/*/"):
        mark = folder.with_name(folder.name + ORPHAN_MARK)
        if folder in installed:
            mark.unlink(missing_ok=True)
        elif not mark.exists():
            mark.touch()
        elif time.time() - mark.stat().st_mtime > KEPT_DAYS * 86_400:
            shutil.rmtree(folder, ignore_errors=True)
            mark.unlink()


def _installed_folders(config: Config) -> set[Path]:
    installs = object_in(read_manifest(config.paths.plugins / INSTALLED), "plugins").values()
    return {Path(str(row.get("installPath"))) for rows in installs for row in listed(rows) if isinstance(row, dict)}


def _only_marketplace_with(config: Config, name: str) -> str:
    found = [market for market, marketplace in known_marketplaces(config, []).items() if name in marketplace.offers]
    if len(found) > 1:
        raise PitonError(f"Say which: {' or '.join(f'{name}@{market}' for market in found)}.")
    if not found:
        raise PitonError(f"No marketplace has a plugin {name}. Add or update one with /plugin marketplace.")
    return found[0]

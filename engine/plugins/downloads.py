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
from .checks import inside, listed, object_in, read_manifest
from .fetching import check_out, commit_of, copy_plugin, move_into_place, workbench
from .manifest import read_plugin
from .marketplaces import Marketplace, known_marketplaces
from .plugin import Plugin
from .stored import INSTALLED
from .subscribing import marketplace_named, update_marketplace

GIT_KINDS = ("github", "url", "git-subdir")
UNKNOWN = "unknown"
ORPHAN_MARK, ORPHAN_DAYS = ".orphaned_at", 14
PACKAGE_SECONDS = 60
PACKAGE_MANAGERS = {
    **dict.fromkeys(("bun.lock", "bun.lockb"), ("bun", "install", "--frozen-lockfile", "--ignore-scripts")),
    **dict.fromkeys(("npm-shrinkwrap.json", "package-lock.json"), ("npm", "ci", "--ignore-scripts")),
}


class Download(NamedTuple):
    plugin: Plugin
    marketplace: Marketplace
    entry: Json


async def download(config: Config, name: str) -> Download:
    """By id, or by a name that only one marketplace has. Nothing of it is run."""
    name, _, market = name.partition("@")
    market = market or _only_marketplace_with(config, name)
    if not marketplace_named(config, market).is_fetched:
        await update_marketplace(config, market)
    marketplace = marketplace_named(config, market)
    entry = marketplace.entry(name)
    folder = marketplace.folder_of(entry)
    if folder and marketplace.is_local:
        return Download(read_plugin(config, folder, market, entry), marketplace, entry)
    with workbench(config) as bench:
        repository = marketplace.root if folder else bench / "fetched"
        if not folder:
            await check_out(config, entry["source"], GIT_KINDS, repository)
            folder = inside(repository, entry["source"].get("path", "."))
        version = read_plugin(config, folder, market, entry).version
        version = version or (await commit_of(config, repository))[:12] or UNKNOWN
        # The prefix keeps a version such as ".." from naming another folder.
        place = config.paths.plugins / "cache" / market / entry["name"] / re.sub(r"[^\w.+-]", "-", f"v{version}")[:100]
        if version == UNKNOWN or not place.exists() or place not in _installed_folders(config):
            await asyncio.to_thread(copy_plugin, folder, bench / "copy", repository)
            move_into_place(bench / "copy", place)
    return Download(read_plugin(config, place, market, entry)._replace(version=version), marketplace, entry)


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
    """A version that is no longer installed stays a while, since a running session may be using it."""
    installed = _installed_folders(config)
    for folder in config.paths.plugins.glob("cache/*/*/*/"):
        mark = folder.with_name(folder.name + ORPHAN_MARK)
        if folder in installed:
            mark.unlink(missing_ok=True)
        elif not mark.exists():
            mark.touch()
        elif time.time() - mark.stat().st_mtime > ORPHAN_DAYS * 86_400:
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

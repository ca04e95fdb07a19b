"""Adding, updating and removing marketplaces. Each function returns what to tell the user."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from ..config.load import Config
from ..data import Json, PitonError, counted
from .checks import LARGEST_MANIFEST_BYTES, object_in
from .fetching import GITHUB_REPOSITORY, check_out, move_into_place, workbench
from .inventory import INLINE, SKILLS_FOLDER
from .marketplaces import CATALOG, Marketplace, known_marketplaces
from .restrictions import check_source
from .stored import MARKETPLACES, PITON, install_records, save_entry, settings_file, update_state
from .web_files import fetch_file

GIT_KINDS = ("github", "git")


def marketplace_named(config: Config, name: str) -> Marketplace:
    if not (marketplace := known_marketplaces(config, []).get(name)):
        raise PitonError(f"There is no marketplace {name}. Add it with /plugin marketplace add.")
    return marketplace


async def add_marketplace(config: Config, typed: str, scope: str = "user") -> str:
    source = _source_of(typed, config)
    settings_file(config, scope)
    check_source(config, source, "That marketplace")
    if "path" in source:
        name = _free_name(config, Marketplace(typed, source, Path(source["path"]), PITON))
        _record(config, name, source, Path(source["path"]))
    else:
        name = await _fetch(config, source, None)
    if scope != "user":
        if "path" in source and Path(source["path"]).is_relative_to(config.project.cwd):
            source = source | {"path": os.path.relpath(source["path"], config.project.cwd)}
        save_entry(config, scope, "extraKnownMarketplaces", name, {"source": source})
    added = marketplace_named(config, name)
    return "\n".join([f"Added the marketplace {name}, with {counted(len(added.entries), 'plugin')}.", *added.problems])


async def update_marketplace(config: Config, name: str) -> str:
    """One of Claude Code's is left as it is, and Piton goes on with a copy of its own."""
    (marketplace := marketplace_named(config, name)).check_allowed(config)
    if not marketplace.is_local:
        await _fetch(config, marketplace.source, name)
    return (
        f"The marketplace {name} is up to date, with {counted(len(marketplace_named(config, name).entries), 'plugin')}."
    )


def remove_marketplace(config: Config, name: str) -> str:
    if (owner := marketplace_named(config, name).owner) != PITON:
        raise PitonError(f"The marketplace {name} comes from {owner}, so remove it there.")
    update_state(config, MARKETPLACES, lambda known: known.pop(name))
    shutil.rmtree(_place(config, name), ignore_errors=True)
    left = [plugin_id for plugin_id in install_records(config, []) if plugin_id.endswith(f"@{name}")]
    return f"Removed the marketplace {name}." + f" Still installed: {', '.join(left)}." * bool(left)


def _source_of(typed: str, config: Config) -> Json:
    path = config.project.cwd / os.path.expanduser(typed)
    if os.path.isfile(path):
        return {"source": "file", "path": str(path.resolve())}
    if os.path.isdir(path) and (os.path.exists(path / CATALOG) or path.suffix != ".git"):
        return {"source": "directory", "path": str(path.resolve())}
    address, _, revision = typed.partition("#")
    if GITHUB_REPOSITORY.fullmatch(repository := address.partition("@")[0]) and not os.path.isdir(path):
        source, revision = {"source": "github", "repo": repository}, revision or address.partition("@")[2]
    elif address.endswith(".json") and "://" in address:
        return {"source": "url", "url": address}
    elif not re.search("[:@]", address) and not os.path.isdir(path):
        raise PitonError(f"There is no folder {path}. Name a folder, a git address or owner/repository.")
    else:
        source = {"source": "git", "url": str(path.resolve()) if os.path.isdir(path) else address}
    return source | ({"ref": revision} if revision else {})


async def _fetch(config: Config, source: Json, name: str | None) -> str:
    """The copy in use is replaced only by one that can be read."""
    with workbench(config) as bench:
        folder = bench / "fetched"
        if source.get("source") == "url":
            (folder / CATALOG).parent.mkdir(parents=True)
            headers = {name: str(value) for name, value in object_in(source, "headers").items()}
            await fetch_file(config, str(source.get("url")), folder / CATALOG, LARGEST_MANIFEST_BYTES, headers)
        else:
            await check_out(config, source, GIT_KINDS, folder)
        fetched = Marketplace(name or "", source, folder, PITON)
        if not fetched.is_fetched:
            raise PitonError(f"{fetched.address} has no {CATALOG}.")
        fetched.check()
        name = name or _free_name(config, fetched)
        move_into_place(folder, _place(config, name))
    _record(config, name, source, _place(config, name))
    return name


def _free_name(config: Config, marketplace: Marketplace) -> str:
    marketplace.check()
    name = marketplace.catalog["name"]
    if name in (INLINE, SKILLS_FOLDER, "synced"):
        raise PitonError(f"A marketplace cannot be named {name}.")
    if (other := known_marketplaces(config, []).get(name)) and other.address != marketplace.address:
        raise PitonError(f"There is a marketplace {name} already, from {other.address}. Remove that one first.")
    return name


def _record(config: Config, name: str, source: Json, place: Path) -> None:
    entry = {"source": source, "installLocation": str(place)}
    update_state(config, MARKETPLACES, lambda known: known.update({name: entry}))


def _place(config: Config, name: str) -> Path:
    return config.paths.plugins / "marketplaces" / name

"""MCP bundles: zip files, ending in .mcpb or .dxt, that hold one server and say how to start it."""

from __future__ import annotations

import hashlib
import os
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from ..config.load import Config
from ..data import Json, PitonError, with_texts
from .archives import LARGEST_ARCHIVE_BYTES, unpacked
from .checks import checked_name, object_in, read_manifest
from .fetching import workbench
from .plugin import Plugin
from .web_files import fetch_file

VARIABLE = re.compile(r"\$\{([^}]+)\}")


class Bundle(NamedTuple):
    name: str
    server: Json
    """As in .mcp.json."""
    options: Json


def read_bundle(config: Config, file: Path) -> Bundle:
    manifest = read_manifest((root := unpacked(config, file)) / "manifest.json")
    usual = object_in(object_in(manifest, "server"), "mcp_config")
    server = usual | object_in(object_in(usual, "platform_overrides"), sys.platform)
    if "command" not in server:
        raise PitonError(f"The bundle {file.name} has no manifest.json with server.mcp_config.command.")
    places = {name.upper(): str(config.paths.home / name) for name in ("Desktop", "Documents", "Downloads")}
    places |= {"__dirname": str(root), "HOME": str(config.paths.home), "pathSeparator": os.sep, "/": os.sep}
    server = {key: server[key] for key in ("command", "args", "env") if key in server}
    options = object_in(manifest, "user_config")
    return Bundle(checked_name(manifest.get("name")), _filled(server, places), _filled(options, places))


def kept_copy(config: Config, url: str) -> Path:
    return config.paths.plugins / "bundles" / hashlib.sha256(url.encode()).hexdigest()[:16] / "bundle.mcpb"


async def fetch_bundles(config: Config, plugin: Plugin) -> None:
    """Those that it names by their addresses."""
    for url in plugin.bundle_urls:
        with workbench(config) as bench:
            await fetch_file(config, url, bench / "bundle", LARGEST_ARCHIVE_BYTES)
            (place := kept_copy(config, url)).parent.mkdir(parents=True, exist_ok=True)
            (bench / "bundle").replace(place)


def _filled(value: Any, places: dict[str, str]) -> Any:
    return with_texts(value, lambda text: VARIABLE.sub(lambda found: places.get(found[1], found[0]), text))

"""What --mcp-config names. The launch checks it too, so nothing heavy is imported here."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

from ...config import layers
from ...config.json_files import parse_object, read_object
from ...config.load import Config
from ...config.lockdown import check_sideloading
from ...data import Json, PitonError


def exclusive_file() -> Path:
    """If it exists, it shuts out every server but the organisation's."""
    return layers.MANAGED_FOLDER / "managed-mcp.json"


def flag_contents(config: Config) -> list[tuple[str, Json]]:
    """Each with its origin. Raises PitonError for one that cannot be used."""
    if config.flags.mcp_configs and exclusive_file().exists():
        raise PitonError(f"--mcp-config cannot be used, since {exclusive_file()} fixes the servers.")
    contents = [
        ("--mcp-config", parse_object(given, "--mcp-config"))
        if given.lstrip().startswith("{")
        else (given, _read_once(config.project.cwd / os.path.expanduser(given)))
        for given in config.flags.mcp_configs
    ]
    check_sideloading(config.settings, {"--mcp-config": not all(_is_hosted(content) for _, content in contents)})
    return contents


def _is_hosted(content: Json) -> bool:
    """Whether all of its servers live in the program that runs Piton, which names them with this flag."""
    servers = content.get("mcpServers", content)
    return isinstance(servers, dict) and all(
        isinstance(server, dict) and server.get("type") == "sdk" for server in servers.values()
    )


@cache
def _read_once(path: Path) -> Json:
    """It may be a pipe."""
    if not path.exists():
        raise PitonError(f"--mcp-config names {path}, which does not exist.")
    return read_object(path)

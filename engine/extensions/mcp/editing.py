"""Adding and removing servers. Claude Code's own files are never changed."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

from ...config.json_files import read_object
from ...config.load import Config
from ...data import Json, PitonError
from .admission import forbidden, save_approval
from .entries import Entry, Scope, read_entries
from .flag import exclusive_file
from .server import Host, Server
from .store import APPROVALS, SERVERS, as_object, change_project, change_servers, own_file, project_part


def add(config: Config, name: str, fields: Any, scope: Scope) -> Entry:
    def put(servers: Json) -> None:
        if name in servers:
            raise PitonError(f"There is already a server {name} in the {scope} scope. Remove it first.")
        servers[name] = fields

    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise PitonError(f"{name} cannot be a server's name. Use letters, digits, - and _.")
    if exclusive_file().exists():
        raise PitonError(f"No server can be added, since {exclusive_file()} fixes them.")
    if not (entries := read_entries({name: fields}, scope, "The entry", config, problems := [])):
        raise PitonError(problems[0] if problems else f"The server {name} needs a command or a url.")
    if why := forbidden(entries[0], config):
        raise PitonError(f"The server {name} cannot be added: {why}")
    path = change_servers(config, scope, put)
    if scope == "project":
        save_approval(config, entries[0], True)
    return entries[0]._replace(origin=config.short_name(path))


async def remove(config: Config, name: str, scope: Scope | None) -> str:
    """Its sign-in goes with it. Returns the file that held it."""
    held: Json = _by_scope(config, own_file(config)) | {
        "project": read_object(config.project.root / ".mcp.json").get(SERVERS)
    }
    holders: list[Any] = [each for each in held if scope in (None, each) and name in as_object(held[each])]
    if len(holders) > 1:
        raise PitonError(f"{name} is in more than one scope: {', '.join(holders)}. Choose one with --scope.")
    if not holders:
        if any(name in as_object(servers) for servers in _by_scope(config, config.paths.claude_state).values()):
            raise PitonError(f"{name} is Claude Code's, whose file Piton only reads. Switch it off in /mcp.")
        raise PitonError(f"There is no server {name}{f' in the {scope} scope' if scope else ''}.")
    path = change_servers(config, holders[0], lambda servers: servers.pop(name, None))
    for entry in read_entries({name: as_object(held[holders[0]])[name]}, holders[0], "", config, []):
        if entry.spec.has_sign_in and entry.spec.url.startswith(("http://", "https://")):
            await (await Server(entry, config, Host()).sign_in()).forget(secret_too=True)
    return config.short_name(path)


def reset_approvals(config: Config) -> None:
    change_project(config, APPROVALS, dict.clear)


def desktop_servers(config: Config) -> Json:
    folder = config.paths.home / ("Library/Application Support" if sys.platform == "darwin" else ".config")
    own = folder / "Claude/claude_desktop_config.json"
    under_wsl = Path("/mnt/c/Users").glob("*/AppData/Roaming/Claude/claude_desktop_config.json")
    for path in (own, *(under_wsl if config.env.get("WSL_DISTRO_NAME") else ())):
        if servers := as_object(read_object(path).get(SERVERS)):
            return servers
    raise PitonError(f"Claude Desktop has no servers in {own}.")


def _by_scope(config: Config, path: Path) -> Json:
    state = read_object(path)
    return {"local": project_part(state, config).get(SERVERS), "user": state.get(SERVERS)}

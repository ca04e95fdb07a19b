"""From an editor's folder and servers to a session: its configuration, the guards, and the question of trust."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from acp import RequestError, schema

from ...engine.config.load import Config, Flags, load_config
from ...engine.config.offers import folder_offers
from ...engine.config.trust import save_trust
from ...engine.data import Json, PitonError
from ...engine.extensions.mcp.flag import exclusive_file
from ...engine.model.link import endpoint_now
from ...engine.permissions.modes import starting_mode
from ...widgets.safe_text import printable
from ..headless.unguarded import refuse_unguarded
from .editor import Editor, fenced, prose

AUTH_REQUIRED = -32000
NO_KEY = "There is no API key. Run `piton auth login` in a terminal, or give the editor's agent ANTHROPIC_API_KEY."
FOLDERS_KEY = " If this folder's settings supply it, run `piton` there once and trust the folder."
WHY_TRUST = "Its .claude settings can run programs and let commands run unasked. Trust only code whose source you know."
TRUST_CHOICES = [
    ("Trust it for this session", "allow_once"),
    ("Always trust this folder", "allow_always"),
    ("Go on without its settings", "reject_once"),
]


def folder_at(cwd: str) -> Path:
    if not (os.path.isabs(cwd) and os.path.isdir(cwd)):
        raise PitonError(f"{cwd} is not the absolute path of a folder.")
    return Path(cwd)


def with_editors_own(flags: Flags, servers: list[Any], folders: list[str]) -> Flags:
    """An organisation's fixed list of servers leaves the editor's out."""
    entries = {server.name: entry for server in servers if (entry := _entry(server))}
    given = (json.dumps({"mcpServers": entries}),) if entries and not exclusive_file().exists() else ()
    return flags._replace(mcp_configs=given, added_folders=(*flags.added_folders, *map(str, map(folder_at, folders))))


def checked_config(cwd: Path, env: Mapping[str, str], flags: Flags) -> Config:
    config = load_config(cwd, env, flags)
    if config.settings.broken:
        refuse_unguarded(config)
    if not endpoint_now(config):
        may_supply = bool({"env", "apiKeyHelper"} & set(config.settings.withheld))
        raise RequestError(AUTH_REQUIRED, NO_KEY + FOLDERS_KEY * may_supply)
    starting_mode(config)  # its settings may forbid the mode that a flag asks for
    return config


async def settle_trust(editor: Editor, config: Config) -> Config | None:
    """The configuration to go on with. None if the question was dismissed."""
    paths, project = config.paths, config.project
    offers = "\n".join(f"{kind}: {what}" for kind, what in folder_offers(paths, project, config.flags.setting_sources))
    about = f"{WHY_TRUST}\n\nIt would run or grant:\n\n{fenced(printable(offers))}" if offers else WHY_TRUST
    title = printable(f"Do you trust {paths.abbreviate(project.main_root)}?")
    card = {"tool_call_id": f"trust-{uuid4().hex}", "title": title, "kind": "other", "content": [prose(about)]}
    if (chosen := await editor.choose_aside(card, TRUST_CHOICES)) is None:
        return None
    if (kind := TRUST_CHOICES[chosen][1]) == "allow_always":
        save_trust(paths, project)
    if kind != "reject_once":
        return checked_config(project.cwd, config.launch_env, config.flags._replace(trust=True))
    refuse_unguarded(config)
    return config


def _entry(server: Any) -> Json | None:
    match server:
        case schema.McpServerStdio():
            return {"command": server.command, "args": server.args, "env": {it.name: it.value for it in server.env}}
        case schema.HttpMcpServer() | schema.SseMcpServer():
            return {"type": server.type, "url": server.url, "headers": {it.name: it.value for it in server.headers}}
        case _:
            return None

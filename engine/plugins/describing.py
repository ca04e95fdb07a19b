"""What a plugin holds and would run, and what is wrong with it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..config.load import Config
from ..data import PitonError
from .checks import listed, noting, object_in
from .inventory import INLINE
from .manifest import MANIFEST, read_plugin
from .marketplaces import CATALOG, Marketplace
from .plugin import Plugin
from .sources import described

Findings = tuple[list[str], list[str], list[str]]


def programs_of(plugin: Plugin) -> Iterator[tuple[str, str]]:
    """What runs without being asked for: each thing, and its command or address."""
    for event, groups in (item for hooks in plugin.hooks for item in hooks.items() if item[0] != "description"):
        for group in listed(groups):
            for hook in listed(group.get("hooks", group)) if isinstance(group, dict) else ():
                yield f"{event} hook", _command(hook)
    yield from ((f"MCP server {name}", _command(server)) for name, server in plugin.mcp_servers.items())
    yield from ((f"language server {name}", _command(server)) for name, server in plugin.language_servers.items())
    yield from ((f"monitor {monitor['name']}", monitor["command"]) for monitor in plugin.monitors)


def parts_of(plugin: Plugin) -> list[tuple[str, str]]:
    parts = {
        "skills": [file.parent.name if file.parent != plugin.root else plugin.name for file in plugin.skills],
        "commands": [name for name, _ in plugin.commands],
        "agents": [folders + file.stem for folders, file in plugin.agents],
        "main agent": [plugin.main_agent] * bool(plugin.main_agent),
        "subagent rows": [plugin.row_command] * bool(plugin.row_command),
        "output styles": [file.stem for file in plugin.styles],
        "themes": [file.stem for file in plugin.themes],
        "on the PATH": [file.name for file in plugin.programs],
        "channels": plugin.channels,
        "options": list(plugin.option_kinds),
        "needs": plugin.dependencies,
    }
    return [(kind, ", ".join(names)) for kind, names in parts.items() if names]


def details(plugin: Plugin) -> str:
    sections = {
        "Runs by itself": [f"{what}: {command}" for what, command in programs_of(plugin)] or ["nothing"],
        "Adds": [f"{kind}: {names}" for kind, names in parts_of(plugin)],
        "Not used by Piton": plugin.ignored,
        "Problems": plugin.problems,
        "Folder": [str(plugin.root)],
    }
    lines = [f"{plugin.id} {plugin.version}".rstrip(), *[plugin.description] * bool(plugin.description)]
    for heading, entries in sections.items():
        lines += [f"{heading}:", *(f"  {entry}" for entry in entries)] if entries else []
    return "\n".join(lines)


def check_file(path: Path, config: Config) -> Findings:
    """What is applied, ignored and refused of a plugin or a marketplace, given its folder or its manifest."""
    root = path.parents[path.parent.name == ".claude-plugin"] if os.path.isfile(path) else path
    findings: Findings = ([], [], [])
    is_marketplace = os.path.exists(root / CATALOG) if path == root else path != root / MANIFEST
    with noting(findings[2], path):
        if is_marketplace:
            _check_marketplace(Marketplace(root.name, {"source": "directory"}, path, ""), config, findings)
        if not is_marketplace or (path == root and os.path.exists(root / MANIFEST)):
            _check_plugin(read_plugin(config, root, INLINE), findings)
            if not any(findings) and not os.path.exists(root / MANIFEST):
                raise PitonError(f"There is no {MANIFEST} here, and no part of a plugin.")
    return findings[0], findings[1], list(dict.fromkeys(findings[2]))


def _check_marketplace(marketplace: Marketplace, config: Config, findings: Findings) -> None:
    applied, _, refused = findings
    marketplace.check()
    refused += marketplace.problems
    for name, entry in marketplace.entries.items():
        with noting(refused, f"Plugin {name}"):
            if folder := marketplace.folder_of(entry):
                _check_plugin(read_plugin(config, folder, marketplace.catalog["name"], entry), findings)
            else:
                applied.append(f"{name}: {described(entry['source'])}")


def _check_plugin(plugin: Plugin, findings: Findings) -> None:
    applied, ignored, refused = findings
    applied += [f"{plugin.name}: {kind}: {what}" for kind, what in (*parts_of(plugin), *programs_of(plugin))]
    ignored += [f"{plugin.name}: {key}" for key in plugin.ignored]
    refused += plugin.problems


def _command(entry: Any) -> str:
    if not isinstance(entry, dict) or not (main := entry.get("command") or entry.get("url") or entry.get("prompt")):
        return json.dumps(entry)
    variables = [f"{name}={value}" for name, value in object_in(entry, "env").items()]
    helper = [f"(headers from: {entry['headersHelper']})"] if "headersHelper" in entry else []
    return " ".join(map(str, [*variables, main, *listed(entry.get("args")), *helper]))

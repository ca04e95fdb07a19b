"""What a folder would run or grant once it is trusted. Its files are only read."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..data import Json, PitonError
from .json_files import read_object
from .layers import SETTING_SOURCES, folder_settings_files
from .markdown_offers import markdown_offers
from .paths import Paths
from .project import Project

# Hooks of these events only observe. Any other, a newer one included, may be a guard.
WATCHING_HOOKS = (
    *("sessionstart", "sessionend", "setup", "notification", "subagentstart"),
    *("postcompact", "stopfailure", "instructionsloaded", "cwdchanged", "filechanged", "permissiondenied"),
)
HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper")
GIT_PROGRAM = re.compile(
    r"^[ \t]*(?:\[[^]\n]*\][ \t]*)?((?:(?:fsmonitor|hookspath|pager|editor|sshcommand|askpass|gitproxy|clean|smudge"
    r"|process|textconv|command|cmd|external|driver|helper|program"
    r"|uploadpack|receivepack|path)[ \t]*=|[\w-]+[ \t]*=[ \t]*\"?!).*)",
    re.IGNORECASE | re.MULTILINE,
)
LARGEST_GIT_CONFIG = 1_000_000


def folder_offers(paths: Paths, project: Project, sources: Collection[str] | None = None) -> list[tuple[str, str]]:
    """Each kind of thing, and what it is."""
    offers = [offer for layer in _layers(paths, project, sources) for offer in _settings_offers(layer)]
    for folder in project.up_to_root:
        offers += _server_offers(_read(folder / ".mcp.json"))
        if (claude := folder / ".claude") != paths.claude_dir:
            manifests = sorted(claude.glob("skills/*/.claude-plugin/plugin.json"))
            offers += [("plugin", os.path.relpath(manifest.parents[1], project.cwd)) for manifest in manifests]
            offers += [(os.path.relpath(file, project.cwd), what) for file, what in markdown_offers(claude)]
    return list(dict.fromkeys([*offers, *_git_offers(project)]))


def guarding_hooks(paths: Paths, project: Project, sources: Collection[str] | None) -> list[str]:
    """The events for which the folder has hooks that can block."""
    hooks = (item for layer in _layers(paths, project, sources) for item in _object(layer, "hooks").items())
    return list(dict.fromkeys(event for event, groups in hooks if groups and event.lower() not in WATCHING_HOOKS))


def _layers(paths: Paths, project: Project, sources: Collection[str] | None) -> list[Json]:
    return list(map(_read, folder_settings_files(paths, project, SETTING_SOURCES if sources is None else sources)))


def _settings_offers(layer: Json) -> Iterator[tuple[str, str]]:
    for event, groups in _object(layer, "hooks").items():
        for hook in (hook for group in _entries(groups) for hook in _entries(_field(group, "hooks"))):
            yield f"{event} hook", str(_field(hook, "command") or _field(hook, "url") or _field(hook, "prompt") or hook)
    for key in ("statusLine", "subagentStatusLine", "fileSuggestion"):
        if command := _field(_field(layer, key), "command"):
            yield key, str(command)
    yield from ((key, str(_field(layer, key))) for key in HELPERS if _field(layer, key))
    for key in ("enableAllProjectMcpServers", "enabledMcpjsonServers"):
        if value := _field(layer, key):
            yield key, json.dumps(value, ensure_ascii=False)
    for name, value in _object(layer, "env").items():
        yield "variable", name if re.search("KEY|TOKEN|SECRET|PASSWORD", name.upper()) else f"{name}={value}"
    permissions = _object(layer, "permissions")
    for key, kind in (("allow", "runs unasked"), ("additionalDirectories", "opens folder"), ("defaultMode", "mode")):
        if entries := _entries(_field(permissions, key)):
            yield kind, ", ".join(map(str, entries))
    for name, value in _object(layer, "sandbox").items():
        group = {f".{key}": inner for key, inner in value.items()} if isinstance(value, dict) else {"": value}
        yield from ((f"sandbox.{name}{key}", json.dumps(inner, ensure_ascii=False)) for key, inner in group.items())
    if plugins := _object(layer, "enabledPlugins"):
        yield "plugins", ", ".join(plugins)
    for name, marketplace in _object(layer, "extraKnownMarketplaces").items():
        yield f"marketplace {name}", " ".join(map(str, _object(marketplace, "source").values()))


def _server_offers(content: Json) -> Iterator[tuple[str, str]]:
    for name, server in (_object(content, "mcpServers") or content).items():  # some files leave the wrapper out
        if start := _field(server, "command") or _field(server, "url"):
            helper = [f"(headers from {command})" for command in _entries(_field(server, "headersHelper"))]
            yield f"MCP server {name}", " ".join(map(str, [start, *_entries(_field(server, "args")), *helper]))


def _git_offers(project: Project) -> Iterator[tuple[str, str]]:
    for folder in dict.fromkeys([project.git_dir, project.main_root / ".git"]) if project.git_dir else ():
        for file in filter(os.path.isfile, (folder / "config", folder / "config.worktree")):
            with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as config:
                yield from (
                    ("git setting", line.strip()) for line in GIT_PROGRAM.findall(config.read(LARGEST_GIT_CONFIG))
                )
        yield from (("git hook", hook.name) for hook in sorted(folder.glob("hooks/*")) if hook.suffix != ".sample")


def _read(path: Path) -> Json:
    try:
        return read_object(path)
    except PitonError:  # a settings file is named when it is loaded
        return {}


def _field(holder: Any, name: str) -> Any:
    return next((v for k, v in holder.items() if k.lower() == name.lower()), None) if isinstance(holder, dict) else None


def _object(holder: Any, name: str) -> Json:
    return value if isinstance(value := _field(holder, name), dict) else {}


def _entries(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] * bool(value)

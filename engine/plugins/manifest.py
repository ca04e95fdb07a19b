"""Reading one plugin from its folder. Nothing of it is run."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..config.load import Config
from ..data import Json, PitonError
from .checks import checked_name, object_in, read_manifest
from .options import with_options
from .parts import Parts
from .plugin import Plugin

MANIFEST = ".claude-plugin/plugin.json"
PART_KEYS = ("skills", "commands", "agents", "outputStyles", "hooks", "mcpServers", "lspServers", "experimental")


def read_plugin(config: Config, root: Path, marketplace: str, entry: Json | None = None) -> Plugin:
    """`entry` is the marketplace's. A bad part costs itself; a bad manifest raises."""
    if not os.path.isdir(root):
        raise PitonError(f"The plugin's folder {root} is missing.")
    manifest, entry = read_manifest(root / MANIFEST), entry or {}
    if entry.get("strict") is False and (keys := [key for key in PART_KEYS if key in manifest]):
        raise PitonError(f"{root / MANIFEST} declares {', '.join(keys)}, but its marketplace entry has strict: false.")
    facts = entry | manifest
    name = checked_name(facts.get("name", re.sub(r"[^A-Za-z0-9]+", "-", root.name).strip("-")))
    plugin_id = f"{entry.get('name', name)}@{marketplace}"
    origin = root / MANIFEST if manifest else f"Plugin {plugin_id}"
    parts = Parts(config, root, [manifest, entry], origin)
    settings = parts.settings()
    unused = [key for key in settings if key not in ("agent", "subagentStatusLine")]
    plugin = Plugin(
        plugin_id,
        name,
        root,
        data_folder(config, plugin_id),
        skills=parts.skills(only_declared=entry.get("source") in ("./", ".") and "skills" in entry),
        commands=parts.commands(),
        agents=parts.files("agents", "agents", ".md"),
        hooks=parts.hooks(),
        mcp_servers=parts.mcp_servers(),
        bundle_urls=parts.bundle_urls(),
        channels=parts.channels(),
        language_servers=parts.language_servers(),
        monitors=parts.monitors(),
        styles=tuple(file for _, file in parts.files("outputStyles", "output-styles", ".md")),
        themes=tuple(file for _, file in parts.files("themes", "themes", ".json")),
        programs=parts.programs(),
        main_agent=str(settings.get("agent", "")),
        row_command=str(object_in(settings, "subagentStatusLine").get("command", "")),
        dependencies=tuple(map(_dependency, parts.declared("dependencies"))),
        version=str(facts.get("version", "")),
        description=str(facts.get("description", "")),
        is_on_by_default=(manifest | entry).get("defaultEnabled") is not False,
        problems=tuple(parts.problems),
        ignored=(*["workflows"] * ("workflows" in facts or os.path.isdir(root / "workflows")), *unused),
    )
    options = parts.options | object_in(entry, "userConfig") | object_in(manifest, "userConfig")
    return with_options(plugin, options, config, origin)


def data_folder(config: Config, plugin_id: str) -> Path:
    return config.paths.plugins / "data" / re.sub(r"[^A-Za-z0-9_-]", "-", plugin_id)


def _dependency(written: object) -> str:
    if isinstance(written, dict):
        return "@".join(str(written[key]) for key in ("name", "marketplace") if key in written)
    return str(written)

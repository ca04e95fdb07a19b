"""The hooks of the settings files and the plugins, less those that a switch turns off."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..config.json_files import read_object
from ..config.load import Config
from ..config.lockdown import PLUGIN_ONLY, is_locked_out
from ..config.settings import Source
from ..plugins.active import Plugin
from .declared import Declared, Origin


def configured(config: Config, plugins: Sequence[Plugin]) -> Declared:
    declared = Declared()
    for events, source in config.settings.layers("hooks"):
        if is_locked_out(config.settings, "hooks", source.scope):
            declared.problems.append(
                f"The hooks of {source.name} are left out by {PLUGIN_ONLY} in the managed settings."
            )
        elif not why_off(config, source.scope):
            declared.add(events, Origin(source))
    for plugin in plugins:
        scope = "managed" if _is_forced(config, plugin) else "flag"  # who names a plugin in bare mode wants it whole
        for events in () if why_off(config, scope) else plugin.hooks:
            source = Source(f"the plugin {plugin.name}", config.project.cwd)
            declared.add(events, Origin(source, plugin, plugin.variables(config)))
    return declared


def why_off(config: Config, scope: str = "user") -> str:
    """What turns off the hooks of that scope, if anything."""
    settings = config.settings
    if settings.managed("disableAllHooks"):
        return "disableAllHooks in the managed settings"
    switches = {
        "allowManagedHooksOnly": settings.managed("allowManagedHooksOnly"),
        "disableAllHooks": settings.get("disableAllHooks"),
        "--safe-mode": config.is_safe_mode,
        "--bare": config.is_bare and scope != "flag",
    }
    return next((name for name, is_set in switches.items() if is_set and scope != "managed"), "")


def check_file(path: Path, config: Config) -> tuple[list[str], list[str], list[str]]:
    """The hooks of a settings file or a hooks.json that are applied, ignored and refused."""
    declared = Declared()
    for key, events in read_object(path).items():
        if key.lower() == "hooks" and events:
            declared.add(events, Origin(Source(config.short_name(path), config.project.cwd)))
    return list(map(str, declared.hooks)), declared.unsupported, declared.problems


def _is_forced(config: Config, plugin: Plugin) -> bool:
    return (config.settings.managed("enabledPlugins") or {}).get(plugin.id) in (True, "true")

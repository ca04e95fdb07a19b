"""The values that a plugin asks its user for. Secret ones are kept out of the settings."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from ..config.json_files import read_object, update_object
from ..config.load import Config
from ..data import Json, PitonError
from ..files import write_private
from .checks import checked_entry, noting, object_in
from .plugin import Plugin

OPTION = {
    **dict.fromkeys(("type", "title", "description"), str),
    **dict.fromkeys(("sensitive", "required", "multiple"), bool),
    **dict.fromkeys(("min", "max"), int | float),
    "default": object,
    "options": list,
}


def with_options(plugin: Plugin, declared: Json, config: Config, origin: object) -> Plugin:
    problems, kinds, given = list(plugin.problems), {}, {}
    for key, kind in declared.items():
        with noting(problems, origin):
            if not re.fullmatch(r"[A-Za-z_][\w-]*", key):
                raise PitonError(f"The option {key!r} must be named by one word.")
            kinds[key] = checked_entry(kind, f"The option {key}", OPTION, "type")
    for (name, entry), _ in config.settings.pooled("pluginConfigs"):
        given |= object_in(entry, "options") if name == plugin.id else {}
    if secret := tuple(key for key, kind in kinds.items() if kind.get("sensitive")):
        with noting(problems, config.paths.plugin_secrets):
            given |= object_in(object_in(read_object(config.paths.plugin_secrets), "plugins"), plugin.id)
    options = {key: given.get(key, kind.get("default", "")) for key, kind in kinds.items()}
    return plugin._replace(options=options, secret_options=secret, option_kinds=kinds, problems=tuple(problems))


def missing_options(plugin: Plugin) -> list[str]:
    return [
        f"{plugin.id} needs a value for {key}. Set it in /plugin."
        for key, kind in plugin.option_kinds.items()
        if kind.get("required") and plugin.options[key] in ("", [], None)
    ]


def parsed_option(plugin: Plugin, key: str, typed: str) -> Any:
    if not (kind := plugin.option_kinds.get(key)):
        raise PitonError(f"{plugin.id} has no option {key}. It has: {', '.join(plugin.option_kinds) or 'none'}.")
    if kind.get("multiple"):
        return [_parsed(key, kind, part.strip()) for part in typed.split(",") if part.strip()]
    return _parsed(key, kind, typed)


def save_option(config: Config, plugin: Plugin, key: str, value: Any) -> None:
    def change(settings: Json) -> None:
        configs = settings["pluginConfigs"] = object_in(settings, "pluginConfigs")
        entry = configs[plugin.id] = object_in(configs, plugin.id)
        entry["options"] = object_in(entry, "options") | {key: value}

    if key in plugin.secret_options:
        _save_secrets(config, plugin.id, {key: value})
    else:
        update_object(config.paths.settings, change, config.paths)


def forget_options(config: Config, plugin_id: str) -> None:
    if config.paths.plugin_secrets.exists():
        _save_secrets(config, plugin_id, None)
    update_object(config.paths.settings, lambda own: object_in(own, "pluginConfigs").pop(plugin_id, None), config.paths)


def _save_secrets(config: Config, plugin_id: str, values: Json | None) -> None:
    """Not by `update_object`, which would leave the old secrets in a backup."""
    secrets = object_in(read_object(config.paths.plugin_secrets), "plugins")
    secrets[plugin_id] = object_in(secrets, plugin_id) | values if values else {}
    write_private(config.paths.plugin_secrets, json.dumps({"version": 1, "plugins": secrets}).encode())


def _parsed(key: str, kind: Json, typed: str) -> Any:
    if kind["type"] == "boolean":
        if typed.lower() not in ("true", "false"):
            raise PitonError(f"{key} must be true or false.")
        return typed.lower() == "true"
    if kind["type"] == "number":
        low, high = kind.get("min", -1e300), kind.get("max", 1e300)
        with suppress(ValueError):
            if low <= (number := float(typed)) <= high:
                return int(number) if number.is_integer() else number
        limits = "".join(f", {limit} {kind[limit]}" for limit in ("min", "max") if limit in kind)
        raise PitonError(f"{key} must be a number{limits}.")
    if typed not in kind.get("options", [typed]):
        raise PitonError(f"{key} must be one of {', '.join(map(str, kind['options']))}.")
    return typed

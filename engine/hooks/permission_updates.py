"""The changes to rules, mode and folders that a PermissionRequest hook or a host is offered, and may ask for."""

from __future__ import annotations

import asyncio
import os
from pathlib import Path
from typing import Any

from ..config.layers import local_settings_path
from ..config.load import Config
from ..config.settings import Source
from ..data import Json, PitonError
from ..permissions.modes import BYPASS, find_mode, why_unavailable
from ..permissions.policy import Grant, Policy
from ..permissions.rulebook import SESSION, VERDICTS
from ..permissions.rules import Verdict
from ..permissions.saving import add_rules, remove_rule, save_mode

FOLDERS = "additionalDirectories"


def suggestions(grant: Grant | None) -> list[Json]:
    if not grant:
        return []
    parts = (rule.partition("(") for rule in grant.rules)
    rules = [{"toolName": tool} | ({"ruleContent": rest[:-1]} if rest else {}) for tool, _, rest in parts]
    destination = "localSettings" if grant.saved else "session"
    adding = {"type": "addRules", "rules": rules, "behavior": "allow", "destination": destination}
    switching = {"type": "setMode", "mode": grant.mode, "destination": "session"}
    return [adding] * bool(rules) + [switching] * bool(grant.mode)


async def apply_updates(updates: Any, config: Config, policy: Policy) -> list[str]:
    """Make those of an `updatedPermissions` that can be made, and return why the others cannot."""
    problems = []
    for update in updates if isinstance(updates, list) else ():
        try:
            await asyncio.to_thread(_apply, update, config, policy)
        except PitonError as error:
            problems.append(str(error))
    return problems


def _apply(update: Any, config: Config, policy: Policy) -> None:
    match update:
        case {"type": "setMode", "mode": str(name)} if mode := find_mode(name):
            if why := why_unavailable(mode, config):
                raise PitonError(f"The mode {mode} is not available: {why}.")
            if (path := _file_of(update, config)) and mode != BYPASS:
                save_mode(config, path, mode)
            policy.mode = mode
        case {"type": "addDirectories", "directories": list(folders)} if all(isinstance(it, str) for it in folders):
            if path := _file_of(update, config):
                add_rules(config, path, FOLDERS, folders)
            config.settings.add({"permissions": {FOLDERS: folders}}, Source("a hook", config.project.cwd, scope="flag"))
            config.settings.generation += 1
        case {"type": "removeDirectories", "directories": list(folders)}:
            _close_folders(list(map(str, folders)), _file_of(update, config), config)
        case {
            "type": "addRules" | "replaceRules" | "removeRules" as kind,
            "rules": list(rules),
            "behavior": verdict,
        } if verdict in VERDICTS:
            if path := _file_of(update, config):
                _change_file(kind, verdict, list(map(_rule_text, rules)), path, config)
            else:
                _change_session(kind, verdict, list(map(_rule_text, rules)), policy)
        case _:
            raise PitonError(f"Piton cannot apply {str(update)[:200]}.")


def _file_of(update: Json, config: Config) -> Path | None:
    files = {
        "session": None,
        "cliArg": None,
        "localSettings": local_settings_path(config.project),
        "projectSettings": config.project.cwd / ".claude/settings.json",
        "userSettings": config.paths.claude_dir / "settings.json",
    }
    if (destination := str(update.get("destination") or "session")) not in files:
        raise PitonError(f"There is no destination {destination}.")
    return files[destination]


def _rule_text(rule: Any) -> str:
    match rule:
        case {"toolName": str(tool), "ruleContent": str(content)} if content:
            return f"{tool}({content})"
        case {"toolName": str(tool)}:
            return tool
        case _:
            raise PitonError("A rule has no toolName.")


def _change_session(kind: str, verdict: Verdict, rules: list[str], policy: Policy) -> None:
    kept = [rule.text for rule in policy.rules if rule.source.name == SESSION]
    for rule in {"removeRules": rules, "replaceRules": kept}.get(kind, ()):
        policy.forget(rule, verdict)
    if kind != "removeRules":
        policy.remember(verdict, rules)


def _change_file(kind: str, verdict: Verdict, rules: list[str], path: Path, config: Config) -> None:
    saved = [rule for rule, source in config.settings.pooled(f"permissions.{verdict}") if source.path == path]
    for rule in {"removeRules": rules, "replaceRules": saved}.get(kind, ()):
        remove_rule(config, path, verdict, rule)
    if kind != "removeRules":
        add_rules(config, path, verdict, rules)
    config.reload_settings()


def _close_folders(names: list[str], path: Path | None, config: Config) -> None:
    """For this session, whichever layer opened them."""

    def place(name: str) -> str:
        return os.path.realpath(config.paths.expand(name.replace("\0", ""), config.origin.cwd))

    closed = set(map(place, names))
    for listed, _ in config.settings.layers(f"permissions.{FOLDERS}"):
        for name in [name for name in listed if place(name) in closed]:
            listed.remove(name)
            if path:
                remove_rule(config, path, FOLDERS, name)
    config.settings.generation += 1

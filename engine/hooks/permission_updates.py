"""The changes to rules, mode and folders that a PermissionRequest hook is offered, and may ask for."""

from __future__ import annotations

from typing import Any

from ..config.layers import local_settings_path
from ..config.load import Config
from ..config.settings import Source
from ..data import Json, PitonError
from ..permissions.modes import find_mode, why_unavailable
from ..permissions.policy import Grant, Policy
from ..permissions.rulebook import SESSION, VERDICTS
from ..permissions.saving import add_rules, remove_rule


def suggestions(grant: Grant | None) -> list[Json]:
    if not grant:
        return []
    parts = (rule.partition("(") for rule in grant.rules)
    rules = [{"toolName": tool} | ({"ruleContent": rest[:-1]} if rest else {}) for tool, _, rest in parts]
    destination = "localSettings" if grant.saved else "session"
    adding = {"type": "addRules", "rules": rules, "behavior": "allow", "destination": destination}
    return [adding] * bool(rules) + [{"type": "setMode", "mode": grant.mode, "destination": "session"}] * bool(
        grant.mode
    )


def apply_update(update: Any, config: Config, policy: Policy) -> None:
    """Raises PitonError for one that cannot be made. Modes and folders are changed for this session only."""
    match update:
        case {"type": "setMode", "mode": str(name)} if mode := find_mode(name):
            if why := why_unavailable(mode, config):
                raise PitonError(f"The mode {mode} is not available: {why}.")
            policy.mode = mode
        case {"type": "addDirectories", "directories": list(folders)}:
            source = Source("a hook", config.project.cwd, scope="flag")
            config.settings.add({"permissions": {"additionalDirectories": folders}}, source)
            config.settings.generation += 1
        case {
            "type": "addRules" | "replaceRules" | "removeRules" as kind,
            "rules": list(rules),
            "behavior": verdict,
        } if verdict in VERDICTS:
            texts, destination = list(map(_rule_text, rules)), str(update.get("destination", "session"))
            if destination == "session":
                _change_session(kind, verdict, texts, policy)
            else:
                _change_file(kind, verdict, texts, destination, config)
        case _:
            raise PitonError(f"Piton cannot apply {str(update)[:200]}.")


def _rule_text(rule: Any) -> str:
    match rule:
        case {"toolName": str(tool), "ruleContent": str(content)} if content:
            return f"{tool}({content})"
        case {"toolName": str(tool)}:
            return tool
        case _:
            raise PitonError("A rule has no toolName.")


def _change_session(kind: str, verdict: str, rules: list[str], policy: Policy) -> None:
    if verdict != "allow":
        raise PitonError(f"Only allow rules can be kept for one session. Give the {verdict} rule a settings file.")
    granted = [rule.text for rule in policy.rules if rule.source.name == SESSION]
    for rule in {"removeRules": rules, "replaceRules": granted}.get(kind, ()):
        policy.forget(rule)
    if kind != "removeRules":
        policy.accept(Grant("", tuple(rules)))


def _change_file(kind: str, verdict: str, rules: list[str], destination: str, config: Config) -> None:
    files = {
        "localSettings": local_settings_path(config.project),
        "projectSettings": config.project.cwd / ".claude/settings.json",
        "userSettings": config.paths.claude_dir / "settings.json",
    }
    if not (path := files.get(destination)):
        raise PitonError(f"There is no destination {destination}.")
    saved = [rule for rule, source in config.settings.pooled(f"permissions.{verdict}") if source.path == path]
    for rule in {"removeRules": rules, "replaceRules": saved}.get(kind, ()):
        remove_rule(config, path, verdict, rule)
    if kind != "removeRules":
        add_rules(config, path, verdict, rules)
    config.reload_settings()

"""Add rules to the settings files, and take them out."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..config.json_files import update_object
from ..config.layers import local_settings_path
from ..config.load import Config
from ..data import Json, PitonError
from ..files import write_user_file

IGNORE_LINE = b"**/.claude/settings.local.json\n"


def add_rules(config: Config, path: Path, verdict: str, rules: Sequence[str]) -> None:
    def add(settings: Json) -> None:
        listed = _rule_list(settings, verdict, path)
        listed += [rule for rule in rules if rule not in listed]

    update_object(path, add, config.paths)
    if path == local_settings_path(config.project) and config.trusted:
        with suppress(OSError):  # the rule is saved; at worst git lists the file
            _keep_out_of_git(config)


def remove_rule(config: Config, path: Path, verdict: str, rule: str) -> None:
    def remove(settings: Json) -> None:
        listed = _rule_list(settings, verdict, path)
        listed[:] = [other for other in listed if str(other).strip() != rule]

    update_object(path, remove, config.paths)


def save_mode(config: Config, path: Path, mode: str) -> None:
    def save(settings: Json) -> None:
        group = _permissions(settings, path)
        group[_as_spelt("defaultMode", group)] = mode

    update_object(path, save, config.paths)


def _rule_list(settings: Json, verdict: str, path: Path) -> list[object]:
    group = _permissions(settings, path)
    key = _as_spelt(verdict, group)
    group[key] = [group[key]] if isinstance(group.get(key), str) else group.get(key) or []
    if not isinstance(group[key], list):
        raise PitonError(f"{path} could not be saved: permissions.{verdict} is not a list.")
    return group[key]


def _permissions(settings: Json, path: Path) -> Json:
    if not isinstance(group := settings.setdefault(_as_spelt("permissions", settings), {}), dict):
        raise PitonError(f"{path} could not be saved: permissions is not an object.")
    return group


def _as_spelt(key: str, group: Json) -> str:
    return next((written for written in group if written.lower() == key.lower()), key)


def _keep_out_of_git(config: Config) -> None:
    project = config.project
    checked = str(project.root / ".claude/settings.local.json")
    if not project.git_dir or project.git(config.env, "check-ignore", checked):
        return
    default = Path(config.env.get("XDG_CONFIG_HOME") or config.paths.home / ".config") / "git/ignore"
    ignore_file = Path(project.git(config.env, "config", "--global", "--path", "core.excludesFile") or default)
    old = ignore_file.read_bytes() if ignore_file.exists() else b""
    if IGNORE_LINE not in old:
        separator = b"\n" if old and not old.endswith(b"\n") else b""
        write_user_file(ignore_file, old + separator + IGNORE_LINE, config.paths.backups)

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


def _rule_list(settings: Json, verdict: str, path: Path) -> list[object]:
    """Under the keys as the file spells them."""
    group = settings.setdefault(next((key for key in settings if key.lower() == "permissions"), "permissions"), {})
    if isinstance(group, dict):
        key = next((key for key in group if key.lower() == verdict), verdict)
        group[key] = [group[key]] if isinstance(group.get(key), str) else group.get(key) or []
        if isinstance(group[key], list):
            return group[key]
    raise PitonError(f"{path} could not be saved: permissions.{verdict} is not a list.")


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

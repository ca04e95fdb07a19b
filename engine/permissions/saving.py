"""Keep a rule that the user chose with "don't ask again"."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from ..config.json_files import update_object
from ..config.load import Config
from ..config.settings import local_settings_path
from ..data import Json, PitonError
from ..files import write_user_file

IGNORE_LINE = b"**/.claude/settings.local.json\n"


def save_allow_rule(config: Config, rule: str) -> None:
    path = local_settings_path(config.project)

    def add(settings: Json) -> None:
        permissions = settings.setdefault("permissions", {})
        allowed = permissions.setdefault("allow", []) if isinstance(permissions, dict) else None
        if not isinstance(allowed, list):
            raise PitonError(f"{path} could not be saved: permissions.allow is not a list.")
        if rule not in allowed:
            allowed.append(rule)

    update_object(path, add, config.paths)
    with suppress(OSError):  # the rule is saved; at worst git lists the file
        _keep_out_of_git(config)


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

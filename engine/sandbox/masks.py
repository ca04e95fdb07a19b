"""What a command sees in place of a hidden file of the project. Git must take it for unchanged, or it cannot commit."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from .layout import Right

# Then git goes by a file's kind, size and time alone.
GIT_SETTINGS = {"core.checkStat": "minimal", "core.trustctime": "false"}


def hidden_project_files(rights: Mapping[Path, Right]) -> list[Path]:
    def is_in_project(path: Path) -> bool:
        return next(rights[folder] for folder in path.parents if folder in rights) == "write"

    return [path for path, right in rights.items() if right == "none" and os.path.isfile(path) and is_in_project(path)]


def make_mask(path: Path, mask: Path) -> Path:
    """An empty file that nobody can open."""
    status = path.stat()
    mask.touch()
    os.truncate(mask, status.st_size)
    os.utime(mask, ns=(status.st_atime_ns, status.st_mtime_ns))
    mask.chmod(status.st_mode & stat.S_IXUSR)
    return mask


def git_variables(env: Mapping[str, str]) -> dict[str, str]:
    first = int(count) if (count := env.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    variables = {"GIT_CONFIG_COUNT": str(first + len(GIT_SETTINGS))}
    for at, (key, value) in enumerate(GIT_SETTINGS.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
    return variables

"""The sandbox on Linux: a layout as bubblewrap's arguments."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from .layout import ROOT, Right


def find_bubblewrap(env: Mapping[str, str], working: Sequence[Path]) -> str | None:
    """The system's comes first, and never one that a command could have put in the project."""
    folders = [os.path.realpath(each) for each in env.get("PATH", "").split(os.pathsep) if os.path.isabs(each)]
    safe = [each for each in folders if not any(map(Path(each).is_relative_to, working))]
    return shutil.which("bwrap", path=os.pathsep.join([os.defpath, *safe]))


def mount_arguments(rights: Mapping[Path, Right], stand_ins: Mapping[Path, Path], *, own_proc: bool) -> list[str]:
    """`stand_ins` has what a command sees in the place of a placeholder or a hidden file."""
    arguments: list[str | Path] = []
    sealed: list[str | Path] = []
    passed_through = {folder for path in rights for folder in path.parents}
    for path, right in rights.items():
        if not os.path.exists(path):
            continue
        if right == "write":
            arguments += ["--bind", path, path]
        elif right == "read" or path in stand_ins:
            arguments += ["--ro-bind", stand_ins.get(path, path), path]
        elif os.path.isdir(path):
            # Closed rather than empty, or git would take its files for deleted.
            arguments += ["--perms", "0111" if path in passed_through else "0000", "--tmpfs", path]
            sealed += ["--remount-ro", path]
        else:
            arguments += ["--ro-bind", os.devnull, path]  # devices are off in this mount, so opening it is refused
        if path == ROOT:
            arguments += ["--dev", "/dev", *(["--proc", "/proc"] if own_proc else ["--ro-bind", "/proc", "/proc"])]
    return list(map(str, arguments + sealed))

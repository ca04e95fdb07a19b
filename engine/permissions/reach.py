"""The files that a recursive command would really come to."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase

from .shell.effects import Sweep

MOST_ENTRIES = 20_000
LISTER_SECONDS = 2


class OutOfReach(Exception):
    """There are too many files, or they could not be listed."""


def walked(folder: str, sweep: Sweep) -> Iterator[list[str]]:
    """The spellings of each file, the shallowest first."""
    folders, seen, count = [(os.path.normpath(folder), os.path.realpath(folder))], set(), 0
    for asked, real in folders:
        entries: list[os.DirEntry[str]] = []
        with suppress(OSError), os.scandir(real) as listing:
            entries = [] if real in seen else list(listing)
        seen.add(real)
        for entry in entries:
            if (count := count + 1) > MOST_ENTRIES:
                raise OutOfReach
            is_link = entry.is_symlink()
            if is_link and not sweep.follows_links:
                continue
            names = (os.path.join(asked, entry.name), os.path.realpath(entry.path) if is_link else entry.path)
            if os.path.isdir(names[1]) if is_link else entry.is_dir():
                folders += [] if _is_among(entry.name, sweep.skipped_folders) else [names]
            elif not _is_among(entry.name, sweep.skipped_files) and _is_among(entry.name, sweep.only or ("*",)):
                yield list(dict.fromkeys(names))


def listed(sweep: Sweep, cwd: str, top: str, env: Mapping[str, str]) -> Iterator[list[str]]:
    """The same, from the program's own list. `top` is the top of the repository."""
    try:
        done = subprocess.run(
            sweep.lister,
            cwd=cwd,
            env={**env, "GIT_OPTIONAL_LOCKS": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LISTER_SECONDS,
            start_new_session=True,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise OutOfReach from error
    names = dict.fromkeys(name.strip("\n") for name in os.fsdecode(done.stdout).split("\0"))
    start = top if sweep.lists_from_top else os.path.realpath(cwd)
    for count, name in enumerate(filter(None, names)):
        if count >= MOST_ENTRIES:
            raise OutOfReach
        path = os.path.normpath(os.path.join(start, name))
        yield [path, os.path.realpath(path)] if sweep.follows_links else [path]
    if done.returncode > 1:  # 1 is for "nothing found"
        raise OutOfReach


def _is_among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)

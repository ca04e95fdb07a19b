"""What a new worktree gets from the main checkout besides the tracked files."""

from __future__ import annotations

import asyncio
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from .git import FOLDER, Repository

INCLUDE_FILE = ".worktreeinclude"


async def furnish(repository: Repository, path: Path, linked: list[str]) -> list[str]:
    """Returns what could not be done."""
    root = repository.root
    included = await _included(repository) if (root / INCLUDE_FILE).is_file() else []
    return await asyncio.to_thread(lambda: [*_link(root, path, linked), *_copy(root, path, included)])


async def _included(repository: Repository) -> list[str]:
    """The files that it names and that git ignores."""

    async def matching(option: str) -> set[str]:
        listed = await repository.git(repository.root, "ls-files", "-z", "--others", "--ignored", option)
        return set(listed.split("\0"))

    named, ignored = await asyncio.gather(matching(f"--exclude-from={INCLUDE_FILE}"), matching("--exclude-standard"))
    return sorted(name for name in named & ignored if name and not name.endswith("/") and not name.startswith(FOLDER))


def _link(root: Path, path: Path, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        try:
            if os.path.isabs(name) or ".." in Path(name).parts:
                yield f"worktree.symlinkDirectories names {name}, which is outside the repository, so it is ignored."
            elif (root / name).is_dir() and _make_way(path, name):
                (path / name).symlink_to(root / name)
        except OSError as error:
            yield f"{name} could not be linked into the worktree: {error.strerror}."


def _copy(root: Path, path: Path, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        try:
            if _make_way(path, name):
                shutil.copy2(root / name, path / name, follow_symlinks=False)
        except OSError as error:
            yield f"{name} could not be copied into the worktree: {error.strerror or error}."


def _make_way(path: Path, name: str) -> bool:
    """False where something is there already, or a link leads out of the worktree."""
    if os.path.lexists(path / name) or not (path / name).resolve().is_relative_to(path):
        return False
    (path / name).parent.mkdir(parents=True, exist_ok=True)
    return True

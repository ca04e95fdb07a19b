"""What would be lost with a worktree."""

from __future__ import annotations

import asyncio
import filecmp
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...config.project import Worktree
from ...data import PitonError, counted
from .git import Repository

MOST_NAMED = 5
STATUS = (
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignored",
    "--ignore-submodules=none",
)


class Work(NamedTuple):
    files: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    doubt: str = ""
    """Why it is not known."""
    links: tuple[str, ...] = ()
    """Those that only lead to their like in the main checkout. They are no work, but git takes them for some."""

    def __str__(self) -> str:
        """Empty if there is none."""
        lists = (("uncommitted file", self.files), ("unmerged commit", self.commits))
        return self.doubt or " and ".join(
            f"{counted(len(names), noun)} ({', '.join(names[:MOST_NAMED])}{', …' * (len(names) > MOST_NAMED)})"
            for noun, names in lists
            if names
        )


async def work_in(repository: Repository, worktree: Worktree) -> Work:
    path, git = worktree.path, repository.git
    if not repository.find(path):
        return Work(doubt="files that git cannot check")
    try:
        status, index = await asyncio.gather(git(path, *STATUS), git(path, "ls-files", "-z", "-v"))
        # Its own branch goes with it, even where another is checked out now.
        own = [worktree.branch] if worktree.branch and await repository.commit_of(worktree.branch) else []
        others = [*(f"--exclude={name}" for name in own), "--branches", "--remotes", "--tags"]
        commits = await git(path, "log", "--no-show-signature", "--format=%h %s", "HEAD", *own, "--not", *others, "--")
    except PitonError as error:
        return Work(doubt=f"files that could not be checked ({error})")
    files, links = await asyncio.to_thread(_sort_out, repository.root, path, status, index)
    return Work(files, tuple(commits.splitlines()), links=links)


def _sort_out(root: Path, path: Path, status: str, index: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    files, links = [], []
    for state, name in ((entry[:2], entry[3:]) for entry in status.split("\0") if entry):
        if state in ("??", "!!") and _link_in(path / name) == str(root / name):
            links.append(name)
        elif state != "!!" or not _is_copy(path / name, root / name):
            files.append(name)
    # `git status` passes over what is marked assume-unchanged or skip-worktree.
    unwatched = (entry[2:] for entry in index.split("\0") if entry[:1].islower() or entry[:1] == "S")
    files += (name for name in unwatched if os.path.lexists(path / name) and not _is_copy(path / name, root / name))
    return tuple(files), tuple(links)


def _link_in(path: Path) -> str | None:
    return os.readlink(path) if path.is_symlink() else None


def _is_copy(path: Path, original: Path) -> bool:
    if path.is_symlink() or original.is_symlink():
        return _link_in(path) == _link_in(original)
    with suppress(OSError):
        return filecmp.cmp(path, original, shallow=False)
    return False

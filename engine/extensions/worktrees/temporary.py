"""The worktrees that Piton named itself, which it may sweep once they are stale.

Each has a mark in git's folder for it. A session that works there locks the mark, whose time is that of the last use.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from ...changes.archive import DAY_SECONDS
from ...config.project import Project, Worktree
from ...history import locks
from .git import Repository

MARK = "piton-temporary"


class Temporary:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._held: set[Path] = set()

    def mark(self, worktree: Worktree) -> None:
        if self._repository.owns(worktree) and (mark := _mark_of(worktree)):
            with suppress(OSError):  # then it is never swept
                mark.touch()

    def use(self, worktree: Worktree) -> None:
        if (mark := _mark_of(worktree)) and mark.exists():
            with suppress(OSError):
                mark.touch()
                locks.claim(mark)
                self._held.add(mark)

    def stale(self, days: int) -> list[Worktree]:
        """This blocks."""
        found = filter(None, map(self._repository.find, sorted(self._repository.folder.glob("*/"))))
        return [worktree for worktree in found if is_stale(worktree, days)]

    def close(self) -> None:
        while self._held:
            locks.release(mark := self._held.pop())
            with suppress(OSError):  # it may have been removed
                os.utime(mark)


def is_stale(worktree: Worktree, days: int) -> bool:
    with suppress(OSError):
        if (mark := _mark_of(worktree)) and not mark.with_name("locked").exists():  # by `git worktree lock`
            return time.time() - mark.stat().st_mtime > days * DAY_SECONDS and not locks.is_live(mark)
    return False


def _mark_of(worktree: Worktree) -> Path | None:
    project = Project.find(worktree.path)
    return project.git_dir / MARK if project.git_dir and project.is_linked and project.root == worktree.path else None

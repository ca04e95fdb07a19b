"""The folder that Piton works in, and the repository around it.

The repository is found by reading files, not by running git, which may start programs that an untrusted
repository names in its config.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

GIT_TIMEOUT_SECONDS = 5


class Worktree(NamedTuple):
    path: Path
    branch: str
    """Empty for one that a hook made."""


class Project(NamedTuple):
    cwd: Path
    root: Path
    """The top of this checkout, or `cwd` outside git."""
    main_root: Path
    """The same, but the main checkout for a linked worktree. Trust and saved rules belong to it."""
    git_dir: Path | None

    @classmethod
    def find(cls, cwd: Path) -> Project:
        for folder in (cwd, *cwd.parents):
            marker = folder / ".git"
            if os.path.isdir(marker):
                return cls(cwd, folder, folder, marker)
            if (pointer := _first_line(marker)).startswith("gitdir:"):
                git_dir = (folder / pointer.removeprefix("gitdir:").strip()).resolve()
                return cls(cwd, folder, _main_checkout(git_dir, marker) or folder, git_dir)
        return cls(cwd, cwd, cwd, None)

    @property
    def up_to_root(self) -> list[Path]:
        return [folder for folder in (self.cwd, *self.cwd.parents) if folder.is_relative_to(self.root)]

    @property
    def common_dir(self) -> Path | None:
        """What all the checkouts of the repository share."""
        return self.git_dir and (self.git_dir / _first_line(self.git_dir / "commondir")).resolve()

    @property
    def is_linked(self) -> bool:
        """Whether it is a worktree that the repository knows in this place."""
        return self.git_dir is not None and _points_back(self.git_dir, self.root / ".git")

    def within(self, checkout: Path) -> Project:
        """The same folder in another checkout, or its top where it has no such folder."""
        inner = (checkout / self.cwd.relative_to(self.root)).resolve()
        return Project.find(inner if inner.is_dir() and inner.is_relative_to(checkout) else checkout)

    def branch(self) -> str:
        """The branch's name, a short commit id when HEAD is detached, or nothing outside git."""
        head = _first_line(self.git_dir / "HEAD") if self.git_dir else ""
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:7]

    def git(self, env: Mapping[str, str], *arguments: str) -> str | None:
        """What git prints, or None if it fails. For trusted folders only."""
        output = self.git_bytes(env, *arguments)
        return None if output is None else output.decode(errors="replace").rstrip("\n")

    def git_bytes(
        self, env: Mapping[str, str], *arguments: str, stdin: bytes = b"", timeout: float = GIT_TIMEOUT_SECONDS
    ) -> bytes | None:
        try:
            done = subprocess.run(
                ["git", "--no-optional-locks", *arguments],
                cwd=self.cwd,
                env=env,
                input=stdin,
                capture_output=True,
                timeout=timeout,
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        return done.stdout if done.returncode == 0 else None


def _main_checkout(git_dir: Path, marker: Path) -> Path | None:
    # The main checkout must point back, or any folder could borrow its trust.
    is_worktree = git_dir.parent.name == "worktrees" and git_dir.parent.parent.name == ".git"
    return git_dir.parents[2] if is_worktree and _points_back(git_dir, marker) else None


def _points_back(git_dir: Path, marker: Path) -> bool:
    return (git_dir / _first_line(git_dir / "gitdir")).resolve() == marker.resolve()


def _first_line(path: Path) -> str:
    try:
        with path.open(encoding="utf-8", errors="surrogateescape") as file:
            return file.readline(4096).strip()
    except OSError:
        return ""

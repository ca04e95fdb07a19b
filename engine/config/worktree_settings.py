"""The settings for worktrees."""

from __future__ import annotations

from .setting import Setting

WORKTREE_SETTINGS: dict[str, Setting] = {
    "worktree.baseRef": Setting(
        str, "fresh", "Where a worktree starts: origin's default branch, or `head`.", ("fresh", "head"), live=True
    ),
    "worktree.symlinkDirectories": Setting(
        list, [], "Folders that a worktree shares with the main checkout.", live=True
    ),
    "worktree.sparsePaths": Setting(list, [], "The only folders to check out in a worktree.", live=True),
}

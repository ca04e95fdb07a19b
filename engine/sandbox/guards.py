"""Keeps a command from creating what it may not write. A mount alone cannot: it needs something to sit on."""

from __future__ import annotations

import errno
import fcntl
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

PLACEHOLDER_MODE = 0o1700
"""Marks a placeholder, so that other sessions know it and one that a crash left is cleared later."""
UNMAKEABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)
"""Where Piton cannot make a folder for one of these reasons, neither can a command."""


class Placeholders:
    """Empty folders, which neither git nor checkpoints see.

    Removing one would lift its mount in every sandbox, so each user holds a shared lock and the last one removes it.
    """

    def __init__(self) -> None:
        self.held: dict[Path, int] = {}

    def hold(self, paths: Iterable[Path]) -> None:
        """Make those that are missing. Outer paths come first."""
        for path in paths:
            try:
                while not self._take(path):
                    pass
            except OSError as error:
                if error.errno not in UNMAKEABLE:
                    raise

    def release(self) -> None:
        while self.held:
            path, descriptor = self.held.popitem()
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.listdir(descriptor):  # it has become a real folder
                    os.fchmod(descriptor, path.parent.stat().st_mode & 0o755)
                else:
                    path.rmdir()
            os.close(descriptor)

    def _take(self, path: Path) -> bool:
        """False if another session removed it meanwhile."""
        made = False  # some file systems do not keep the mark
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                path.mkdir(PLACEHOLDER_MODE)
                made = True
        try:
            if not made and path.lstat().st_mode & ~stat.S_ISGID != stat.S_IFDIR | PLACEHOLDER_MODE:
                return True
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except FileNotFoundError:
            return False
        with suppress(OSError):  # a file system without locks
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        if not os.fstat(descriptor).st_nlink:
            os.close(descriptor)
            return False
        self.held[path] = descriptor
        return True


class Watch:
    """Undoes the creation of a path or the replacement of a link. Nothing is deleted: it may be the user's."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._targets = {path: _target(path) for path in sorted(paths)}

    def restore(self) -> list[str]:
        """Says what it set aside."""
        notes = []
        for path, target in self._targets.items():
            if target and _target(path) == target:
                continue
            try:
                if os.path.lexists(path):
                    aside = path.rename(path.with_name(f"{path.name}.blocked-{uuid4().hex[:6]}"))
                    notes.append(f"The sandbox does not let commands write {path}, so it is now {aside.name}.")
                if target:
                    path.symlink_to(target)
            except OSError as error:
                notes.append(f"The command changed {path}, which could not be undone: {error.strerror}. Tell the user.")
        return notes


def _target(path: Path) -> str | None:
    return os.readlink(path) if os.path.islink(path) else None

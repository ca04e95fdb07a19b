"""Reading what is at a path, and putting a version there."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ..change_data import ABSENT, Change, Version, uncovered
from ..data import MEGABYTE, PitonError
from ..files import made_writable, replace_file, replace_with_link, write_user_file
from .store import Store

LARGEST_NAMED_FILE = 100 * MEGABYTE
"""For a file that a file tool writes, which covers every file that one can."""


def status_of(path: str) -> os.stat_result | None:
    """None if nothing is there. What lies behind a link to a folder is somewhere else."""
    parent = os.path.dirname(path)
    try:
        return os.lstat(path) if os.path.realpath(parent) == parent else None
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_version(path: str, status: os.stat_result, store: Store, limit: int = LARGEST_NAMED_FILE) -> Version:
    """Also stores the content."""
    mode = stat.S_IMODE(status.st_mode)
    try:
        if stat.S_ISDIR(status.st_mode):
            return Version("folder", mode)
        if stat.S_ISLNK(status.st_mode):
            return Version("link", 0, store.put(os.fsencode(os.readlink(path))))
        if not stat.S_ISREG(status.st_mode):
            return uncovered("not a regular file")
        if status.st_size <= limit:
            # The flags hold if it has just been swapped for a link or a pipe.
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return Version("file", mode, store.put(file.read()))
    except OSError as error:
        return uncovered((error.strerror or "unreadable").lower())
    return uncovered(f"over {limit // MEGABYTE} MB")


def current_version(path: str, store: Store) -> Version:
    try:
        status = status_of(path)
    except OSError as error:
        return uncovered((error.strerror or "unreadable").lower())
    return read_version(path, status, store) if status else ABSENT


def write_changes(changes: Iterable[Change], store: Store, rescue_folder: Path) -> dict[str, str]:
    """Take each path from `before` to `after`, and return why any was left. One that is at neither is never touched."""
    ordered = sorted(changes)
    with made_writable(map(Path, _closed_parents(ordered)), rescue_folder):
        return _write_in_order(ordered, store, rescue_folder)


def _write_in_order(ordered: list[Change], store: Store, rescue_folder: Path) -> dict[str, str]:
    failures: dict[str, str] = {}

    def attempt(action: Callable[[Change], None], change: Change) -> None:
        if change.path not in failures:
            try:
                action(change)
            except (OSError, PitonError) as error:
                failures[change.path] = getattr(error, "strerror", None) or str(error)

    def open_folder(change: Change) -> None:
        if current_version(change.path, store) == change.before:
            os.chmod(change.path, change.before.mode | stat.S_IRWXU)

    def clear(change: Change) -> None:
        """Remove what a rename cannot replace."""
        current = current_version(change.path, store)
        if current.kind == "folder" == change.before.kind != change.after.kind:
            os.rmdir(change.path)
        elif (
            current == change.before != ABSENT
            and change.after.kind in ("absent", "folder")
            and current.kind != "folder"
        ):
            os.unlink(change.path)

    def create(change: Change) -> None:
        current = current_version(change.path, store)
        if current == change.after or current.kind == change.after.kind == "folder":
            return
        cleared = current == ABSENT and "folder" in change.kinds
        if _is_halfway(change, current):
            change = change._replace(before=current)
        if current != change.before and not cleared:
            raise PitonError("it has just changed again")
        _put(change, store, rescue_folder)

    for change in ordered:
        if change.before.kind == "folder":
            attempt(open_folder, change)
    for change in reversed(ordered):
        attempt(clear, change)
    for change in ordered:
        attempt(create, change)
    for change in reversed(ordered):
        final = change.before if change.path in failures else change.after
        if final.kind == "folder" == current_version(change.path, store).kind:
            with suppress(OSError):
                os.chmod(change.path, final.mode)
    return failures


def _is_halfway(change: Change, current: Version) -> bool:
    """A file's content and its mode are set apart, and a kill can come between."""
    ends = (change.before, change.after)
    has_mode = any(current.mode in (end.mode, end.mode | stat.S_IWUSR) for end in ends)
    return change.kinds == {"file"} == {current.kind} and has_mode and any(current.digest == end.digest for end in ends)


def _closed_parents(changes: list[Change]) -> list[str]:
    """The read-only folders that these changes are in."""
    parents = {os.path.dirname(change.path) for change in changes} - {change.path for change in changes}
    real = (folder for folder in parents if os.path.isdir(folder) and os.path.realpath(folder) == folder)
    return [folder for folder in real if not os.access(folder, os.W_OK)]


def _put(change: Change, store: Store, rescue_folder: Path) -> None:
    path, wanted = Path(change.path), change.after
    if os.path.realpath(path.parent) != str(path.parent):
        raise OSError(errno.ELOOP, "its folder is now a link")
    path.parent.mkdir(parents=True, exist_ok=True)
    if wanted.kind == "folder":
        path.mkdir(0o700)
    elif wanted.kind == "link":
        replace_with_link(path, os.fsdecode(store.get(wanted.digest)), rescue_folder)
    elif change.before.kind == "file" and (change.in_place or path.stat().st_nlink == 1):
        if wanted.digest != change.before.digest:
            content = store.get(wanted.digest)
            if not os.access(path, os.W_OK):
                path.chmod(change.before.mode | stat.S_IWUSR)
            write_user_file(path, content, rescue_folder)
        if stat.S_IMODE(path.stat().st_mode) != wanted.mode:
            path.chmod(wanted.mode)
    else:  # other names of what is there now belong to another file, and must keep its content
        replace_file(path, store.get(wanted.digest), wanted.mode, rescue_folder)

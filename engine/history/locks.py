"""Which process may write a log: the one that holds a lock on its file. The kernel frees that even after a kill."""

from __future__ import annotations

import fcntl
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..files import private_opener

_held: dict[Path, BinaryIO] = {}


def claim(path: Path) -> bool:
    """False if another process has it. A file that is missing is made."""
    if path not in _held:
        file = open(path, "ab", opener=private_opener)  # noqa: SIM115
        if not _lock(file, fcntl.LOCK_EX):
            file.close()
            return False
        _held[path] = file
    return True


def release(path: Path) -> None:
    if file := _held.pop(path, None):
        file.close()


def is_live(path: Path) -> bool:
    """In this process or another."""
    with suppress(OSError), path.open("rb") as file:
        return not _lock(file, fcntl.LOCK_SH)
    return False


def is_live_elsewhere(path: Path) -> bool:
    return path not in _held and is_live(path)


def _lock(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except OSError as error:  # a file system without locks must still hold sessions
        return not isinstance(error, BlockingIOError)
    return True

"""Whether another session was changing the same folders at the same time."""

from __future__ import annotations

import fcntl
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from ..files import private_opener
from .archive import DAY_SECONDS


class Peers:
    """Each session keeps a file here. It is locked while the session works, and its time says when it last did."""

    def __init__(self, folder: Path, roots: list[str]) -> None:
        self._path = folder / uuid4().hex
        self._file = open(self._path, "wb", buffering=0, opener=private_opener)  # noqa: SIM115
        self.work_in(roots)
        os.utime(self._file.fileno(), (0, 0))

    def work_in(self, roots: list[str]) -> None:
        self._roots, content = list(map(Path, roots)), json.dumps(roots).encode()
        os.pwrite(self._file.fileno(), content, 0)
        self._file.truncate(len(content))

    def set_working(self, working: bool) -> None:
        os.utime(self._file.fileno())
        fcntl.flock(self._file, fcntl.LOCK_EX if working else fcntl.LOCK_UN)

    def worked_since(self, seconds: float) -> bool:
        for path in self._path.parent.iterdir():
            with suppress(OSError, ValueError), path.open("rb") as file:
                theirs = [] if path == self._path else list(map(Path, json.load(file)))
                if any(a.is_relative_to(b) or b.is_relative_to(a) for a in theirs for b in self._roots):
                    try:
                        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    except BlockingIOError:
                        return True
                    if os.fstat(file.fileno()).st_mtime >= seconds:
                        return True
        return False

    def close(self) -> None:
        """Our own file stays a while if we worked, as a step that overlapped may not have ended yet."""
        self._file.close()
        forget_before = time.time() - DAY_SECONDS
        for path in self._path.parent.glob("*"):
            with suppress(OSError):
                if (worked := path.stat().st_mtime) < forget_before and (worked or path == self._path):
                    path.unlink()

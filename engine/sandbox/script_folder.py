"""Where the shells of all sessions keep their scripts. Those also run unconfined, so every sandbox hides it."""

from __future__ import annotations

import os
import stat
import tempfile
from pathlib import Path


def script_folder() -> Path:
    return Path(tempfile.gettempdir(), f"piton-shells-{os.geteuid()}")


def claim(folder: Path) -> None:
    """Make it, or check it: its name can be guessed, so another user could have been first."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
        raise PermissionError(f"{folder} is not a folder of yours. Remove it, or set TMPDIR to another place")

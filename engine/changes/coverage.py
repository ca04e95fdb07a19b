"""What a scan passes over, and why. docs/rewind.md lists the same."""

from __future__ import annotations

import os
from pathlib import Path

from ..change_data import Version, uncovered
from ..data import MEGABYTE
from .ignore import Ignores

LARGEST_FILE = 10 * MEGABYTE
LARGEST_IGNORED_FILE = MEGABYTE
MOST_BYTES_A_SCAN = 512 * MEGABYTE
MOST_PATHS = 100_000
SPARE_PATHS = 20_000
"""Beyond those, for what is made later: in a tree past the limit, new files would otherwise never be covered."""
TOO_MANY = uncovered(f"past {MOST_PATHS:,} files")


class Coverage:
    """One scan's."""

    def __init__(self, roots: list[str], home: Path, *, is_first: bool) -> None:
        self.most_paths = MOST_PATHS if is_first else MOST_PATHS + SPARE_PATHS
        self._home, self._ignores = home, Ignores(roots, home / ".config/git/ignore")
        self._bytes_left = MOST_BYTES_A_SCAN

    def refuse_folder(self, folder: str) -> Version | None:
        if self._home.is_relative_to(os.path.dirname(folder)):
            return uncovered("in the home folder")
        return uncovered("ignored") if self._ignores.ignores(folder, is_folder=True) else None

    def refuse_file(self, path: str, size: int, old: Version, known_paths: int) -> Version | None:
        """One that is not refused counts towards the scan's bytes."""
        was_covered = old.kind == "file"
        if size > LARGEST_FILE:
            return uncovered(f"over {LARGEST_FILE // MEGABYTE} MB")
        if size > LARGEST_IGNORED_FILE and not was_covered and self._ignores.ignores(path, is_folder=False):
            return uncovered(f"ignored and over {LARGEST_IGNORED_FILE // MEGABYTE} MB")
        if known_paths > MOST_PATHS + SPARE_PATHS and not was_covered:
            return TOO_MANY
        if size > self._bytes_left:
            return uncovered(f"past {MOST_BYTES_A_SCAN // MEGABYTE} MB of files")
        self._bytes_left -= size
        return None

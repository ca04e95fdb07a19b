"""What git would ignore, worked out without running git, and in folders that have no repository too."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..config.project import Project

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

VERSION_CONTROL = {".git", ".hg", ".svn", ".jj"}
# Tools make these again, and they are huge long before anyone has written a .gitignore.
GENERATED = {"node_modules", ".venv", "__pycache__", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache"}

Rules = list[tuple[str, "GitIgnoreSpec"]]


class Ignores:
    """One scan's view of the ignore files."""

    def __init__(self, roots: list[str], global_file: Path) -> None:
        self._tops = {str(Project.find(Path(root)).root) for root in roots}
        self._global_file = str(global_file)
        self._rules: dict[str, Rules] = {}
        # Someone who works in an ignored folder wants it covered, so the rules above it do not count.
        self._tops |= {root for root in roots if root not in self._tops and self.ignores(root, is_folder=True)}
        self._rules = {}

    def ignores(self, path: str, is_folder: bool) -> bool:
        folder, name = os.path.split(path)
        if is_folder and name in GENERATED:
            return True
        for base, spec in reversed(self._rules_in(folder)):
            verdict = spec.check_file(path[len(base) :].lstrip("/") + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def _rules_in(self, folder: str) -> Rules:
        if folder not in self._rules:
            is_top = folder in self._tops or folder == "/"
            files = [self._global_file, f"{folder}/.git/info/exclude"] if is_top else []
            own = [(folder, spec) for file in (*files, f"{folder}/.gitignore") if (spec := _read(file))]
            self._rules[folder] = own if is_top else self._rules_in(os.path.dirname(folder)) + own
        return self._rules[folder]


def _read(file: str) -> GitIgnoreSpec | None:
    with suppress(OSError):
        if os.path.isfile(file):
            return _compile(Path(file).read_text(encoding="utf-8-sig", errors="surrogateescape"))
    return None


@lru_cache(maxsize=512)
def _compile(text: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    from ..path_patterns import gitignore

    patterns = []
    for line in text.split("\n"):
        # In git `data/**` matches what is in the folder but not the folder, which pathspec must be told.
        with suppress(ValueError, re.error):  # as in git, a bad line costs only itself
            patterns += gitignore([re.sub(r"/\*\*$", "/**/*", line)]).patterns
    return GitIgnoreSpec(patterns, backend="simple")

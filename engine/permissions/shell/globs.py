"""Expand a glob as the shell will, within a bound."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase

from .allowance import LONGEST_PATH
from .scope import Word

MOST_ENTRIES = 10_000


class TooMany(Exception):
    pass


def expand(word: Word, cwd: str | None) -> list[Word]:
    if word.glob is None or not word.known:
        return [word]
    is_lost = len(word.glob) > LONGEST_PATH or (cwd is None and not word.glob.startswith("/"))
    if is_lost or re.search(r"\[[:=.].*[:=.]\]", word.glob):  # fnmatch knows no character classes
        return [word._replace(known=False)]
    try:
        names = _Expansion(cwd or "/").names(word.glob.replace("[^", "[!"))
    except TooMany:
        return [word._replace(known=False)]
    return [Word(name, glob=word.glob) for name in names] or [word]


class _Expansion:
    def __init__(self, cwd: str) -> None:
        self._cwd, self._seen = cwd, 0

    def names(self, pattern: str) -> list[str]:
        *folders, last = pattern.split("/")
        starts = [""]
        for segment in folders:
            # zsh, and bash with globstar, let ** cross folders.
            step = self._below if segment in ("**", "***") else self._folders
            starts = [found for start in starts for found in step(start, segment)]
        names = (start + name for start in starts for name in self._matching(start, last))
        return sorted(name for name in names if name and os.path.lexists(os.path.join(self._cwd, name)))

    def _folders(self, start: str, segment: str) -> list[str]:
        return [f"{start}{name}/" for name in self._matching(start, segment)]

    def _below(self, start: str, segment: str) -> list[str]:
        found = [start]
        for folder in found:
            if folder == start or segment == "***" or not os.path.islink(os.path.join(self._cwd, folder[:-1])):
                found += [name for name in self._folders(folder, "*") if os.path.isdir(os.path.join(self._cwd, name))]
        return found

    def _matching(self, start: str, segment: str) -> list[str]:
        if not re.search(r"[*?\[]", segment):
            return [segment]
        names: list[str] = []
        with suppress(OSError):
            names = [*os.listdir(os.path.join(self._cwd, start)), ".."]  # bash before 5.2 lets .* match the parent
        self._seen += len(names)
        if self._seen > MOST_ENTRIES:
            raise TooMany
        return [name for name in names if (segment[0] == "." or name[0] != ".") and fnmatchcase(name, segment)]

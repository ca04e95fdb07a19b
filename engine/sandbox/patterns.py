"""Paths as settings and rules spell them, and the files that a wildcard stands for now. A mount needs a real path."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import NamedTuple

WILDCARD = re.compile(r"(?<!\\)[*?\[]")
SETTLED_NS = 2_000_000_000
"""A folder that changed more lately than this could change again without a new time stamp."""

Parts = tuple[str, ...]


class Pattern(NamedTuple):
    base: Path
    parts: Parts = ()
    """From the first wildcard on. None are left for a plain path."""
    exceptions: tuple[Pattern, ...] = ()

    @classmethod
    def below(cls, anchor: Path, text: str) -> Pattern:
        parts = [part for part in text.replace("\0", "").split("/") if part not in ("", ".")]
        while parts[-1:] == ["**"]:
            parts.pop()
        plain = next((index for index, part in enumerate(parts) if WILDCARD.search(part)), len(parts))
        base = anchor.joinpath(*(re.sub(r"\\(.)", r"\1", part) for part in parts[:plain]))
        return cls(Path(os.path.normpath(base)), tuple(parts[plain:]))

    @classmethod
    def of_setting(cls, text: str, anchor: Path, home: Path) -> Pattern:
        text = text.strip()
        if text == "~" or text.startswith("~/"):
            return cls.below(home, text[1:])
        return cls.below(Path("/") if text.startswith("/") else anchor, text)

    @classmethod
    def of_rule(cls, text: str, anchor: Path, home: Path, cwd: Path, *, floats: bool) -> Pattern:
        """With `floats`, a lone name counts at any depth, as it does in a deny rule."""
        for prefix, folder in (("//", Path("/")), ("~/", home), ("/", anchor)):
            if text.startswith(prefix):
                return cls.below(folder, text.removeprefix(prefix))
        name = text.removeprefix("./").removesuffix("/**").rstrip("/")
        return cls.below(cwd, f"**/{name}" if floats and "/" not in name and name.strip(".") else text)

    @property
    def by_name(self) -> bool:
        """Whether a match stays one when the folders above it are renamed."""
        return len(self.parts) == 2 and self.parts[0] == "**"

    def __str__(self) -> str:
        return str(self.base.joinpath(*self.parts))


class Finder:
    """Keeps what it saw, so that a later search costs one `stat` a folder."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._seen: dict[tuple[str, frozenset[Parts]], tuple[int, list[str], list[tuple[str, frozenset[Parts]]]]] = {}

    def find(self, patterns: Iterable[Pattern], working: Sequence[Path]) -> set[Path]:
        found: set[Path] = set()
        searches: dict[tuple[Path, tuple[Pattern, ...]], set[Parts]] = {}
        for pattern in patterns:
            if not pattern.parts:
                found.add(pattern.base)
            for base, parts in self._starts(pattern, working):
                searches.setdefault((base, pattern.exceptions), set()).add(parts)
        for (base, exceptions), wanted in searches.items():
            matches = set(map(Path, self._walk(str(base), frozenset(wanted))))
            found |= matches - self.find(exceptions, working) if matches else matches
        return found

    def _starts(self, pattern: Pattern, working: Sequence[Path]) -> Iterator[tuple[Path, Parts]]:
        base, parts, _ = pattern
        if parts[:1] == ("**",) and self._home.is_relative_to(base) and base not in working:
            # All of a home folder or a disk is too much to search before each command.
            yield from ((folder, parts) for folder in working if folder.is_relative_to(base))
            yield from ((self._home, parts[1:]), (self._home, ("*", *parts[1:])))
        elif parts:
            yield base, parts

    def _walk(self, top: str, wanted: frozenset[Parts]) -> Iterator[str]:
        pending, now = [(top, wanted)], time.time_ns()
        while pending:
            key = pending.pop()
            try:
                changed = os.stat(key[0]).st_ctime_ns
                seen = self._seen.get(key)
                if not seen or seen[0] != changed:
                    seen = self._seen[key] = (changed if now - changed > SETTLED_NS else 0, *_look(*key))
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                if _is_ours(key[0]):  # a command could close a folder to have it passed over, and open it again
                    yield key[0]
                continue
            yield from seen[1]
            pending += seen[2]


def _look(folder: str, wanted: frozenset[Parts]) -> tuple[list[str], list[tuple[str, frozenset[Parts]]]]:
    """The matches in a folder, and what is left to look for in each folder below."""
    last, inner, deep = _steps(wanted)
    matches, below = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if last.match(entry.name):
                matches.append(entry.path)
            elif os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                rest = deep if entry.name != ".git" and not entry.is_symlink() else frozenset[Parts]()
                if further := [parts for first, parts in inner if first.match(entry.name)]:
                    rest = rest.union(further)
                if rest:
                    below.append((entry.path, rest))
    return matches, below


@cache
def _steps(wanted: frozenset[Parts]) -> tuple[re.Pattern[str], list[tuple[re.Pattern[str], Parts]], frozenset[Parts]]:
    """The names that end a match, those that lead on to one, and the patterns that hold at any depth."""
    here = set()
    for parts in wanted:
        while parts[0] == "**":
            parts = parts[1:]
        here.add(parts)
    last = _names(parts[0] for parts in here if len(parts) == 1)
    inner = [(_names(parts[:1]), parts[1:]) for parts in here if len(parts) > 1]
    return last, inner, frozenset(parts for parts in wanted if parts[0] == "**")


def _names(globs: Iterable[str]) -> re.Pattern[str]:
    unescaped = (re.sub(r"\\(.)", lambda found: re.sub(r"[*?\[]", r"[\g<0>]", found[1]), glob) for glob in globs)
    return re.compile("|".join(translate(glob.replace("[^", "[!")) for glob in unescaped) or "(?!)", re.IGNORECASE)


def _is_ours(folder: str) -> bool:
    try:
        return os.stat(folder).st_uid == os.geteuid()
    except OSError:  # the folder above can be listed but not entered
        return True

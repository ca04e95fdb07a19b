"""The project's paths, for `@`. A look-up stops once it has enough, and the next key goes on from there."""

from __future__ import annotations

import os
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from heapq import merge
from itertools import accumulate, islice
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

MOST_FILES = 200_000
MOST_LISTED = 5000
MOST_LOOKED_AT = 50_000
MOST_SORTED = 10_000


class FileIndex:
    def __init__(self, files: Collection[str]) -> None:
        paths = {file for file in files if file.isprintable() and '"' not in file}
        self.is_cut = len(files) > MOST_FILES
        """Whether the project has files that are not listed."""
        folders = {path.rpartition("/")[0] for path in paths}
        while folders := folders - {""}:
            paths.update(f"{folder}/" for folder in folders)
            folders = {folder.rpartition("/")[0] for folder in folders}
        # Sorting them all at once would keep the interpreter from the screen.
        by_length: defaultdict[int, list[str]] = defaultdict(list)
        for path in paths:
            by_length[len(path)].append(path)
        self._paths = [path for length in sorted(by_length) for path in _sorted_in_pieces(by_length[length])]
        whole = _Lines([path.lower() for path in self._paths])
        names = _Lines([path.rstrip("/").rpartition("/")[2] for path in whole.lines])
        ways = (names.starting, names.holding, whole.holding, names.spelling, whole.spelling)
        self._tiers = [_Tier(way, len(paths)) for way in ways]

    @classmethod
    def scan(cls, folder: Path, env: Mapping[str, str], respect_ignores: bool) -> FileIndex:
        """This blocks."""
        import rapidfuzz.process  # noqa: F401  # so that the first look-up need not wait for it

        from .tools.base import ToolError
        from .tools.ripgrep import find_ripgrep

        try:
            argv = [find_ripgrep(env), "--no-config", "--files", "--hidden", "--no-require-git", "--glob=!.git"]
            argv += [] if respect_ignores else ["--no-ignore"]
            with Popen(argv, cwd=folder, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as process:
                files = [os.fsdecode(line[:-1]) for line in islice(process.stdout or (), MOST_FILES + 1)]
                process.kill()
        except (ToolError, OSError):
            files = []
        return cls(files)

    def find(self, query: str, most: int) -> list[str]:
        """The path itself, names that start with it, names and paths that hold it, then its letters in order."""
        query = query.lower()
        holding = (self._paths[index] for index in self._tiers[2].matches(query, most))
        found = dict.fromkeys(path for path in holding if path.lower() == query)
        for tier in self._tiers:
            if len(found) < most:
                found |= dict.fromkeys(self._paths[index] for index in tier.matches(query, most))
        return list(found)[:most]


class _Tier:
    """One way to match. A longer query can only match fewer, so typing one looks at each path once."""

    def __init__(self, way: Callable[[str, int, int], Iterator[int]], count: int) -> None:
        self._way, self._count = way, count
        self._query, self._seen = "", 0
        self._found: list[int] = []

    def matches(self, query: str, most: int) -> list[int]:
        if not query.startswith(self._query):
            self._found, self._seen = [], 0
        self._query, self._found = query, [index for at in self._found for index in self._way(query, at, at + 1)]
        if len(self._found) < most:
            self._found += islice(self._way(query, self._seen, self._count), most - len(self._found))
            self._seen = self._found[-1] + 1 if len(self._found) == most else self._count
        return self._found


class _Lines:
    """Each method yields the indices of the lines that match, from `first` and before `end`."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self._text = "\n" + "\n".join(lines)
        self._starts = array("L", accumulate((len(line) + 1 for line in lines), initial=0))

    def starting(self, part: str, first: int, end: int) -> Iterator[int]:
        return self.holding(f"\n{part}", first, end)

    def holding(self, part: str, first: int, end: int) -> Iterator[int]:
        while first < end and (at := self._text.find(part, self._starts[first], self._starts[end])) >= 0:
            first = bisect_right(self._starts, at)
            yield first - 1

    def spelling(self, letters: str, first: int, end: int) -> Iterator[int]:
        from rapidfuzz import process
        from rapidfuzz.distance import LCSseq

        lines = self.lines[first:end]
        matches = process.extract_iter(letters, lines, scorer=LCSseq.similarity, score_cutoff=len(letters))
        return (first + int(index) for *_, index in matches)


def _sorted_in_pieces(paths: list[str]) -> Iterable[str]:
    return merge(*(sorted(paths[at : at + MOST_SORTED]) for at in range(0, len(paths), MOST_SORTED)))


def folder_entries(typed: str, cwd: Path, home: Path) -> list[str]:
    """The paths that continue a typed one, as a shell would complete it."""
    folder, slash, start = typed.rpartition("/")
    place = str(home) + folder[1:] if folder.partition("/")[0] == "~" else folder + slash
    with suppress(OSError, ValueError), os.scandir(cwd / place) as entries:
        near = islice(entries, MOST_LOOKED_AT)  # this runs at every key
        fitting = (e for e in near if e.name.lower().startswith(start.lower()) and (start or e.name[0] != "."))
        names = [entry.name + "/" * entry.is_dir() for entry in islice(fitting, MOST_LISTED)]
        return [folder + slash + name for name in sorted(names, key=str.lower) if name.isprintable()]
    return []

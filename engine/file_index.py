"""The project's paths, for `@`. A look-up stops as soon as it has enough, so it can run on every key."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, chain, islice
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

MOST_FILES = 200_000
MOST_LISTED = 5000


class FileIndex:
    def __init__(self, files: Iterable[str]) -> None:
        paths = {file for file in files if file.isprintable() and '"' not in file}
        folders = {path.rpartition("/")[0] for path in paths}
        while folders := folders - {""}:
            paths.update(f"{folder}/" for folder in folders)
            folders = {folder.rpartition("/")[0] for folder in folders}
        self._paths = sorted(sorted(paths), key=len)
        self._whole = _Lines([path.lower() for path in self._paths])
        self._names = _Lines([path.rstrip("/").rpartition("/")[2] for path in self._whole.lines])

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
                files = [os.fsdecode(line[:-1]) for line in islice(process.stdout or (), MOST_FILES)]
                process.kill()
        except (ToolError, OSError):
            files = []
        return cls(files)

    def find(self, query: str, most: int) -> list[str]:
        """Names that start with it, names and paths that hold it, then those with its letters in order."""
        query, found = query.lower(), {}
        tiers = (
            self._whole.holding(f"\n{query}\n"),
            self._names.holding(f"\n{query}"),
            self._names.holding(query),
            self._whole.holding(query),
            self._names.spelling(query, most),
            self._whole.spelling(query, most),
        )
        for index in chain(*tiers):
            found[self._paths[index]] = None
            if len(found) == most:
                break
        return list(found)


class _Lines:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self._text = "\n" + "\n".join(lines) + "\n"
        self._starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def holding(self, part: str) -> Iterator[int]:
        at = 0
        while (at := self._text.find(part, at)) >= 0 and (index := bisect_right(self._starts, at) - 1) < len(
            self.lines
        ):
            yield index
            at = self._starts[index + 1]

    def spelling(self, letters: str, most: int) -> Iterator[int]:
        from rapidfuzz import process
        from rapidfuzz.distance import LCSseq

        matches = process.extract_iter(letters, self.lines, scorer=LCSseq.similarity, score_cutoff=len(letters))
        yield from (int(index) for *_, index in islice(matches, most))


def folder_entries(typed: str, cwd: Path, home: Path) -> list[str]:
    """The paths that continue a typed one, as a shell would complete it."""
    folder, slash, start = typed.rpartition("/")
    place = str(home) + folder[1:] if folder.partition("/")[0] == "~" else folder + slash
    with suppress(OSError, ValueError), os.scandir(cwd / place) as entries:
        fitting = (e for e in entries if e.name.lower().startswith(start.lower()) and (start or e.name[0] != "."))
        names = [entry.name + "/" * entry.is_dir() for entry in islice(fitting, MOST_LISTED)]
        return [folder + slash + name for name in sorted(names, key=str.lower) if name.isprintable()]
    return []

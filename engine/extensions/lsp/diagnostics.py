"""The errors and warnings that a server has published, and which of them the model has yet to hear of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...data import Json

SEVERITIES = {1: "error", 2: "warning"}
LONGEST_MESSAGE = 400


class Diagnostic(NamedTuple):
    text: str
    """What identifies it, since an edit above it changes its line."""
    line: int
    column: int


class Diagnostics:
    def __init__(self) -> None:
        self._current: dict[Path, list[Diagnostic]] = {}
        self._known: dict[Path, Counter[str]] = {}
        self.as_found: set[Path] = set()
        """The files that were opened since the last edit, so that what is wrong with them is not news."""

    def publish(self, path: Path, published: list[Json]) -> None:
        current = self._current[path] = list(filter(None, map(_diagnostic, published)))
        texts = Counter(each.text for each in current)
        self._known[path] = texts if path in self.as_found else self._known.get(path, Counter()) & texts

    def take_new(self, path: Path) -> Iterator[Diagnostic]:
        current, known = self._current.get(path, []), self._known.get(path, Counter())
        self._known[path] = Counter(each.text for each in current)
        for each in current:
            known[each.text] -= 1
            if known[each.text] < 0:
                yield each


def _diagnostic(published: Json) -> Diagnostic | None:
    if not (severity := SEVERITIES.get(published.get("severity") or 1)):
        return None
    start, message = published["range"]["start"], " ".join(published["message"].split())[:LONGEST_MESSAGE]
    code = f" [{str(published['code'])[:80]}]" if published.get("code") else ""
    return Diagnostic(f"{severity}: {message}{code}", start["line"] + 1, start["character"] + 1)

"""The record of changes for one line of work: a session, and those that /clear began from it.

docs/sessions.md describes the entries.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..change_data import Change
from ..data import Json, PitonError
from ..history.jsonl import append_lines, decode_lines

FORMAT_VERSION = 1


@dataclass
class Line:
    """Whose entries count. Sessions that share a journal can also be resumed apart."""

    session: str
    earlier: dict[str, int]
    """The sessions that led to this one, each with the time when it was left."""

    def holds(self, entry: Json) -> bool:
        return entry["session"] == self.session or entry["time"] <= self.earlier.get(entry["session"], 0)


class Journal:
    def __init__(self, path: Path, line: Line) -> None:
        self.path = path
        self._line = line
        try:
            rows, _ = decode_lines(path.read_bytes(), keep_surrogates=True)
        except FileNotFoundError:
            rows = []
        if any(row.get("formatVersion", 0) > FORMAT_VERSION for row in rows):
            raise PitonError(f"{path} was written by a newer Piton")
        self.entries: list[Json] = [
            row | {"changes": list(map(Change.from_json, row.get("changes", ())))} for row in rows
        ]

    def add(self, kind: str, time: int, **fields: object) -> None:
        entry: Json = {"kind": kind, "time": time, "session": self._line.session}
        fields |= {"formatVersion": None if self.entries else FORMAT_VERSION}
        entry |= {name: value for name, value in fields.items() if value}
        # In ASCII, which carries file names that are not UTF-8.
        append_lines(self.path, [json.dumps(entry, separators=(",", ":"))])
        self.entries.append({"changes": []} | entry)

    def changes(self, since: int, until: int | None = None, *, restores: bool = True) -> Iterator[Change]:
        """In order, all but the user's own."""
        failed = {entry["of"]: set(entry.get("failed", ())) for entry in self.entries if entry["kind"] == "restored"}
        kinds = ("step", "restore") if restores else ("step",)
        for entry in filter(self._line.holds, self.entries):
            if entry["kind"] in kinds and since < entry["time"] < (until or entry["time"] + 1):
                left = failed.get(entry["time"], ())
                yield from (change for change in entry["changes"] if change.path not in left)

    def last(self, *kinds: str) -> Json | None:
        return next((entry for entry in reversed(self.entries) if entry["kind"] in kinds), None)

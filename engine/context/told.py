"""What the model has been told, worked out from the rows since the last system prompt."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..data import Json
from ..history.fold import blocks_of, is_prefix, text_of
from ..history.sent import since_prefix
from .memory_files import MemoryFile, digest

SECTION = re.compile(r'^<file path="([^\n]*)">\n(.*?)\n</file>', re.DOTALL | re.MULTILINE)


class Told(NamedTuple):
    facts: Json
    files: dict[str, Json]

    @property
    def touched(self) -> list[Path]:
        return [Path(name) for name in dict.fromkeys(file.get("touched") for file in self.files.values()) if name]

    def has(self, file: MemoryFile) -> bool:
        return self.files.get(file.name, {}).get("digest") == digest(file.text)


def told_in(rows: list[Json]) -> Told | None:
    """None before the first system prompt."""
    rows = since_prefix(rows, "facts", "memoryFiles")
    if not rows or not is_prefix(rows[0]):
        return None
    facts: Json = {}
    files: Json = {}
    for row in rows:
        # Early logs have one digest for all the files, and sent them all again when it changed.
        if row.get("facts", {}).get("memory_digest") not in (None, facts.get("memory_digest")):
            text = text_of(row["system"] if is_prefix(row) else blocks_of(row))
            files = entries(MemoryFile(Path(name), "project", body) for name, body in SECTION.findall(text))
        facts |= row.get("facts", {})
        files |= row.get("memoryFiles", {})
    return Told(facts, {name: file for name, file in files.items() if file})


def entries(files: Iterable[MemoryFile]) -> Json:
    """A row's `memoryFiles`. There, null stands for a file that no longer applies."""
    return {
        file.name: {"digest": digest(file.text), "length": len(file.text)}
        | ({"touched": str(file.touched)} if file.touched else {})
        for file in files
    }

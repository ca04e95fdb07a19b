"""What a list of sessions says of each, read from the two ends of its file. Claude Code's are read the same way."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..data import Json
from .fold import blocks_of, text_of
from .jsonl import decode_lines
from .log import LABELS_WITHIN_BYTES
from .shapes import KINDS

FIRST_LINES = 40
LONGEST_TITLE = 200
PREVIEWED_BYTES = 400_000
# What Claude Code writes as the user, about slash commands, the shell and itself.
INJECTED = re.compile(r"\s*<(?:command-|local-command-|bash-|system-reminder|task-notification|ide_)")


class Stored(NamedTuple):
    modified: float
    path: str
    size: int


class Summary(NamedTuple):
    path: Path
    modified: float
    folder: str
    """Empty where it is not known."""
    branch: str
    name: str
    """The one that the user gave."""
    title: str
    is_foreign: bool = False

    def is_in(self, folder: Path) -> bool:
        """Folders can share a slug: a-b and a/b do, and so do any two names of one length outside ASCII."""
        return self.folder in ("", str(folder)) or "\ufffd" in self.folder


def stored_in(folders: Iterable[Path]) -> list[Stored]:
    """The newest first."""
    found = []
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith(".jsonl") and not entry.name.startswith("agent-") and entry.is_file():
                    status = entry.stat()
                    found.append(Stored(status.st_mtime, entry.path, status.st_size))
    return sorted(found, reverse=True)


def summarise(stored: Stored) -> Summary:
    start: Json = {}
    prompt, tail = "", b""
    with suppress(OSError), open(stored.path, "rb") as file:
        for row in _first_rows(file):
            start = {name: value for name, value in row.items() if isinstance(value, str)} | start
            if row.get("type") == "user" and (prompt := said_in(row)):
                break
        file.seek(max(0, stored.size - LABELS_WITHIN_BYTES))
        tail = file.read()

    def latest(field: str) -> str:
        return _last_value(tail, field) or start.get(field, "")

    name, folder = one_line(latest("customTitle")), latest("relocatedCwd") or start.get("cwd", "")
    title = name or one_line(latest("aiTitle") or prompt)
    return Summary(Path(stored.path), stored.modified, folder, start.get("gitBranch", ""), name, title)


def summary_of(path: Path) -> Summary:
    return summarise(Stored(0, str(path), os.path.getsize(path)))


def excerpts(path: Path, words: list[str], most: int) -> list[tuple[str, str]]:
    """Who said what: the last messages that hold one of the words, or else the last of all."""
    try:
        with path.open("rb") as file:
            file.seek(0 if words else max(0, os.fstat(file.fileno()).st_size - PREVIEWED_BYTES))
            lines = file.readlines()
    except OSError:
        return []
    rows = (row for line in reversed(lines) if b'"role"' in line for row in decode_lines(line)[0])
    messages = ((row["type"], text) for row in rows if (text := said_in(row)))
    found = list(islice((said for said in messages if not words or any(w in said[1].lower() for w in words)), most))
    return excerpts(path, [], most) if words and not found else found[::-1]


def said_in(row: Json) -> str:
    """The text of a prompt or an answer, in a row that has not been checked."""
    if row.get("type") not in ("user", "assistant") or not KINDS["user"](row):
        return ""
    text = text_of(blocks_of(row)).strip()
    is_hidden = row.get("isMeta") or row.get("isSidechain") or row.get("isCompactSummary") or INJECTED.match(text)
    return "" if is_hidden else text


def one_line(text: str) -> str:
    return " ".join(text[: 10 * LONGEST_TITLE].split())[:LONGEST_TITLE]


def _first_rows(file: BinaryIO) -> Iterator[Json]:
    return (row for line in islice(file, FIRST_LINES) for row in decode_lines(line)[0])


def _last_value(content: bytes, field: str) -> str:
    if (at := content.rfind(f'"{field}":'.encode())) < 0:
        return ""
    line = content[content.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0]
    return next((row[field] for row in decode_lines(line)[0] if isinstance(row.get(field), str)), "")

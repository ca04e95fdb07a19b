"""Private files of one JSON object a line, which are only appended to."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..data import Json, without_surrogates
from ..files import private_opener


def encode(row: Json) -> str:
    """Without spaces, which tools that read transcripts rely on, and without what UTF-8 and the API refuse."""
    return without_surrogates(json.dumps(row, ensure_ascii=False, separators=(",", ":")))


def append_lines(path: Path, lines: list[str]) -> None:
    with open(path, "a+b", opener=private_opener) as file:
        size = os.fstat(file.fileno()).st_size
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" * torn + "".join(f"{line}\n" for line in lines).encode())


def decode_lines(content: bytes, *, keep_surrogates: bool = False) -> tuple[list[Json], int]:
    """The rows, and the number of lines that were damaged."""
    rows: list[Json] = []
    damaged = 0
    for line in content.splitlines():
        if not (line := line.strip(b"\0 \t")):
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict):
            rows.append(json.loads(encode(row)) if b"\\ud" in line and not keep_surrogates else row)
        else:
            damaged += 1
    return rows, damaged

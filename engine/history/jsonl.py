"""Private files of one JSON object a line, which are only appended to."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import jiter

from ..data import Json, without_surrogates
from ..files import private_opener

NULS = re.compile(b"\0+")


def encode(row: Json) -> str:
    """Without spaces, which tools that read transcripts rely on, and without what UTF-8 and the API refuse."""
    return without_surrogates(json.dumps(row, ensure_ascii=False, separators=(",", ":")))


def append_lines(path: Path, lines: list[str]) -> None:
    """All or none, so that trying again after a full disk repeats nothing."""
    with open(path, "a+b", buffering=0, opener=private_opener) as file:
        size = os.fstat(file.fileno()).st_size
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        rest = memoryview(b"\n" * torn + "".join(f"{line}\n" for line in lines).encode())
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError:
            with suppress(OSError):
                file.truncate(size)
            raise


def decode_lines(content: bytes | Iterable[bytes], *, keep_surrogates: bool = False) -> tuple[list[Json], int]:
    """The rows, and the number of lines that were damaged."""
    rows: list[Json] = []
    damaged = 0
    for line in filter(bytes.strip, content.splitlines() if isinstance(content, bytes) else content):
        # A crash can leave NULs in place of a line's end, with a whole row after them.
        pieces = NULS.split(line) if b"\0" in line else [line]
        decoded = [row for piece in pieces if (row := _decode(piece, keep_surrogates)) is not None]
        rows += decoded
        damaged += len(decoded) < len(pieces)
    return rows, damaged


def _decode(line: bytes, keep_surrogates: bool) -> Json | None:
    try:
        row = jiter.from_json(line)
    except ValueError:  # it is three times as fast, but refuses lone surrogates, a BOM and deep nesting
        try:
            row = json.loads(line)
            row = row if keep_surrogates else json.loads(encode(row))
        except (ValueError, RecursionError):
            return None
    return row if isinstance(row, dict) else None

"""What the user typed before, for Up and Down at the prompt."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from ..data import Json
from .jsonl import append_lines, decode_lines, encode

NEWEST_BYTES = 4_000_000


def read_prompts(path: Path) -> list[Json]:
    """Oldest first. Claude Code's file has the same form."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - NEWEST_BYTES))
            rows, _ = decode_lines(file.read())
    except OSError:
        return []
    return [row for row in rows if isinstance(row.get("display"), str)]


def load_prompts(path: Path, cwd: Path) -> list[str]:
    return [row["display"] for row in read_prompts(path) if row.get("project") == str(cwd)]


def save_prompt(path: Path, cwd: Path, session_id: str, text: str) -> None:
    row = {"display": text, "timestamp": int(time.time() * 1000), "project": str(cwd), "sessionId": session_id}
    with suppress(OSError):  # the session log reports a disk that cannot be written
        append_lines(path, [encode(row)])

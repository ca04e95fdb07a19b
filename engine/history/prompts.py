"""What the user typed before, for Up and Down at the prompt."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from .jsonl import append_lines, decode_lines, encode

NEWEST_BYTES = 4_000_000


def load_prompts(path: Path, cwd: Path) -> list[str]:
    """This folder's prompts, oldest first."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - NEWEST_BYTES))
            rows, _ = decode_lines(file.read())
    except OSError:
        return []
    return [row["display"] for row in rows if row.get("project") == str(cwd) and isinstance(row.get("display"), str)]


def save_prompt(path: Path, cwd: Path, session_id: str, text: str) -> None:
    row = {"display": text, "timestamp": int(time.time() * 1000), "project": str(cwd), "sessionId": session_id}
    with suppress(OSError):  # the session log reports a disk that cannot be written
        append_lines(path, [encode(row)])

"""What the user typed before, with what they pasted into it."""

from __future__ import annotations

import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..config.paths import Paths
from ..data import Json, Paste
from ..files import write_private
from .jsonl import append_lines, decode_lines, encode

NEWEST_BYTES = 4_000_000


class Draft(NamedTuple):
    display: str = ""
    """With a label for each paste."""
    pastes: tuple[Paste, ...] = ()


class PastPrompt(NamedTuple):
    display: str
    """With a label for each paste."""
    row: Json
    paste_folder: Path

    def pastes(self) -> list[Paste]:
        found = []
        for entry in _paste_entries(self.row):
            content, name = entry.get("content"), str(entry.get("contentHash"))
            if re.fullmatch(r"\w+", name) and not content:
                with suppress(OSError):
                    content = (self.paste_folder / f"{name}.txt").read_bytes().decode(errors="replace")
            content = content if isinstance(content, str) else ""
            found.append(Paste(entry["id"], content, str(entry.get("mediaType") or "") * bool(content)))
        return found


def own_prompts(paths: Paths) -> list[PastPrompt]:
    return _read(paths.prompt_history, paths.pastes)


def claude_prompts(paths: Paths) -> list[PastPrompt]:
    return _read(paths.claude_dir / "history.jsonl", paths.claude_dir / "paste-cache")


def prompt_row(paths: Paths, cwd: Path, session_id: str, display: str, pastes: Iterable[Paste]) -> Json:
    """The pastes are stored apart, and the row names them."""
    row = {"display": display, "timestamp": int(time.time() * 1000), "project": str(cwd), "sessionId": session_id}
    if stored := {str(paste.number): _store(paths, paste) for paste in pastes}:
        row["pastedContents"] = stored
    return row


def save_prompt(paths: Paths, cwd: Path, session_id: str, display: str, pastes: Iterable[Paste]) -> PastPrompt:
    row = prompt_row(paths, cwd, session_id, display, pastes)
    with suppress(OSError):  # the session log reports a disk that cannot be written
        append_lines(paths.prompt_history, [encode(row)])
    return PastPrompt(display, row, paths.pastes)


def paste_names(row: Json) -> set[str]:
    return {str(entry.get("contentHash")) for entry in _paste_entries(row)}


def expire_pastes(paths: Paths, days: int) -> None:
    for file in paths.pastes.glob("*.txt"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > max(days, 1) * 86400:
                file.unlink()


def _paste_entries(row: Json) -> list[Json]:
    entries = listed.values() if isinstance(listed := row.get("pastedContents"), dict) else ()
    return [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("id"), int)]


def _store(paths: Paths, paste: Paste) -> Json:
    content = paste.content.encode(errors="replace")
    name = hashlib.sha256(content).hexdigest()[:16]
    with suppress(OSError):
        if (path := paths.pastes / f"{name}.txt").exists():
            os.utime(path)
        else:
            write_private(path, content)
    kind = {"type": "image", "mediaType": paste.media_type} if paste.media_type else {"type": "text"}
    return {"id": paste.number, **kind, "contentHash": name}


def _read(path: Path, paste_folder: Path) -> list[PastPrompt]:
    """Oldest first."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - NEWEST_BYTES))
            rows, _ = decode_lines(file.read())
    except OSError:
        return []
    return [PastPrompt(row["display"], row, paste_folder) for row in rows if isinstance(row.get("display"), str)]

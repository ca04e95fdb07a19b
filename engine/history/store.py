"""Where session logs are kept, and how one is found again."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from pathlib import Path
from uuid import UUID, uuid4

from ..config.load import Config
from ..data import PitonError
from .listing import stored_in, summarise
from .locks import is_live_elsewhere
from .log import SessionLog
from .unsaved import read_unsaved

LONGEST_SLUG = 200


def slug(folder: Path) -> str:
    """The name of a project's folder of sessions, as the tools that read transcripts expect it."""
    path = unicodedata.normalize("NFC", str(folder))
    plain = re.sub("[^A-Za-z0-9]", "-", path)
    if len(plain) <= LONGEST_SLUG:
        return plain
    code = 0
    for character in path:
        code = (31 * code + ord(character)) % 2**32
    code, digits = min(code, 2**32 - code), ""
    while code:
        code, digit = divmod(code, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{plain[:LONGEST_SLUG]}-{digits or 0}"


def sessions_folder(config: Config) -> Path:
    return config.paths.projects / slug(config.origin.cwd)


def schedule_name(folder: Path | str) -> str:
    """Of the file with a folder's durable prompts. Two folders, such as a-b and a/b, can share a slug."""
    return f"scheduled-{hashlib.sha256(str(folder).encode(errors='replace')).hexdigest()[:16]}.json"


def project_folders(root: Path) -> list[Path]:
    return list(root.glob("*"))


def as_id(text: str) -> str | None:
    try:
        return str(UUID(text.strip()))
    except ValueError:
        return None


def new_log(config: Config, session_id: str | None = None) -> SessionLog:
    if session_id is not None:
        if not (wanted := as_id(session_id)):
            raise PitonError(f"--session-id needs a UUID, such as {uuid4()}.")
        if any(config.paths.projects.glob(f"*/{wanted}.jsonl")):
            raise PitonError(f"There is already a session {wanted}. Go on with it by --resume, or choose another id.")
        session_id = wanted
    path = sessions_folder(config) / f"{session_id or uuid4()}.jsonl"
    return SessionLog(path, config.origin, persists=config.flags.persists)


def latest_log(config: Config, *, drafts_count: bool = False) -> SessionLog:
    """With `drafts_count`, a session that ended before its first prompt was sent can be the one."""
    for stored in stored_in([sessions_folder(config)]):
        summary = summarise(stored)
        if stored.size:
            is_wanted = summary.is_in(config.origin.cwd)
        else:
            typed_in = read_unsaved(summary.path).get("draft", {}).get("project")
            is_wanted = drafts_count and typed_in == str(config.origin.cwd) and not is_live_elsewhere(summary.path)
        if is_wanted:
            return SessionLog.open(summary.path, config.origin)
    raise PitonError(f"There is no session to continue in {config.origin.cwd}. Start one with `piton`.")


def find_log(config: Config, wanted: str) -> SessionLog:
    """One of Piton's own, by its id, to go on in it."""
    if not (session_id := as_id(wanted)):
        raise PitonError(f"{wanted!r} is not a session id.")
    for path in config.paths.projects.glob(f"*/{session_id}.jsonl"):
        if is_live_elsewhere(path):
            raise PitonError(f"The session {session_id} is open in another Piton. Close it there first.")
        return SessionLog.open(path, config.origin)
    raise PitonError(f"There is no session {wanted} in {config.paths.projects}.")

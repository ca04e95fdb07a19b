"""Where session logs are kept, and how one is found again."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path
from uuid import UUID, uuid4

from ..config.load import Config
from ..data import PitonError
from .jsonl import decode_lines
from .log import SessionLog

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


def new_log(config: Config) -> SessionLog:
    return SessionLog(_folder(config) / f"{uuid4()}.jsonl", config.project)


def latest_log(config: Config) -> SessionLog:
    for path in sorted(_folder(config).glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns, reverse=True):
        if _belongs_to(path, config.project.cwd):
            return SessionLog.open(path, config.project)
    raise PitonError(f"There is no session to continue in {config.project.cwd}. Start one with `piton`.")


def find_log(config: Config, wanted: str) -> SessionLog:
    """By id, in any project, or by the path of one of Piton's own logs."""
    if wanted.endswith(".jsonl") and Path(wanted).resolve().is_relative_to(config.paths.projects.resolve()):
        return SessionLog.open(Path(wanted).resolve(), config.project)
    try:
        name = f"{UUID(wanted.strip())}.jsonl"
    except ValueError:
        raise PitonError(f"{wanted!r} is not a session id. Piton prints the id when it exits.") from None
    for path in config.paths.projects.glob(f"*/{name}"):
        return SessionLog.open(path, config.project)
    raise PitonError(f"There is no session {wanted} in {config.paths.projects}.")


def _folder(config: Config) -> Path:
    return config.paths.projects / slug(config.project.cwd)


def _belongs_to(path: Path, cwd: Path) -> bool:
    """Folders can share a slug: a-b and a/b do, and so do any two names of one length outside ASCII."""
    with path.open("rb") as file:
        first = file.readline()
    rows, _ = decode_lines(first)
    written_in = rows[0].get("cwd") if rows else None
    if not isinstance(written_in, str) or "\ufffd" in written_in:
        return bool(first)
    return Path(written_in) == cwd

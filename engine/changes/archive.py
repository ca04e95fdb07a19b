"""A project's folder of checkpoints: its lock, what it remembers between sessions, and cleaning it.

Every session that uses the folder holds a shared lock on it, and cleaning needs the exclusive one.
"""

from __future__ import annotations

import fcntl
import json
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from ..change_data import Version
from ..config.settings_table import SETTINGS
from ..files import private_opener, write_private
from .known import Entry
from .store import MissingSnapshot, Store

LARGEST_STORE = 4 * 2**30
DAY_SECONDS = 86_400
ROWS_PER_PIECE = 500
DIGEST = re.compile(rb"\b[0-9a-f]{64}\b")
MANIFEST = re.compile(rb'"manifest":"([0-9a-f]{64})"')


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.store = Store(folder / "objects")
        self._index, self._size, self._days = folder / "index.json", folder / "size", folder / "days"
        self._lock = open(folder / "lock", "ab", opener=private_opener)  # noqa: SIM115

    def journal_path(self, name: str) -> Path:
        return self.folder / "journals" / f"{name}.jsonl"

    def enter(self) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_SH)
        self.store.room = LARGEST_STORE - self.size

    def leave(self) -> None:
        with suppress(OSError), self._lock:
            if self.store.added_bytes:
                write_private(self._size, b"%d" % (self.size + self.store.added_bytes))

    @property
    def size(self) -> int:
        return _read_number(self._size)

    def keep_for(self, days: int) -> None:
        """Other projects' sessions clean this folder too, and must go by this project's setting."""
        if _read_number(self._days) != days:
            write_private(self._days, b"%d" % days)

    def load_index(self) -> dict[str, Entry]:
        """It only saves reading files again, so one that is damaged or outdated costs nothing else."""
        try:
            held = self.store.digests()
            rows = load_in_pieces(self._index.read_bytes())
            return {path: Entry(Version(*version), tuple(key)) for path, version, key in rows if version[2] in held}
        except (OSError, ValueError, TypeError):
            return {}

    def save_index(self, entries: dict[str, Entry]) -> None:
        rows = (
            (path, version, key) for path, (version, key, _) in entries.items() if key and version.kind != "uncovered"
        )
        write_private(self._index, dump_in_pieces(rows))

    def clean(self, spared: Path | None = None) -> None:
        """At most daily, and only while no session is here: drop old journals, then contents that nothing names."""
        stamp, now, is_full = self.folder / "cleaned", time.time(), self.size > LARGEST_STORE * 0.9
        if stamp.exists() and now - stamp.stat().st_mtime < DAY_SECONDS and not is_full:
            return
        if not self._is_alone():
            return
        try:
            files = [path for path in (*self.folder.glob("journals/*.jsonl"), self._index) if path.exists()]
            oldest_first = sorted((path for path in files if path != spared), key=lambda path: path.stat().st_mtime)
            days = _read_number(self._days) or SETTINGS["cleanupPeriodDays"].default
            expired = sum(now - path.stat().st_mtime > days * DAY_SECONDS for path in oldest_first)
            while True:
                for path in oldest_first[:expired]:
                    path.unlink()
                del oldest_first[:expired]
                size = self.store.keep_only(self._named_by([path for path in files if path.exists()]))
                if size <= LARGEST_STORE * 0.9 or not oldest_first:
                    break
                expired = len(oldest_first) // 2 + 1
            write_private(self._size, b"%d" % size)
            write_private(stamp, b"")
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)

    def copy_journal(self, name: str, to: Archive, new_name: str) -> None:
        """With the contents that it names, for a session that goes on as a copy or in another folder."""
        journal = self.journal_path(name)
        content = journal.read_bytes()
        for digest in self._named_by([journal]) if to.folder != self.folder else ():
            with suppress(MissingSnapshot):
                to.store.put(self.store.get(digest))
        write_private(to.journal_path(new_name), content)

    def remove(self) -> bool:
        """The whole folder, unless a session is using it."""
        if not self._is_alone():
            return False
        shutil.rmtree(self.folder)
        return True

    def _is_alone(self) -> bool:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _named_by(self, files: list[Path]) -> set[str]:
        named: set[bytes] = set()
        for path in files:
            content = path.read_bytes()
            named.update(match[0] for match in DIGEST.finditer(content))
            # Only a step that was cut short still needs the listing that it began from.
            if b'"open":true' in content.rstrip().rpartition(b"\n")[2]:
                for manifest in MANIFEST.findall(content)[-1:]:
                    with suppress(MissingSnapshot):
                        named.update(DIGEST.findall(self.store.get(manifest.decode())))
        return {digest.decode() for digest in named}


@contextmanager
def entered(folder: Path) -> Iterator[Archive]:
    archive = Archive(folder)
    try:
        archive.enter()
        yield archive
    finally:
        archive.leave()


def clean_archives(folder: Path) -> None:
    for lock in folder.glob("*/lock"):
        with suppress(OSError):
            archive = Archive(lock.parent)
            try:
                archive.clean()
            finally:
                archive.leave()


def _read_number(path: Path) -> int:
    try:
        return int(path.read_bytes())
    except (OSError, ValueError):
        return 0


def dump_in_pieces(rows: Iterable[tuple]) -> bytes:
    """A long JSON list, with a line for each piece. In one call, encoding it would hold up every other thread."""
    rest, pieces = iter(rows), []
    while piece := list(islice(rest, ROWS_PER_PIECE)):
        pieces.append(json.dumps(piece, separators=(",", ":"))[1:-1].encode())
    return b"[%b]" % b",\n".join(pieces)


def load_in_pieces(content: bytes) -> Iterator[list]:
    return (row for piece in content[1:-1].split(b",\n") for row in json.loads(b"[%b]" % piece))

"""The session log: an append-only tree of rows, of which the conversation is one path.

docs/sessions.md describes the rows.
"""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from .. import VERSION
from ..config.project import Project
from ..data import Json, Paste, PitonError, ToolView, counted
from ..events import Outcome
from . import locks
from .jsonl import append_lines, decode_lines, encode
from .shapes import is_whole
from .tree import orphans, path_to
from .unsaved import unsaved_path

FORMAT_VERSION = 1
SCRATCH = "tool-results"
# What holds for the whole session, whatever is rewound: each field, and the type of the line that carries it.
LABELS = {
    "customTitle": "custom-title",
    "aiTitle": "ai-title",
    "permissionMode": "permission-mode",
    "prNumber": "pr-link",
    "relocatedCwd": "relocated",
}
# Lists read only this much of a log's end, so the labels are repeated there.
LABELS_WITHIN_BYTES = 64 * 1024


class SessionLog:
    def __init__(self, path: Path, project: Project, *, persists: bool = True) -> None:
        self.path = path
        self.persists = persists
        self.rows: list[Json] = []
        """From the first row to the one where the conversation stands."""
        self.all_rows: list[Json] = []
        """Those of every branch, in the order that they were written."""
        self.labels: Json = {}
        self.problems: list[str] = []
        self.on_write_failure: Callable[[str], None] = self.problems.append
        self.is_failing = False
        self._project = project
        self._unwritten: list[str] = []
        self._bytes_since_labels = LABELS_WITHIN_BYTES
        self._is_batching = False

    @property
    def session_id(self) -> str:
        return self.path.stem

    @cached_property
    def scratch(self) -> Path:
        folder = self.path.with_suffix("") if self.persists else Path(tempfile.mkdtemp(prefix="piton-session-"))
        return folder / SCRATCH

    def inherited_scratch(self) -> list[Path]:
        """That of each session that this one is a copy of, since its rows name the files there."""
        projects = self.path.parent.parent
        return [folder for session in self.earlier for folder in projects.glob(f"*/{session}/{SCRATCH}")]

    @property
    def journal_name(self) -> str:
        """A conversation that /clear began shares the journal of the one before."""
        return next((row["journal"] for row in self.all_rows if "journal" in row), self.session_id)

    @property
    def earlier(self) -> dict[str, int]:
        """The other sessions whose changes count as this one's, each up to a time."""
        return next((row["earlier"] for row in reversed(self.all_rows) if "earlier" in row), {})

    @property
    def saved(self) -> bool:
        return self.persists and bool(self.rows) and not self._unwritten

    @classmethod
    def open(cls, path: Path, project: Project) -> SessionLog:
        """This only reads. The first write claims the file."""
        rows, damaged = read_rows(path)
        if any(isinstance(version := row.get("formatVersion"), int) and version > FORMAT_VERSION for row in rows):
            raise PitonError(f"The session {path} was written by a newer Piton. Upgrade to open it.")
        linked = [row for row in rows if "uuid" in row or "message" in row]
        log = cls(path, project)
        log._load(list(filter(is_whole, linked)), labels_in(rows))
        log.report_damage(path, damaged + len(linked) - len(log.all_rows))
        if not log.problems and orphans(log.all_rows):
            log.problems.append(f"Part of {path} is missing. All that is left was loaded.")
        return log

    def report_damage(self, path: Path, lines: int) -> None:
        if lines:
            self.problems.append(f"{counted(lines, 'damaged line')} of {path} could not be loaded.")

    def adopt(self, rows: list[Json], labels: Json) -> None:
        """Begin as a copy of another log."""
        self._load([row | {"sessionId": self.session_id} for row in rows], labels)
        if rows:
            self._write(map(encode, self.all_rows))

    def path_to(self, row: str | None) -> list[Json]:
        if row is None:
            return []
        for position, candidate in enumerate(self.all_rows):
            if candidate["uuid"] == row:
                return path_to(self.all_rows, position)
        raise PitonError(f"That point of the conversation is missing from {self.path}.")

    def append(self, kind: str, **fields: object) -> Json:
        """Add a row, and return it as it will be read back, so that a resumed request cannot differ."""
        row = {
            "type": kind,
            "uuid": str(uuid4()),
            "parentUuid": self.rows[-1]["uuid"] if self.rows else None,
            "sessionId": self.session_id,
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "cwd": str(self._project.cwd),
            "gitBranch": self._project.branch(),
            "version": VERSION,
            "isSidechain": False,
            **({} if self.all_rows else {"formatVersion": FORMAT_VERSION}),
            **{name: value for name, value in fields.items() if value is not None},
        }
        line = encode(row)
        self.rows.append(json.loads(line))
        self.all_rows.append(self.rows[-1])
        self.labels |= labels_in([row])
        self._write([line])
        return self.rows[-1]

    def label(self, **labels: object) -> None:
        """They wait for the first row, so that a session without a prompt leaves nothing behind."""
        if not labels.items() <= self.labels.items():
            self.labels |= labels
            self._bytes_since_labels = LABELS_WITHIN_BYTES
            if self.all_rows:
                self._write([])

    def add_text(self, text: str, *, meta: bool = False, images: Sequence[Paste] = (), **fields: object) -> None:
        """A user message. `meta` marks text that Piton wrote for the model, which the screen does not show."""
        sources = ({"type": "base64", "media_type": image.media_type, "data": image.content} for image in images)
        content = [*({"type": "image", "source": source} for source in sources), {"type": "text", "text": text}]
        numbers = [image.number for image in images] or None
        self.append(
            "user", message={"role": "user", "content": content}, isMeta=meta or None, imagePasteIds=numbers, **fields
        )

    def add_result(
        self,
        call_id: str,
        content: str | list[Json],
        outcome: Outcome,
        view: ToolView,
        output: Json | str,
        **fields: object,
    ) -> None:
        block = {"type": "tool_result", "tool_use_id": call_id, "content": content or "(no output)"}
        message = {"role": "user", "content": [block if outcome == "done" else block | {"is_error": True}]}
        self.append("user", message=message, toolUseResult=output, outcome=outcome, view=view.to_json(), **fields)

    @contextmanager
    def batched(self) -> Iterator[None]:
        self._is_batching = True
        yield
        self._is_batching = False
        self.flush()

    def claim(self) -> bool:
        """False if another process is writing this log."""
        with suppress(OSError):  # the first write will name the cause
            return not self.persists or locks.claim(self.path)
        return True

    def flush(self) -> None:
        """What cannot be written stays for the next try."""
        if not self._unwritten or self._is_batching:
            return
        try:
            if not locks.claim(self.path):
                raise OSError(0, "another Piton has it open")
            append_lines(self.path, self._unwritten)
        except OSError as error:
            if not self.is_failing:
                self.is_failing = True
                why = f"The session is not being saved to {self.path}: {error.strerror}."
                self.on_write_failure(f"{why} It goes on, and all of it is saved once that is mended.")
        else:
            self._unwritten, self.is_failing = [], False

    def close(self) -> None:
        self.flush()
        with suppress(OSError):
            if not self.all_rows and not self.path.stat().st_size and not unsaved_path(self.path).exists():
                self.path.unlink()
        locks.release(self.path)
        if not self.persists:
            shutil.rmtree(self.scratch.parent, ignore_errors=True)

    def _load(self, rows: list[Json], labels: Json) -> None:
        self.all_rows, self.labels, self.rows = rows, labels, path_to(rows, len(rows) - 1)

    def _write(self, lines: Iterable[str]) -> None:
        if not self.persists:
            return
        for line in lines:
            self._unwritten.append(line)
            self._bytes_since_labels += len(line.encode())
        if self._bytes_since_labels > LABELS_WITHIN_BYTES / 2:
            self._unwritten += (label_line(self.session_id, *label) for label in self.labels.items())
            self._bytes_since_labels = 0
        self.flush()


def read_rows(path: Path) -> tuple[list[Json], int]:
    try:
        with path.open("rb", buffering=2**18) as file:
            return decode_lines(file)
    except OSError as error:
        raise PitonError(f"The session {path} cannot be read: {error.strerror}.") from error


def label_line(session_id: str, field: str, value: object) -> str:
    return encode({"type": LABELS[field], field: value, "sessionId": session_id})


def labels_in(rows: Iterable[Json]) -> Json:
    fields = {kind: field for field, kind in LABELS.items()}
    found = ((field, row.get(field)) for row in rows if (field := fields.get(str(row.get("type")))))
    return {field: value for field, value in found if isinstance(value, int if field == "prNumber" else str)}

"""The session log: an append-only tree of rows, of which the conversation is one path.

docs/sessions.md describes the rows.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from .. import VERSION
from ..config.project import Project
from ..data import Json, Paste, PitonError, ToolView, counted
from ..events import Outcome
from .jsonl import append_lines, decode_lines, encode

FORMAT_VERSION = 1


class SessionLog:
    def __init__(self, path: Path, project: Project) -> None:
        self.path = path
        self.rows: list[Json] = []
        """From the first row to the one where the conversation stands."""
        self.all_rows: list[Json] = []
        """Those of every branch, in the order that they were written."""
        self.problems: list[str] = []
        self.on_write_failure: Callable[[str], None] = self.problems.append
        self._project = project
        self._unwritten: list[str] = []

    @property
    def session_id(self) -> str:
        return self.path.stem

    @property
    def scratch(self) -> Path:
        return self.path.with_suffix("") / "tool-results"

    @property
    def saved(self) -> bool:
        return bool(self.rows) and not self._unwritten

    @classmethod
    def open(cls, path: Path, project: Project) -> SessionLog:
        try:
            rows, damaged = decode_lines(path.read_bytes())
        except OSError as error:
            raise PitonError(f"The session {path} cannot be read: {error.strerror}.") from error
        if any(isinstance(version := row.get("formatVersion"), int) and version > FORMAT_VERSION for row in rows):
            raise PitonError(f"The session {path} was written by a newer Piton. Upgrade to open it.")
        linked = [row for row in rows if isinstance(row.get("uuid"), str)]
        whole = [row for row in linked if _is_whole(row)]
        log = cls(path, project)
        log.all_rows, log.rows = whole, _path_to(whole, len(whole) - 1)
        if damaged := damaged + len(linked) - len(whole):
            log.problems.append(f"{counted(damaged, 'damaged line')} of {path} could not be loaded.")
        return log

    def path_to(self, row: str | None) -> list[Json]:
        if row is None:
            return []
        for position, candidate in enumerate(self.all_rows):
            if candidate["uuid"] == row:
                return _path_to(self.all_rows, position)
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
        self._write(line)
        return self.rows[-1]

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

    def _write(self, line: str) -> None:
        self._unwritten.append(line)
        try:
            append_lines(self.path, self._unwritten)
        except OSError as error:
            if len(self._unwritten) == 1:
                self.on_write_failure(f"The session is not being saved to {self.path}: {error.strerror}.")
        else:
            self._unwritten.clear()


def _is_whole(row: Json) -> bool:
    if row.get("type") not in ("user", "assistant"):
        return True
    content = row["message"].get("content") if isinstance(row.get("message"), dict) else None
    if isinstance(content, list):
        return all(isinstance(block, dict) and "type" in block for block in content)
    return isinstance(content, str)


def _path_to(rows: list[Json], position: int) -> list[Json]:
    positions = {row["uuid"]: position for position, row in enumerate(rows)}
    path = []
    while position >= 0:
        path.append(rows[position])
        parent = rows[position].get("parentUuid")
        if parent is None:
            break
        # Where the parent was lost, the row written before is the best guess.
        position = min(positions.get(str(parent), position), position - 1)
    return path[::-1]

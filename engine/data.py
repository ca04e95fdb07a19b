"""Plain data that crosses the engine's layers and that widgets may draw."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
AccessKind = Literal["read", "write", "run", "converse", "connect", "use", "confirm", "free"]
"""A rule or the user must allow a call of the kind `use`; only the user one of `confirm`; nobody one of `free`."""
USER_SHELL = "!"
"""Stands where a tool's name would, for a command that the user runs."""

_NOTE_TAG = re.compile(r"<(?=[\s/]*(?:piton-note|system-reminder))", re.IGNORECASE)
MEGABYTE = 2**20

_SURROGATE = re.compile("[\ud800-\udfff]")


class PitonError(Exception):
    """A failure whose message is written for the user: what happened, to what, and what to do next."""


class Access(NamedTuple):
    """What a call touches: an absolute path, a command, or a host and port. For a `use`, a rule that allows it."""

    kind: AccessKind
    target: str


class Paste(NamedTuple):
    number: int
    content: str
    """Text, or an image in base64. Empty once it has expired."""
    media_type: str = ""

    @property
    def label(self) -> str:
        if not self.content:
            return f"[Expired paste #{self.number}]"
        if self.media_type:
            return f"[Image #{self.number}]"
        breaks = self.content.count("\n")
        return f"[Pasted text #{self.number}{f' +{breaks} lines' if breaks else ''}]"


class Submission(NamedTuple):
    text: str
    images: tuple[Paste, ...] = ()
    mentions: tuple[str, ...] = ()
    """What was typed after `@`. Pasted and piped text names no files."""
    is_shell: bool = False
    pasted: tuple[tuple[int, int], ...] = ()
    """Where each long paste lies in the text."""
    command: tuple[str, str] | None = None
    """The name and the arguments of an extension's command, if the text is that."""
    uuid: str | None = None
    """A script's own id for it, which its row then has."""
    attachments: tuple[Json, ...] = ()
    """Images and documents, as the API's blocks."""
    wants_reply: bool = True


def is_shell_line(draft: str) -> bool:
    return draft.startswith("!") and not draft.startswith("![")  # that starts an image in Markdown


class Hunk(NamedTuple):
    """Part of a unified diff. Each line starts with " ", "-" or "+" and has no line ending."""

    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: tuple[str, ...]

    @property
    def first_changed_line(self) -> int:
        return self.new_start + next((at for at, line in enumerate(self.lines) if not line.startswith(" ")), 0)

    @property
    def heading(self) -> str:
        return f"@@ -{self.old_start},{self.old_lines} +{self.new_start},{self.new_lines} @@"

    def to_json(self) -> Json:
        return {
            "oldStart": self.old_start,
            "oldLines": self.old_lines,
            "newStart": self.new_start,
            "newLines": self.new_lines,
            "lines": list(self.lines),
        }

    @classmethod
    def from_json(cls, hunk: Json) -> Hunk:
        return cls(hunk["oldStart"], hunk["oldLines"], hunk["newStart"], hunk["newLines"], tuple(hunk["lines"]))


class FileDiff(NamedTuple):
    path: str
    hunks: tuple[Hunk, ...]
    created: bool = False
    note: str = ""
    """A change that the lines cannot show, such as new line endings or a lost final newline."""

    def count(self, sign: Literal["+", "-"]) -> int:
        return sum(line.startswith(sign) for hunk in self.hunks for line in hunk.lines)


@dataclass(frozen=True)
class ToolView:
    """How a finished call is shown. It is stored in the log, so a resume draws it without the tool."""

    summary: str = ""
    """A few words beside the call, such as "120 lines" or "exit 1"."""
    body: str = ""
    """Detail under the call."""
    diff: FileDiff | None = None

    def to_json(self) -> Json:
        view: Json = {"summary": self.summary, "body": self.body}
        if self.diff:
            view["diff"] = self.diff._asdict() | {"hunks": [hunk.to_json() for hunk in self.diff.hunks]}
        return view

    @classmethod
    def from_json(cls, view: Json) -> ToolView:
        diff = view.get("diff")
        if diff:
            diff = FileDiff(diff["path"], tuple(map(Hunk.from_json, diff["hunks"])), diff["created"], diff["note"])
        return cls(view.get("summary", ""), view.get("body", ""), diff)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def defused(text: str) -> str:
    """Text from outside, unable to begin or end a note of Piton's."""
    return _NOTE_TAG.sub("&lt;", text)


def without_surrogates(text: str) -> str:
    """Undecodable bytes become U+FFFD, since neither JSON nor a terminal can carry them."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """JSON data with each of its texts changed. Keys stay."""
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value

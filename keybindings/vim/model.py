"""The plain data that the parts of the machine hand each other."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

Shape = Literal["char", "line", "block"]
Place = tuple[int, int]
"""A line, and a count of bytes into it. Unlike a plain offset, it stays put when its line is edited."""


@dataclass(frozen=True)
class Copy:
    text: str


@dataclass(frozen=True)
class Edge:
    step: int


@dataclass(frozen=True)
class Message:
    text: str


Effect = Copy | Edge | Message


class Failed(Exception):
    """A command cannot be done. This ends a running macro; a message, if given, is shown."""


@dataclass(frozen=True)
class Command:
    name: str
    argument: str = ""
    given: int = 0
    """The count as typed, 0 for none."""
    register: str = ""
    operator: str = ""
    force: str = ""

    @property
    def count(self) -> int:
        return self.given or 1


class Target(NamedTuple):
    """Where a motion or a text object ends."""

    offset: int
    kind: Literal["exclusive", "inclusive", "line", "exact"] = "exclusive"
    """An exclusive end at a line's start falls back to the line before; an exact one does not."""
    start: int | None = None
    column: int | None = None
    """The column that `j` and `k` should aim for afterwards."""


class Range(NamedTuple):
    """What an operator works on. For lines and blocks, `start` and `end` lie in the first and last line."""

    start: int
    end: int
    shape: Shape = "char"
    left: int = 0
    right: int = 0
    """A block's columns, the right one excluded."""
    visual: bool = False


class Register(NamedTuple):
    text: str
    shape: Shape = "char"
    width: int = 0

    @property
    def as_typed(self) -> str:
        return self.text + "\n" * (self.shape == "line")


class Extent(NamedTuple):
    """The size of a selection, for `.`."""

    shape: Shape
    lines: int
    columns: int


class Change(NamedTuple):
    """What `.` repeats."""

    command: Command
    extent: Extent | None = None
    typed: str = ""


class Insertion(NamedTuple):
    start: int
    typed: str = ""
    erased: int = 0
    """How many bytes `start` has moved back. Ctrl+W and Ctrl+U stop once where it first was."""
    repeats: int = 0
    opens_lines: bool = False
    replacing: bool = False
    overwritten: tuple[str, ...] = ()
    block: Range | None = None
    """The lines below that get the same text: `start` is the first line's number and `end` the last's."""
    appends: bool = False
    resumed: bool = False
    """The cursor moved, so the next key starts a change of its own."""


class Search(NamedTuple):
    pattern: str
    forward: bool = True
    to_end: bool = False


class Step(NamedTuple):
    """The draft as it was before a change."""

    text: str
    place: Place
    marks: dict[str, Place]
    top: int
    """The first line that the change touched."""

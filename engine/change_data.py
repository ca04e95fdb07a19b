"""Plain data about changed files and the points that can be returned to, which widgets may draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .data import FileDiff, Json

TargetKind = Literal["prompt", "step", "rewind", "redo", "clear", "compact"]


class Version(NamedTuple):
    """What is at a path. Only `absent` permits deleting; of an `uncovered` path nothing is known."""

    kind: Literal["absent", "file", "link", "folder", "uncovered"]
    mode: int = 0
    digest: str = ""
    """Names the content, or the link's target, in the store. For an uncovered path, the reason."""


ABSENT = Version("absent")


def uncovered(reason: str) -> Version:
    return Version("uncovered", 0, reason)


class Change(NamedTuple):
    path: str
    before: Version
    after: Version
    in_place: bool = False
    """The file kept its inode, so its other hard links changed with it."""
    uncertain: bool = False
    """It may be the user's."""

    @property
    def kinds(self) -> set[str]:
        """What stood at the path, before and after."""
        return {self.before.kind, self.after.kind}

    @classmethod
    def from_json(cls, change: list) -> Change:
        return cls(change[0], Version(*change[1]), Version(*change[2]), *change[3:])


class Comparison(NamedTuple):
    """Two versions of a file, ready to draw."""

    change: Change
    diff: FileDiff
    lines: Sequence[str] = ()
    """Of the new version, for showing more context."""
    renamed_from: str | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.change.path, self.renamed_from) if self.renamed_from else (self.change.path,)


class Tally(NamedTuple):
    files: int = 0
    added: int = 0
    removed: int = 0

    @classmethod
    def of(cls, files: Sequence[Comparison]) -> Tally:
        diffs = [file.diff for file in files if file.diff.hunks]  # few, where there are very many files
        return cls(len(files), *(sum(diff.count(sign) for diff in diffs) for sign in ("+", "-")))


class Target(NamedTuple):
    """A point to return to: just before a prompt or a step, or where a conversation stood when it was left."""

    kind: TargetKind
    text: str
    """The prompt, the step's tool, or the last prompt of the branch."""
    timestamp: str
    session_id: str
    row: str | None
    """The row that the conversation then ends with."""
    time: int
    """Restoring the code takes back every change after this."""
    git_head: Json | None = None
    arguments: Json | None = None
    steps: tuple[Target, ...] = ()
    tally: Tally | None = None
    """What the prompt or the step changed."""
    is_shell: bool = False
    own_row: str = ""
    """A prompt's own row."""


class Conflict(NamedTuple):
    """Lines that a restore would change, and that someone else has changed since."""

    path: str
    current: Version
    diff: FileDiff
    """From keeping those lines to restoring them."""


class Preview(NamedTuple):
    files: Sequence[Comparison] = ()
    conflicts: Sequence[Conflict] = ()
    notes: Sequence[str] = ()
    """What is not covered, and what no rewind undoes."""
    errors: Sequence[str] = ()
    """Why the code cannot be restored as a whole."""
    head_moved: str = ""
    changes: frozenset[Change] = frozenset()
    """All that it stands for, with the folders that `files` leaves implied."""


class Source(NamedTuple):
    """What /diff compares."""

    kind: Literal["session", "uncommitted", "branch", "turn"]
    label: str
    since: int = 0
    until: int | None = None

    @property
    def key(self) -> tuple[str, int]:
        """Names the source across reloads, in which its label and its end may move."""
        return self.kind, self.since


class Comment(NamedTuple):
    path: str
    place: str
    """Such as "lines 3-5"."""
    quoted: tuple[str, ...]
    text: str

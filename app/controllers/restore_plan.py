"""What the user has decided so far about going back to one point."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...engine.change_data import Comparison, Conflict, Preview, Target, Version
from ...engine.compaction import Stretch
from ...engine.rewind import Choice


class Action(NamedTuple):
    label: str
    code: bool
    conversation: bool
    picks: bool = False
    stretch: Callable[[str], Stretch] | None = None
    """What it summarises, given the chosen prompt."""


ACTIONS = (
    Action("Restore code and conversation", True, True),
    Action("Restore the conversation only", False, True),
    Action("Restore the code only", True, False),
    Action("Restore chosen files only", True, False, picks=True),
    Action("Summarise from here", False, False, stretch=lambda row: Stretch(start=row)),
    Action("Summarise up to here", False, False, stretch=lambda row: Stretch(until=row)),
)


@dataclass
class RestorePlan:
    target: Target
    preview: Preview | None = None
    """None while it is being worked out."""
    action: Action = ACTIONS[0]
    left_out: set[str] = field(default_factory=set)
    settled: dict[tuple[str, Version], bool] = field(default_factory=dict)
    """For each conflict, whether the checkpoint's version is taken."""

    @property
    def files(self) -> Sequence[Comparison]:
        return self.preview.files if self.preview else ()

    @property
    def paths(self) -> set[str]:
        return {path for file in self.files for path in file.paths}

    @property
    def chosen_files(self) -> list[Comparison]:
        return [file for file in self.files if file.change.path not in self.left_out]

    @property
    def conflict(self) -> Conflict | None:
        """The next one to settle."""
        conflicts = self.preview.conflicts if self.preview else ()
        return next((c for c in conflicts if c.path not in self.left_out and c[:2] not in self.settled), None)

    def why_not(self, action: Action) -> str:
        errors = self.preview.errors if self.preview else ()
        if action.stretch and not self.target.own_row:
            return "Only a prompt can begin or end a summary."
        if action.code and errors and not (action.picks and self.files):
            return " ".join(errors)
        return "No file would change." if action.code and not action.conversation and not self.files else ""

    def choice(self, *, is_redo: bool) -> Choice:
        action, shown = self.action, self.preview.changes if self.preview else frozenset()
        return Choice(action.code, action.conversation, self.left_out, self.settled, shown, is_redo, action.picks)

    def renew(self, preview: Preview) -> None:
        """Where files are picked one by one, a file that is new to the preview has not been."""
        shown = {change.path for change in self.preview.changes} if self.preview else set()
        self.preview = preview
        if self.action.picks:
            self.left_out |= self.paths - shown

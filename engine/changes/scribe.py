"""Write down who changed what. All of this blocks.

What changed between steps is the user's, unless a background command was running. Steps of several agents may
overlap: a change is then written down once, by the first to see it.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..change_data import ABSENT, Change
from ..data import Json
from .archive import dump_in_pieces
from .journal import Journal
from .known import Entry
from .peers import Peers
from .tree import Tree

# Long enough for the user to turn to their editor meanwhile.
LONG_STEP_SECONDS = 3
# File times come from a clock that lags by up to a tick, and some file systems round them down.
CLOCK_SLACK_SECONDS = 2


@dataclass(eq=False)
class Step:
    id: str
    paths: Sequence[str] | None
    """All that it can change, or None if that may be anything."""
    time: int = 0
    recorded: bool = False


class Scribe:
    def __init__(
        self,
        journal: Journal,
        tree: Tree,
        peers_folder: Path,
        now: Callable[[], int],
        background_running: Callable[[], bool],
    ) -> None:
        self.journal, self.tree = journal, tree
        self.has_scanned = self.had_background = False
        self._now, self._background_running = now, background_running
        self._peers = Peers(peers_folder, tree.roots)
        self._base: tuple[int, str] | None = None
        self._steps: list[Step] = []
        """Those that are open, oldest first."""
        self._being_written: dict[str, Entry] = {}
        """As they were before a file tool's step. Another scan may see them change first."""

    def scan_first(self, remembered: Mapping[str, Entry]) -> None:
        self._note_outside_changes(self.tree.scan(remembered))
        self.has_scanned = True
        self._take_base()

    def cover(self, folders: Iterable[Path]) -> None:
        if added := set(map(str, folders)) - set(self.tree.roots):
            if self.has_scanned:
                self._note_outside_changes(self.tree.scan())
            self.tree.add_roots(added)
            self._peers.work_in(self.tree.roots)
            if self.has_scanned:
                self._note_outside_changes(self.tree.scan())

    def settle(self, at: int | None = None) -> None:
        """What background commands have done."""
        if self.had_background and not self._command:
            self.had_background = self._background_running()
            changes = [change._replace(uncertain=True) for change in self._unclaimed(self.tree.scan())]
            if changes or not self.had_background:
                self._add("step", at or self._now(), changes=changes)

    def begin(self, step: Step) -> None:
        known, found = self.tree.known, self.tree.scan_named(step.paths) if step.paths else self.tree.scan()
        if not self._command:
            self._note_outside_changes(found)
        elif changes := self._by_commands(found, self._command):
            self._add("step", self._now(), changes=changes)
        if not step.paths:
            if known.adopted:
                self._take_base()
            if self._base:
                self._add("base", self._base[0], manifest=self._base[1])
                self._base = None
        self._being_written = {path: known.entry(path) for path in step.paths or ()} | self._being_written
        step.time = self._now()
        self._steps.append(step)
        self._add("begin", step.time, step=step.id)
        self._peers.set_working(True)
        step.recorded = True

    def end(self, step: Step) -> None:
        if step.paths:
            self._note_outside_changes(self.tree.scan_named(step.paths))
            now = {path: self.tree.known.entry(path) for path in step.paths}
            changes = [self._being_written[path].change_to(path, entry) for path, entry in now.items()]
            changes = [change for change in changes if change.before != change.after]
            self._being_written |= now
        else:
            self.had_background = self._background_running()
            changes = self._by_commands(self.tree.scan(), self._command or step)
        self._steps.remove(step)
        self._being_written = {path: self._being_written[path] for other in self._steps for path in other.paths or ()}
        self._peers.set_working(self.had_background or bool(self._steps))
        self._add("step", self._now(), step=step.id, changes=changes)

    def open_restore(self, changes: Sequence[Change], move: Json | None) -> int:
        self._note_outside_changes(self.tree.scan_named(change.path for change in changes))
        self.journal.add("restore", started := self._now(), changes=changes, move=move)
        return started

    def close_restore(self, started: int, changes: Sequence[Change], left: Iterable[str]) -> None:
        self.tree.scan_named(change.path for change in changes)
        self._add("restored", self._now(), of=started, failed=list(left))

    def close(self) -> None:
        self.tree.close()
        self._peers.close()

    @property
    def _command(self) -> Step | None:
        """The oldest open step that may change anything."""
        return next((step for step in self._steps if not step.paths), None)

    @property
    def _is_open(self) -> bool:
        """Whether a command may change files at any moment."""
        return self.had_background or self._command is not None

    def _add(self, kind: str, at: int, **fields: object) -> None:
        """With what may change before the next entry, which a kill would leave unrecorded."""
        before, is_open = {path: entry.version for path, entry in self._being_written.items()}, self._is_open
        self.journal.add(
            kind, at, **fields, open=is_open or bool(before), before=before, anywhere=is_open and bool(before)
        )

    def _take_base(self) -> None:
        """A listing of everything, from which the state at a kill can be worked out."""
        rows = ((path, entry.version) for path, entry in self.tree.known.entries.items())
        self._base, self.tree.known.adopted = (self._now(), self.tree.store.put(dump_in_pieces(rows))), False

    def _unclaimed(self, changes: list[Change]) -> list[Change]:
        """Those that no file tool will account for."""
        return [change for change in changes if change.path not in self._being_written]

    def _note_outside_changes(self, found: list[Change]) -> None:
        if changes := [change._replace(uncertain=self._is_open) for change in self._unclaimed(found)]:
            self._add("step" if self._is_open else "user", self._now(), changes=changes)

    def _by_commands(self, found: list[Change], oldest: Step) -> list[Change]:
        """Marked where someone else may have made them."""
        changes, started = self._unclaimed(found), oldest.time / 1e6
        shared = changes and (time.time() - started > LONG_STEP_SECONDS or self._peers.worked_since(started))
        held = {change.before.digest for change in changes}
        return [change._replace(uncertain=bool(shared) or _moved_in(change, started, held)) for change in changes]


def _moved_in(change: Change, started: float, held: set[str]) -> bool:
    """A new file that is older than its step may be the only copy of something that was not covered."""
    if change.before == ABSENT and change.after.kind == "file" and change.after.digest not in held:
        with suppress(OSError):
            return os.lstat(change.path).st_mtime < started - CLOCK_SLACK_SECONDS
    return False

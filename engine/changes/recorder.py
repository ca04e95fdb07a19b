"""Look at the files before and after every step, and write down who changed what.

What changed between steps is the user's, unless a background command was running. Steps of several agents may
overlap: a change is then written down once, by the first to see it. A recording that fails never stops the step; the
step is then known to be unrecorded.
"""

from __future__ import annotations

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..background import load_in_background
from ..change_data import ABSENT, Change
from ..config.load import Config
from ..data import Json, PitonError
from ..environment import is_on
from ..events import Emit, FilesChanged, Notice
from .archive import DAY_SECONDS, LARGEST_STORE, Archive, clean_archives, dump_in_pieces
from .git_head import git_head
from .journal import Journal, Line
from .peers import Peers
from .recovery import unfinished_changes
from .store import Store
from .tree import Entry, Stopped, Tree

T = TypeVar("T")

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


class Recorder:
    def __init__(self, config: Config, project: str, journal: str, emit: Emit, latest_time: int) -> None:
        off = is_on(config.env, "CLAUDE_CODE_DISABLE_FILE_CHECKPOINTING") or not config.flags.persists
        self.problem = "" if config.settings.get("fileCheckpointingEnabled") and not off else "Snapshots are turned off"
        """Why nothing is recorded, if so."""
        self.background_running: Callable[[], bool] = lambda: False
        self.more_folders: set[Path] = set()
        """Covered like the working directories: the worktrees of subagents."""
        self.store = Store(None)
        self.journal: Journal | None = None
        self.journal_name = journal
        self.line = Line("", {})
        self.tree = Tree(config, self.store)
        self._config, self._emit = config, emit
        self._folder = config.paths.checkpoints / project
        self._days = max(config.settings.get("cleanupPeriodDays"), 1)
        self._time = latest_time
        self._lock = threading.RLock()
        self._archive: Archive | None = None
        self._peers: Peers | None = None
        self._first_scan: asyncio.Future[None] | None = None
        self._scanned = self._had_background = self._must_warn = False
        self._base: tuple[int, str] | None = None
        self._steps: list[Step] = []
        """Those that are open, oldest first."""
        self._being_written: dict[str, Entry] = {}
        """As they were before a file tool's step. Another scan may see them change first."""

    def now(self) -> int:
        """Microseconds, always later than the last, with room for an entry in between."""
        self._time = max(time.time_ns() // 1000, self._time + 2)
        return self._time

    def mark(self, at: int | None = None) -> Json:
        """The fields that make a row of the session log a checkpoint."""
        return {"checkpoint": at or self.now(), "gitHead": git_head(self._config.project)}

    async def prepare(self) -> None:
        """Take the first snapshot."""
        self._first_scan = self._first_scan or load_in_background(self._take_first_snapshot)
        await asyncio.shield(self._first_scan)

    async def use(self, work: Callable[[], T]) -> T:
        """Run something that reads the journal or the store, in a thread, with everything up to date."""

        def settled() -> T:
            with self._lock:
                self._guarded(self._settle)
                return work()

        await self.prepare()
        try:
            return await asyncio.to_thread(settled)
        except OSError as error:
            raise PitonError(f"{error.filename or self._folder}: {error.strerror}.") from error

    async def settle(self, at: int | None = None) -> None:
        """Record what background commands have done, so that it does not count towards what comes next."""
        if self._had_background:
            await asyncio.to_thread(self._guarded, lambda: self._settle(at))

    @asynccontextmanager
    async def step(self, step_id: str, path: Path | None) -> AsyncIterator[Step]:
        """Around a step that writes one file or, without a path, may change anything."""
        if path is None or self._first_scan:
            await self.prepare()
        step = Step(step_id, path and _with_missing_folders(os.path.realpath(path)), self.now())
        opening = asyncio.ensure_future(asyncio.to_thread(self._guarded, lambda: self._begin(step)))
        try:
            await asyncio.shield(opening)
            yield step
        finally:
            await opening
            if step.recorded:
                step.recorded = await asyncio.to_thread(self._guarded, lambda: self._end(step))
            if self._must_warn:
                self._must_warn = False
                self._emit(Notice(f"{self.problem}, so later changes cannot be rewound.", "warning"))
            self._emit(FilesChanged())

    def open_restore(self, changes: Sequence[Change], move: Json | None = None) -> int:
        """Write down all that a restore will do, before it does any. Call this and `close_restore` within `use`."""
        if not self.journal:
            return 0
        self._note_outside_changes(self.tree.scan_named(change.path for change in changes))
        self.journal.add("restore", started := self.now(), changes=changes, move=move)
        return started

    def close_restore(self, started: int, changes: Sequence[Change], left: Iterable[str]) -> None:
        if self.journal:
            self.tree.scan_named(change.path for change in changes)
            self.journal.add("restored", self.now(), of=started, failed=list(left), **self._openness)

    async def close(self) -> None:
        await self.settle()
        self.tree.stopped = True
        await asyncio.to_thread(self._close)

    @property
    def _command(self) -> Step | None:
        """The oldest open step that may change anything."""
        return next((step for step in self._steps if not step.paths), None)

    @property
    def _is_open(self) -> bool:
        """Whether a command may change files at any moment."""
        return self._had_background or self._command is not None

    @property
    def _openness(self) -> Json:
        """The fields that say what may change before the next entry, which a kill would leave unrecorded."""
        before = {path: entry.version for path, entry in self._being_written.items()}
        return {"open": self._is_open or bool(before), "before": before, "anywhere": self._is_open and bool(before)}

    def _guarded(self, action: Callable[[], None]) -> bool:
        with self._lock:
            if self.problem:
                return False
            try:
                self._open()
                action()
            except Stopped:
                return False
            except (OSError, PitonError) as error:
                self.problem = f"Snapshots cannot be kept in {self._folder} ({getattr(error, 'strerror', error)})"
                self._must_warn, self.journal, self.store = True, None, Store(None)
                return False
            return True

    def _open(self) -> None:
        if self.journal:
            return
        archive = self._archive = Archive(self._folder)
        path = archive.journal_path(self.journal_name)
        archive.keep_for(self._days)
        archive.clean(spared=path)
        archive.enter()
        self.store, self.journal = archive.store, Journal(path, self.line)
        self.tree = Tree(self._config, self.store)
        self.tree.room = LARGEST_STORE - archive.size
        self._peers = Peers(self._config.paths.checkpoints / "running", self.tree.roots)
        if self.journal.entries and (last := self.journal.entries[-1]).get("open"):
            self._scan_first()
            changes, late = unfinished_changes(self.journal, last, self.tree, self.store)
            self.journal.add(
                "step", last["time"] + 1, session=last["session"], step=last.get("step"), changes=changes, late=late
            )

    def _take_first_snapshot(self) -> None:
        self._guarded(self._scan_first)
        threading.Thread(target=clean_archives, args=(self._folder.parent,), daemon=True).start()

    def _scan_first(self) -> None:
        if self._archive and not self._scanned:
            self.tree.remembered = self._archive.load_index()
            self._note_outside_changes(self.tree.scan())
            self._scanned = True
            self._archive.save_index(self.tree.entries)
            self._take_base()

    def _take_base(self) -> None:
        """A listing of everything, from which the state at a kill can be worked out."""
        rows = sorted((path, entry.version) for path, entry in self.tree.entries.items())
        self._base, self.tree.adopted = (self.now(), self.store.put(dump_in_pieces(rows))), False

    def _settle(self, at: int | None = None) -> None:
        if self._had_background and not self._command:
            self._had_background = self.background_running()
            changes = [c._replace(uncertain=True) for c in self.tree.scan() if c.path not in self._being_written]
            if self.journal and (changes or not self._had_background):
                self.journal.add("step", at or self.now(), changes=changes, **self._openness)

    def _note_outside_changes(self, changes: list[Change]) -> None:
        changes = [c._replace(uncertain=self._is_open) for c in changes if c.path not in self._being_written]
        if self.journal and changes:
            self.journal.add("step" if self._is_open else "user", self.now(), changes=changes, **self._openness)

    async def let_go(self, folder: Path) -> None:
        """Before Piton removes it, or a command that is running meanwhile would seem to have done that."""
        self.more_folders.discard(folder)
        await asyncio.to_thread(self._guarded, lambda: self.tree.drop_root(str(folder)))

    def _cover_new_folders(self) -> None:
        folders = self.more_folders.union(self._config.working_folders)
        if self._peers and (added := set(map(str, folders)) - set(self.tree.roots)):
            if self._scanned:
                self._note_outside_changes(self.tree.scan())
            self.tree.add_roots(added)
            self._peers.close(0)
            self._peers = Peers(self._config.paths.checkpoints / "running", self.tree.roots)
            if self._scanned:
                self._note_outside_changes(self.tree.scan())

    def _begin(self, step: Step) -> None:
        self._cover_new_folders()
        assert self.journal and self._peers
        found = self.tree.scan_named(step.paths) if step.paths else self.tree.scan()
        if not self._command:
            self._note_outside_changes(found)
        elif changes := self._by_commands(found, self._command):
            self.journal.add("step", self.now(), changes=changes, **self._openness)
        if not step.paths:
            if self.tree.adopted:
                self._take_base()
            if self._base:
                self.journal.add("base", self._base[0], manifest=self._base[1], **self._openness)
                self._base = None
        self._being_written = {path: self.tree.entry(path) for path in step.paths or ()} | self._being_written
        step.time = self.now()
        self._steps.append(step)
        self.journal.add("begin", step.time, step=step.id, **self._openness)
        self._peers.set_working(True)
        step.recorded = True

    def _end(self, step: Step) -> None:
        assert self.journal and self._peers
        if step.paths:
            self._note_outside_changes(self.tree.scan_named(step.paths))
            now = {path: self.tree.entry(path) for path in step.paths}
            changes = [self._being_written[path].change_to(path, entry) for path, entry in now.items()]
            changes = [change for change in changes if change.before != change.after]
            self._being_written |= now
        else:
            self._had_background = self.background_running()
            changes = self._by_commands(self.tree.scan(), self._command or step)
        self._steps.remove(step)
        self._being_written = {path: self._being_written[path] for other in self._steps for path in other.paths or ()}
        self._peers.set_working(self._had_background or bool(self._steps))
        self.journal.add("step", self.now(), step=step.id, changes=changes, **self._openness)

    def _by_commands(self, found: list[Change], oldest: Step) -> list[Change]:
        """Those that no file tool will account for, marked where someone else may have made them."""
        assert self._peers
        changes, started = [change for change in found if change.path not in self._being_written], oldest.time / 1e6
        shared = changes and (time.time() - started > LONG_STEP_SECONDS or self._peers.worked_since(started))
        held = {change.before.digest for change in changes}
        return [change._replace(uncertain=bool(shared) or _moved_in(change, started, held)) for change in changes]

    def _close(self) -> None:
        with self._lock, suppress(OSError):
            self.problem = self.problem or "The session has ended"
            self.tree.close()
            if self._peers:
                self._peers.close(time.time() - DAY_SECONDS)
            if archive := self._archive:
                self._archive = self._peers = None
                try:
                    if self._scanned and self.journal and self.journal.entries:
                        archive.save_index(self.tree.entries)
                finally:
                    archive.leave()


def _with_missing_folders(path: str) -> list[str]:
    return [path, *(str(folder) for folder in Path(path).parents if not os.path.lexists(folder))]


def _moved_in(change: Change, started: float, held: set[str]) -> bool:
    """A new file that is older than its step may be the only copy of something that was not covered."""
    if change.before == ABSENT and change.after.kind == "file" and change.after.digest not in held:
        with suppress(OSError):
            return os.lstat(change.path).st_mtime < started - CLOCK_SLACK_SECONDS
    return False

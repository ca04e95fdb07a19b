"""A session's way to its checkpoints: one caller at a time, off the event loop.

A recording that fails never stops the step; the step is then known to be unrecorded.
"""

from __future__ import annotations

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

from ..background import load_in_background
from ..change_data import Change
from ..config.load import Config
from ..data import Json, PitonError
from ..environment import is_on
from ..events import Emit, FilesChanged, Notice
from .archive import Archive, clean_archives
from .git_head import git_head
from .journal import Journal, Line
from .recovery import record_unfinished
from .scan import Stopped
from .scribe import Scribe, Step
from .store import Store
from .tree import Tree

T = TypeVar("T")

SILENT_WAIT_SECONDS = 5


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
        self._config, self._emit = config, emit
        self._folder = config.paths.checkpoints / project
        self._days = max(config.settings.get("cleanupPeriodDays"), 1)
        self._time = latest_time
        self._lock, self._stopping = threading.RLock(), threading.Event()
        self._archive: Archive | None = None
        self._scribe: Scribe | None = None
        self._first_scan: asyncio.Future[None] | None = None
        self._must_warn = False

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
                self._guarded(Scribe.settle)
                return work()

        await self.prepare()
        try:
            return await asyncio.to_thread(settled)
        except OSError as error:
            raise PitonError(f"{error.filename or self._folder}: {error.strerror}.") from error

    async def settle(self, at: int | None = None) -> None:
        """Record what background commands have done, so that it does not count towards what comes next."""
        if self._scribe and self._scribe.had_background:
            await self._in_thread(lambda scribe: scribe.settle(at))

    @asynccontextmanager
    async def step(self, step_id: str, path: Path | None) -> AsyncIterator[Step]:
        """Around a step that writes one file or, without a path, may change anything."""
        if path is None or self._first_scan:
            await self._prepare_aloud()
        step = Step(step_id, path and _with_missing_folders(os.path.realpath(path)), self.now())

        def begin(scribe: Scribe) -> None:
            scribe.cover(self.more_folders.union(self._config.working_folders))
            scribe.begin(step)

        opening = asyncio.ensure_future(self._in_thread(begin))
        try:
            await asyncio.shield(opening)
            yield step
        finally:
            await opening
            if step.recorded:
                step.recorded = await self._in_thread(lambda scribe: scribe.end(step))
            if self._must_warn:
                self._must_warn = False
                self._emit(Notice(f"{self.problem}, so later changes cannot be rewound.", "warning"))
            self._emit(FilesChanged())

    def gaps(self) -> dict[str, str]:
        """The paths that are not covered, each with the reason. Call this and the next two within `use`."""
        return self._scribe.tree.known.gaps() if self._scribe else {}

    def open_restore(self, changes: Sequence[Change], move: Json | None = None) -> int:
        """Write down all that a restore will do, before it does any."""
        return self._scribe.open_restore(changes, move) if self._scribe and self.journal else 0

    def close_restore(self, started: int, changes: Sequence[Change], left: Iterable[str]) -> None:
        if self._scribe and self.journal:
            self._scribe.close_restore(started, changes, left)

    async def let_go(self, folder: Path) -> None:
        """Before Piton removes it, or a command that is running meanwhile would seem to have done that."""
        self.more_folders.discard(folder)
        await self._in_thread(lambda scribe: scribe.tree.drop_root(str(folder)))

    async def close(self) -> None:
        await self.settle()
        self._stopping.set()
        await asyncio.to_thread(self._close)

    async def _prepare_aloud(self) -> None:
        notice = Notice("Waiting for the first snapshot of the files, so that this step can be rewound.")
        timer = asyncio.get_running_loop().call_later(SILENT_WAIT_SECONDS, self._emit, notice)
        try:
            await self.prepare()
        finally:
            timer.cancel()

    async def _in_thread(self, action: Callable[[Scribe], None]) -> bool:
        return await asyncio.to_thread(self._guarded, action)

    def _guarded(self, action: Callable[[Scribe], None]) -> bool:
        with self._lock:
            if self.problem:
                return False
            try:
                action(self._scribe or self._open())
            except Stopped:
                return False
            except (OSError, PitonError) as error:
                self.problem = f"Snapshots cannot be kept in {self._folder} ({getattr(error, 'strerror', error)})"
                self._must_warn, self.journal, self.store = True, None, Store(None)
                return False
            return True

    def _open(self) -> Scribe:
        archive = self._archive = Archive(self._folder)
        path = archive.journal_path(self.journal_name)
        archive.keep_for(self._days)
        archive.clean(spared=path)
        archive.enter()
        self.store, self.journal = archive.store, Journal(path, self.line)
        tree, peers_folder = Tree(self._config, self.store, self._stopping), self._folder.parent / "running"
        scribe = self._scribe = Scribe(self.journal, tree, peers_folder, self.now, lambda: self.background_running())
        if self.journal.entries and (last := self.journal.entries[-1]).get("open"):
            self._scan_first(scribe)
            record_unfinished(self.journal, last, tree.known, self.store)
        return scribe

    def _take_first_snapshot(self) -> None:
        self._guarded(self._scan_first)
        threading.Thread(target=clean_archives, args=(self._folder.parent,), daemon=True).start()

    def _scan_first(self, scribe: Scribe) -> None:
        if self._archive and not scribe.has_scanned:
            scribe.scan_first(self._archive.load_index())
            self._archive.save_index(scribe.tree.known.entries)

    def _close(self) -> None:
        with self._lock, suppress(OSError):
            self.problem = self.problem or "The session has ended"
            if archive := self._archive:
                self._archive = None
                try:
                    if scribe := self._scribe:
                        scribe.close()
                        if scribe.has_scanned and self.journal and self.journal.entries:
                            archive.save_index(scribe.tree.known.entries)
                finally:
                    archive.leave()


def _with_missing_folders(path: str) -> list[str]:
    return [path, *(str(folder) for folder in Path(path).parents if not os.path.lexists(folder))]

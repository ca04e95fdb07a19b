"""/diff: the changed files of a source, one file's hunks, and what the user does about them."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from textual.timer import Timer

from ...engine.change_data import ABSENT, Comparison
from ...engine.data import Hunk, PitonError, counted
from ...engine.events import Notice
from ...engine.review import comments_message
from ...engine.session import Session
from ...keybindings.router import Handler, Layer
from ...widgets.diff.files import file_facts, file_label
from ...widgets.diff.pages import FileListPage, FilePage
from ...widgets.diff.viewer import DiffViewer, Options
from ...widgets.pane import Page
from ...widgets.subjects import short_path
from .commenting import Comments
from .layers import scrolling_layer
from .stage import Stage
from .viewing import DIFF_CONTEXTS, DIFF_HELP, Asking, search_for, viewing_handlers

DOCKS_FROM_COLUMNS = 120
# The agent's changes arrive as events. This is for the user's own, made in another window.
POLL_SECONDS = 2
PAGE_FILES = 10
# A key pressed this soon after a change was aimed at what was there before.
UNSEEN_SECONDS = 1.5


class Reviewing:
    def __init__(self, stage: Stage, session: Session, left: Callable[[], None]) -> None:
        """`left` is called when the keys go back to the prompt."""
        self._stage, self._session, self._left = stage, session, left
        self._list = FileListPage(self._cwd)
        self._detail: FilePage | None = None
        self._options, self._comments, self._asking = Options(), Comments(self._cwd), Asking(stage)
        self._viewed: Comparison | None = None
        self._loads = self._loading = self._shown_load = 0
        self._changed_under_cursor = 0.0
        self._poll: Timer | None = None
        self._wants_dock = False
        self.has_keys = False

    @property
    def _cwd(self) -> str:
        return str(self._session.config.project.cwd)

    @property
    def docked(self) -> bool:
        return self._wants_dock and self._stage.app.size.width >= DOCKS_FROM_COLUMNS

    @property
    def page(self) -> Page | None:
        return (self._detail or self._list) if self.has_keys or self.docked else None

    def open(self) -> None:
        self._list.cwd = self._comments.cwd = self._cwd
        if not self.page:
            self._list.source, self._list.selected, self._list.files, self._list.sources = 0, 0, None, ()
            self._detail = None
        self.has_keys = True
        self._poll = self._poll or self._stage.app.set_interval(POLL_SECONDS, self._poll_files)
        self._run(self._load())

    def close(self) -> None:
        self._asking.close()
        self.has_keys, self._detail = False, None
        if self._poll and not self._wants_dock:
            self._poll.stop()
            self._poll = None
        if unsent := self._comments.all():
            self._session.notify(Notice(f"{counted(len(unsent), 'comment')} not sent yet. /diff has them."))
        self._left()

    def leave(self) -> None:
        if self._poll:
            self._poll.stop()

    def refresh(self) -> None:
        self._list.cwd = self._comments.cwd = self._cwd
        if self.page:
            self._stage.run(self._load(), self._say, holds_keys=False)

    def update(self) -> None:
        sending = (
            [("diff:sendComments", f"send {counted(len(unsent), 'comment')}")]
            if (unsent := self._comments.all())
            else []
        )
        if not self.has_keys:
            pairs = [("app:toggleDiff", "to review")]
        elif self._detail:
            pairs = [
                *sending,
                ("diff:dismiss", "back"),
                ("diff:nextHunk", "hunk"),
                ("diff:revertHunk", "revert"),
                ("diff:undoRevert", "undo"),
            ]
            pairs += [("diff:comment", "comment"), ("diff:edit", "edit"), ("diff:toggleSplit", "split")]
            pairs += [("diff:search", "search"), ("diff:help", "keys")]
        else:
            pairs = [*sending, ("select:accept", "open"), ("diff:nextSource", "source"), ("diff:dismiss", "close")]
            pairs += [("diff:toggleReviewed", "reviewed"), ("diff:revertFile", "revert")]
            pairs += [("diff:toggleDock", "undock" if self.docked else "dock"), ("diff:help", "keys")]
        hints = self._stage.keymap.hints(*pairs, contexts=DIFF_CONTEXTS)
        (self._detail or self._list).hints = self._asking.hints if self._asking.is_open else hints
        self._list.active = self.has_keys

    def key_layers(self) -> list[Layer]:
        if layers := self._asking.key_layers():
            return [*layers, Layer("DiffDialog", {"diff:sendComments": self._send_comments})]
        shared: dict[str, Handler] = {
            "diff:dismiss": self._dismiss,
            "diff:revertFile": lambda: self._revert(whole=True),
            "diff:undoRevert": lambda: self._run(self._undo_revert()),
            "diff:edit": lambda: self._run(self._edit()),
            "diff:sendComments": self._send_comments,
            "diff:search": lambda: self._asking.ask(self._detail or self._list, "/", "", self._search),
            "diff:nextMatch": lambda: self._find(1),
            "diff:previousMatch": lambda: self._find(-1),
            "diff:nextHunk": lambda: self._step_hunk(1),
            "diff:previousHunk": lambda: self._step_hunk(-1),
            "diff:toggleDock": self._toggle_dock,
            "diff:help": lambda: self._stage.show_keys(DIFF_HELP, None),
        }
        if detail := self._detail:
            own = {
                "select:accept": detail.viewer.expand,
                "diff:revertHunk": lambda: self._revert(whole=False),
                "diff:select": self._toggle_range,
                "diff:comment": lambda: self._comments.write(detail, self._asking),
            }
            return [Layer("DiffDialog", viewing_handlers(detail) | shared | own), scrolling_layer(detail.viewer)]
        steps = {"diff:previousFile": -1, "diff:nextFile": 1, "scroll:lineUp": -1, "scroll:lineDown": 1}
        steps |= {
            "scroll:pageUp": -PAGE_FILES,
            "scroll:pageDown": PAGE_FILES,
            "scroll:top": -(10**9),
            "scroll:bottom": 10**9,
        }
        moves = {action: partial(self._select, self._list.selected + step) for action, step in steps.items()}
        own = {
            "select:accept": self._open_file,
            "diff:previousSource": lambda: self._show_source(self._list.source - 1),
            "diff:nextSource": lambda: self._show_source(self._list.source + 1),
            "diff:toggleSplit": self._toggle_split,
        }
        marking = Layer("DiffFiles", {"diff:toggleReviewed": self._toggle_reviewed})
        return [marking, Layer("DiffDialog", shared | moves | own), Layer("Scroll", moves)]

    def wheel_layer(self) -> Layer:
        """For the docked panel while the prompt has the keys."""
        return scrolling_layer(self._list.preview) if self._list.preview else Layer("Scroll", {})

    def click(self, x: int, y: int, extends: bool) -> None:
        if self._asking.is_open:
            return
        if not self.has_keys:
            self.open()
        if self._detail:
            self._detail.viewer.click(y, extends)
        elif y == -Page.HEAD_ROWS and (source := self._list.source_at(x)) is not None:
            self._show_source(source)
        elif (index := self._list.file_at(y)) is not None:
            self._select(index)
            self._open_file()

    @property
    def _file(self) -> Comparison | None:
        return self._list.files[self._list.selected] if self._list.files else None

    def _run(self, work: Awaitable[None]) -> None:
        self._stage.run(work, self._say)

    def _say(self, text: str, style: str = "warning") -> None:
        (self._detail or self._list).message = (text, style)

    def _poll_files(self) -> None:
        if not self._loading and not self._stage.editing:
            self.refresh()

    async def _load(self, expected: bool = False) -> None:
        """`expected` says that the user made the change, and will not be surprised by it."""
        page, reviewer = self._list, self._session.reviewer
        shown = page.sources[page.source].key if page.sources else None
        page.sources = reviewer.sources()
        page.source = next((index for index, source in enumerate(page.sources) if source.key == shown), 0)
        shown_source = page.sources[page.source].key
        self._loads = load = self._loads + 1
        self._loading += 1
        try:
            (files, against), problem = await reviewer.files(page.sources[page.source]), ""
        except PitonError as error:
            files, against, problem = [], "", str(error)
        self._loading -= 1
        if load < self._shown_load or shown_source != page.sources[page.source].key:
            return
        self._shown_load, target = load, self._revert_target()
        known, path = {file.change for file in page.files or ()}, self._file and self._file.change.path
        if not self.has_keys:  # a docked panel follows the agent
            path = next((file.change.path for file in files if file.change not in known), path)
        index = next((index for index, file in enumerate(files) if file.change.path == path), None)
        if index is None and self._asking.is_open and self._detail:
            return  # the comment that is being written still needs its file
        for file in files:
            if file.change not in known:
                self._comments.follow(shown_source, file)
        page.files, page.against, page.problem = files, against, problem
        if index is None:
            self._detail = None
        self._select(page.selected if index is None else index)
        if expected or (target and target != self._revert_target()):
            self._changed_under_cursor = 0.0 if expected else time.monotonic()

    def _revert_target(self) -> object:
        """What a revert would take back now."""
        if self._detail and (hunk := self._detail.viewer.hunk) is not None:
            return self._detail.viewer.diff.hunks[hunk].lines
        return self._file and self._file.change

    def _select(self, index: int) -> None:
        page = self._list
        page.selected = max(0, min(index, len(page.files or ()) - 1))
        old, file = self._viewed, self._file
        self._viewed = file
        if not file:
            page.preview = self._detail = None
            return
        if not (page.preview and old and old.change.path == file.change.path):
            page.preview = DiffViewer(file.diff, file.lines, self._options)
        elif old.change != file.change:
            page.preview.reload(file.diff, file.lines)
        page.preview.comments = self._comments.of(page.sources[page.source].key, file.change.path)
        if self._detail:
            self._show_detail()

    def _show_detail(self) -> None:
        if (file := self._file) and (viewer := self._list.preview):
            self._detail = self._detail or FilePage([], viewer)
            self._detail.title = [*file_label(file, self._cwd), ("  ", ""), *file_facts(file)]
            self._detail.viewer = viewer
            self._detail.position = f"file {self._list.selected + 1}/{len(self._list.files or ())}"

    def _open_file(self) -> None:
        self._show_detail()
        if self._detail:
            self._detail.viewer.go_to_hunk(0)

    def _show_source(self, index: int) -> None:
        page = self._list
        page.source, page.files, page.selected, page.preview = index % max(len(page.sources), 1), None, 0, None
        self._run(self._load())

    def _dismiss(self) -> None:
        if self._detail and self._detail.viewer.anchor is not None:
            self._detail.viewer.anchor = None
        elif self._detail:
            self._detail = None
        else:
            self.close()

    def _toggle_dock(self) -> None:
        if self._stage.app.size.width < DOCKS_FROM_COLUMNS:
            self._say(f"Docking needs a terminal of {DOCKS_FROM_COLUMNS} columns.")
            return
        self._wants_dock = not self._wants_dock
        if self._wants_dock:
            self.close()

    def _toggle_split(self) -> None:
        self._options.split = not self._options.split
        if self._list.preview:
            self._list.preview.rebuild()

    def _toggle_reviewed(self) -> None:
        if file := self._file:
            self._list.reviewed ^= {self._list.review_key(file.change)}

    def _toggle_range(self) -> None:
        assert self._detail
        viewer = self._detail.viewer
        viewer.anchor = viewer.cursor if viewer.anchor is None else None

    def _step_hunk(self, step: int) -> None:
        """On past the end of a file, into the next."""
        if not self._detail:
            self._open_file()
        elif not self._detail.viewer.step_hunk(step) and 0 <= self._list.selected + step < len(self._list.files or ()):
            self._select(self._list.selected + step)
            self._detail.viewer.go_to_hunk(0 if step > 0 else len(self._detail.viewer.diff.hunks) - 1)

    def _search(self, text: str) -> None:
        search_for(text, self._options)
        if self._list.preview:
            self._list.preview.restyle()
        self._find(1)

    def _find(self, step: int) -> None:
        """Through every file's hunks, and round to the start."""
        search, files = self._options.search, self._list.files
        if not search or not files or (self._detail and self._detail.viewer.find(step)):
            return
        for distance in range(bool(self._detail), len(files) + 1):
            index = (self._list.selected + step * distance) % len(files)
            if any(search.search(line, 1) for hunk in files[index].diff.hunks for line in hunk.lines):
                self._select(index)
                self._show_detail()
                assert self._detail
                self._detail.viewer.find(step, from_edge=True)
                return
        if not (self._detail and self._detail.viewer.find(step, from_edge=True)):
            self._say("No line matches.")

    def _revert(self, whole: bool) -> None:
        if not (file := self._file):
            return
        hunk = None
        if not whole and file.diff.hunks and self._detail:
            if self._detail.viewer.hunk is None:
                self._say("Move into a hunk to revert it.")
                return
            hunk = file.diff.hunks[self._detail.viewer.hunk]
        if time.monotonic() - self._changed_under_cursor < UNSEEN_SECONDS:
            self._changed_under_cursor = 0.0
            self._say("This has just changed, so it was not reverted. Look, then press again.")
            return
        self._run(self._revert_now(file, hunk))

    async def _revert_now(self, file: Comparison, hunk: Hunk | None) -> None:
        await self._session.reviewer.revert(file, hunk)
        await self._load(expected=True)
        deed = "Deleted" if file.change.before == ABSENT else "Reverted a hunk of" if hunk else "Reverted"
        undoing = self._stage.keymap.hint("diff:undoRevert", "undoes that.")
        self._say(f"{deed} {short_path(file.diff.path, self._cwd)}. {undoing}", "success")

    async def _undo_revert(self) -> None:
        was_open, back = self._detail is not None, await self._session.reviewer.undo_revert()
        await self._load(expected=True)
        for index, file in enumerate(self._list.files or ()):
            if file.change.path == back.change.path:
                self._select(index)
                if was_open:
                    self._show_detail()
                starts = [hunk.new_start for hunk in file.diff.hunks]
                if self._list.preview and back.diff.hunks:
                    self._list.preview.go_to_hunk(max(bisect_right(starts, back.diff.hunks[0].new_start) - 1, 0))
        self._say(f"Put back {short_path(back.diff.path, self._cwd)}.", "success")

    async def _edit(self) -> None:
        if file := self._file:
            row = self._list.preview.row if self._list.preview else None
            await self._stage.edit(Path(file.change.path), row.new if row else 1)
            await self._load(expected=True)

    def _send_comments(self) -> None:
        self._asking.close(accepted=True)
        if not (comments := self._comments.all()):
            self._say(f"There are no comments yet. In a file, {self._stage.keymap.hint('diff:comment', 'writes one.')}")
            return
        self._session.submit(comments_message(comments))
        self._comments.clear()
        if self._list.preview:
            self._list.preview.restyle()
        self.close()

"""/diff: the changed files of a source, one file's hunks, and what the user does about them."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from textual.timer import Timer

from ...engine.change_data import ABSENT, Comparison
from ...engine.data import Hunk, counted
from ...engine.events import Notice
from ...engine.review import comments_message
from ...engine.session import Session
from ...keybindings.router import Handler, Layer
from ...widgets.pane import Page
from ...widgets.subjects import short_path
from .browsing import Browsing
from .layers import list_moves, scrolling_layer
from .stage import Stage
from .viewing import DIFF_CONTEXTS, DIFF_HELP, Asking, viewing_handlers

DOCKS_FROM_COLUMNS = 120
# The agent's changes arrive as events. This is for the user's own, made in another window.
POLL_SECONDS = 2
# A key pressed this soon after a change was aimed at what was there before.
UNSEEN_SECONDS = 1.5


class Reviewing:
    def __init__(self, stage: Stage, session: Session, left: Callable[[], None]) -> None:
        """`left` is called when the keys go back to the prompt."""
        self._stage, self._session, self._left = stage, session, left
        self._files, self._asking = Browsing(session), Asking(stage)
        self._poll: Timer | None = None
        self._wants_dock = False
        self.has_keys = False

    @property
    def docked(self) -> bool:
        return self._wants_dock and self._stage.app.size.width >= DOCKS_FROM_COLUMNS

    @property
    def page(self) -> Page | None:
        return self._files.page if self.has_keys or self.docked else None

    def open(self) -> None:
        if not self.page:
            self._files.listing.sources = ()
            self._files.choose_source(0)
            self._files.detail = None
        self.has_keys = True
        self._poll = self._poll or self._stage.app.set_interval(POLL_SECONDS, self._poll_files)
        self._run(self._load())

    def close(self) -> None:
        self._asking.close()
        self.has_keys, self._files.detail = False, None
        if self._poll and not self._wants_dock:
            self._poll.stop()
            self._poll = None
        if unsent := self._files.comments.all():
            self._session.notify(Notice(f"{counted(len(unsent), 'comment')} not sent yet. /diff has them."))
        self._left()

    def leave(self) -> None:
        if self._poll:
            self._poll.stop()

    def refresh(self) -> None:
        if self.page:
            self._stage.run(self._load(), self._files.say, holds_keys=False)

    def update(self) -> None:
        sending = (
            [("diff:sendComments", f"send {counted(len(unsent), 'comment')}")]
            if (unsent := self._files.comments.all())
            else []
        )
        if not self.has_keys:
            pairs = [("app:toggleDiff", "to review")]
        elif self._files.detail:
            pairs = [
                *sending,
                ("diff:dismiss", "back"),
                ("diff:nextHunk", "hunk"),
                ("diff:revertHunk", "revert"),
                ("diff:comment", "comment"),
            ]
            pairs += [("diff:undoRevert", "undo"), ("diff:edit", "edit"), ("diff:toggleSplit", "split")]
            pairs += [("diff:search", "search"), ("diff:help", "keys")]
        else:
            pairs = [*sending, ("select:accept", "open"), ("diff:nextSource", "source"), ("diff:dismiss", "close")]
            pairs += [("diff:toggleReviewed", "reviewed"), ("diff:revertFile", "revert")]
            pairs += [("diff:toggleDock", "undock" if self.docked else "dock"), ("diff:help", "keys")]
        hints = self._stage.keymap.hints(*pairs, contexts=DIFF_CONTEXTS)
        self._files.page.hints = self._asking.hints if self._asking.is_open else hints
        self._files.listing.active = self.has_keys

    def key_layers(self) -> list[Layer]:
        if layers := self._asking.key_layers():
            return [*layers, Layer("DiffDialog", {"diff:sendComments": self._send_comments})]
        shared: dict[str, Handler] = {
            "diff:dismiss": self._dismiss,
            "diff:revertFile": lambda: self._revert(whole=True),
            "diff:undoRevert": lambda: self._run(self._undo_revert()),
            "diff:edit": lambda: self._run(self._edit()),
            "diff:sendComments": self._send_comments,
            "diff:search": lambda: self._asking.ask(self._files.page, "/", "", self._files.search),
            "diff:nextMatch": lambda: self._files.find(1),
            "diff:previousMatch": lambda: self._files.find(-1),
            "diff:nextHunk": lambda: self._files.step_hunk(1),
            "diff:previousHunk": lambda: self._files.step_hunk(-1),
            "diff:toggleDock": self._toggle_dock,
            "diff:help": lambda: self._stage.show_keys(DIFF_HELP, None),
        }
        if detail := self._files.detail:
            own = {
                "select:accept": detail.viewer.expand,
                "diff:revertHunk": lambda: self._revert(whole=False),
                "diff:select": self._files.toggle_range,
                "diff:comment": lambda: self._files.comments.write(detail, self._asking),
            }
            return [Layer("DiffDialog", viewing_handlers(detail) | shared | own), scrolling_layer(detail.viewer)]
        moves = list_moves(self._files.listing.selected, self._files.select)
        own = {
            "select:accept": self._files.open_file,
            "diff:previousSource": lambda: self._show_source(self._files.listing.source - 1),
            "diff:nextSource": lambda: self._show_source(self._files.listing.source + 1),
            "diff:toggleSplit": self._files.toggle_split,
        }
        marking = Layer("DiffFiles", {"diff:toggleReviewed": self._files.toggle_reviewed})
        return [marking, Layer("DiffDialog", shared | moves | own), Layer("Scroll", moves)]

    def wheel_layer(self) -> Layer:
        """For the docked panel while the prompt has the keys."""
        return scrolling_layer(self._files.listing.preview) if self._files.listing.preview else Layer("Scroll", {})

    def click(self, x: int, y: int, extends: bool) -> None:
        if self._asking.is_open:
            return
        if not self.has_keys:
            self.open()
        if self._files.detail:
            self._files.detail.viewer.click(y, extends)
        elif y == -Page.HEAD_ROWS and (source := self._files.listing.source_at(x)) is not None:
            self._show_source(source)
        elif (index := self._files.listing.file_at(y)) is not None:
            self._files.select(index)
            self._files.open_file()

    def _run(self, work: Awaitable[None]) -> None:
        self._stage.run(work, self._files.say)

    def _poll_files(self) -> None:
        if not self._files.loading and not self._stage.editing:
            self.refresh()

    async def _load(self, expected: bool = False) -> None:
        await self._files.load(follows=not self.has_keys, expected=expected)

    def _show_source(self, index: int) -> None:
        self._files.choose_source(index)
        self._run(self._load())

    def _dismiss(self) -> None:
        if self._files.detail and self._files.detail.viewer.anchor is not None:
            self._files.detail.viewer.anchor = None
        elif self._files.detail:
            self._files.detail = None
        else:
            self.close()

    def _toggle_dock(self) -> None:
        if self._stage.app.size.width < DOCKS_FROM_COLUMNS:
            self._files.say(f"Docking needs a terminal of {DOCKS_FROM_COLUMNS} columns.")
            return
        self._wants_dock = not self._wants_dock
        if self._wants_dock:
            self.close()

    def _revert(self, whole: bool) -> None:
        if not (file := self._files.file):
            return
        hunk = None
        if not whole and file.diff.hunks and self._files.detail:
            if self._files.detail.viewer.hunk is None:
                self._files.say("Move into a hunk to revert it.")
                return
            hunk = file.diff.hunks[self._files.detail.viewer.hunk]
        if time.monotonic() - self._files.changed_under_cursor < UNSEEN_SECONDS:
            self._files.changed_under_cursor = 0.0
            self._files.say("This has just changed, so it was not reverted. Look, then press again.")
            return
        self._run(self._revert_now(file, hunk))

    async def _revert_now(self, file: Comparison, hunk: Hunk | None) -> None:
        await self._session.reviewer.revert(file, hunk)
        await self._load(expected=True)
        deed = "Deleted" if file.change.before == ABSENT else "Reverted a hunk of" if hunk else "Reverted"
        undoing = self._stage.keymap.hint("diff:undoRevert", "undoes that.")
        self._files.say(f"{deed} {short_path(file.diff.path, self._files.listing.cwd)}. {undoing}", "success")

    async def _undo_revert(self) -> None:
        was_open, back = self._files.detail is not None, await self._session.reviewer.undo_revert()
        await self._load(expected=True)
        self._files.go_to(back, opens=was_open)
        self._files.say(f"Put back {short_path(back.diff.path, self._files.listing.cwd)}.", "success")

    async def _edit(self) -> None:
        if file := self._files.file:
            row = self._files.listing.preview.row if self._files.listing.preview else None
            await self._stage.edit(Path(file.change.path), row.new if row else 1)
            await self._load(expected=True)

    def _send_comments(self) -> None:
        self._asking.close(accepted=True)
        if not (comments := self._files.comments.all()):
            self._files.say(
                f"There are no comments yet. In a file, {self._stage.keymap.hint('diff:comment', 'writes one.')}"
            )
            return
        self._session.submit(comments_message(comments))
        self._files.comments.clear()
        if self._files.listing.preview:
            self._files.listing.preview.restyle()
        self.close()

"""/rewind and /redo: choose a point, see what restoring would do, choose how, and settle any conflict."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal, NamedTuple

from ...engine.change_data import Conflict, Preview, Tally, Target, Version
from ...engine.compaction import Stretch
from ...engine.data import PitonError, counted
from ...engine.events import Notice
from ...engine.rewind import Choice
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets import rewind as drawing
from ...widgets.dialogs.dialog import paragraph
from ...widgets.diff.files import tally_line
from ...widgets.list_page import ListPage
from ...widgets.viewport import Viewport
from .layers import scrolling_layer
from .sending import as_text
from .stage import Stage

Mode = Literal["targets", "actions", "pick", "leave out", "conflict", "unfinished"]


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
CONFLICT_CHOICES = ("Keep what is there now", "Take the checkpoint's version", "Leave this whole file alone")
UNFINISHED_CHOICES = ("Finish the restore", "Undo it")
SUMMARISES = "The model gets a summary in place of that part. No file changes, and the transcript keeps every message."
PAGE_ENTRIES = 8


class Rewinding:
    def __init__(
        self, stage: Stage, session: Session, put_in_draft: Callable[[str], None], left: Callable[[bool], None]
    ) -> None:
        """`left` is called on closing, and told whether anything was restored."""
        self._stage, self._session, self._put_in_draft, self._left = stage, session, put_in_draft, left
        self.page: ListPage | None = None
        self._mode: Mode = "targets"
        self._targets: list[Target] = []
        self._expanded: set[int] = set()
        self._target: Target | None = None
        self._preview: Preview | None = None
        self._action = ACTIONS[0]
        self._left_out: set[str] = set()
        self._settled: dict[tuple[str, Version], bool] = {}
        self.returned_prompt = ""
        self._redone: Target | None = None
        self._previewing = self._restoring = False

    @property
    def _cwd(self) -> str:
        return str(self._session.config.project.cwd)

    @property
    def has_keys(self) -> bool:
        return self.page is not None

    def open(self, *, redo: bool = False) -> None:
        rewinder = self._session.rewinder
        undone, is_fresh = (rewinder.redo_target() if redo else None) or (None, False)
        self._targets, self._expanded, self._redone = rewinder.targets(), set(), undone
        if not self._targets or (redo and not undone):
            self._session.notify(
                Notice("There is no rewind to take back." if redo else "There is nothing to rewind yet.")
            )
            return
        self.page = ListPage("Rewind")
        self._choose_target(undone or self._targets[-1])
        self._show("targets")
        self._run(self._redo(is_fresh) if undone else self._check_unfinished())
        self._stage.run(self._load_tallies(), self._say, holds_keys=False)

    def close(self) -> None:
        if not self._restoring:
            self.page = None
            self._left(False)

    def key_layers(self) -> list[Layer]:
        if not (page := self.page) or self._restoring:
            return []
        steps = {"select:previous": -1, "select:next": 1, "select:first": -(10**9), "select:last": 10**9}
        if not (page.preview.more_above or page.preview.more_below):
            steps |= {"select:pageUp": -PAGE_ENTRIES, "select:pageDown": PAGE_ENTRIES}
        scrolling = scrolling_layer(page.preview)
        handlers = {
            **{action: partial(self._select, page.selected + step) for action, step in steps.items()},
            "select:accept": lambda: self._run(self._accept()),
            "select:cancel": self._back,
            "rewind:expand": lambda: self._expand(True),
            "rewind:collapse": lambda: self._expand(False),
            "rewind:leaveOut": self._toggle_leaving_out,
            "rewind:toggleFile": self._toggle_file,
            "rewind:toggleAll": self._toggle_all,
        }
        return [Layer("MessageSelector", handlers), Layer("Select", {}), scrolling]

    def click(self, x: int, y: int, extends: bool) -> None:
        if (page := self.page) and not self._restoring and (index := page.entry_at(x, y)) is not None:
            again = index == page.selected
            self._select(index)
            if self._mode in ("pick", "leave out"):
                self._toggle_file()
            elif again:
                self._run(self._accept())

    def update(self) -> None:
        toggling = [("rewind:toggleFile", "toggle"), ("rewind:toggleAll", "all or none")]
        own = {
            "targets": [("select:accept", "choose"), ("rewind:expand", "steps")],
            "actions": [("select:accept", "confirm"), ("rewind:leaveOut", "leave files out")],
            "pick": [*toggling, ("select:accept", "restore these")],
            "leave out": [*toggling, ("select:accept", "done")],
        }.get(self._mode, [("select:accept", "confirm")])
        if page := self.page:
            leaving = ("select:cancel", "close" if self._mode in ("targets", "unfinished") else "back")
            page.hints = self._stage.keymap.hints(*own, ("scroll:pageDown", "scroll"), leaving, contexts=("Scroll",))

    @property
    def _listed(self) -> list[Target]:
        return [
            entry for target in self._targets for entry in (target, *target.steps * (target.time in self._expanded))
        ]

    @property
    def _conflict(self) -> Conflict | None:
        conflicts = self._preview.conflicts if self._preview else ()
        return next((c for c in conflicts if c.path not in self._left_out and c[:2] not in self._settled), None)

    def _run(self, work: Awaitable[None]) -> None:
        self._stage.run(work, self._say)

    def _say(self, text: str) -> None:
        if self.page:
            self.page.message = (text, "warning")

    def _show(self, mode: Mode, selected: int | None = None) -> None:
        if not (page := self.page) or not (target := self._target):
            return
        self._mode, preview = mode, self._preview or Preview()
        page.selected = page.selected if selected is None else selected
        page.title, files = drawing.target_title(target, self._cwd), preview.files
        page.summary = tally_line(Tally.of([file for file in files if file.change.path not in self._left_out]))
        if mode == "targets":
            page.entries = [drawing.target_entry(t, t.time in self._expanded, self._cwd) for t in self._listed]
            page.selected = next((i for i, t in enumerate(self._listed) if t.time == target.time), 0)
        elif mode in ("pick", "leave out"):
            page.entries = [drawing.file_entry(f, f.change.path not in self._left_out, self._cwd) for f in files]
            files = files[page.selected : page.selected + 1]
        elif mode == "actions":
            page.entries = [([(a.label, "inactive" if self._why_not(a) else "")], []) for a in ACTIONS]
        elif conflict := self._conflict:
            page.entries = [([(label, "")], []) for label in CONFLICT_CHOICES]
            page.preview = Viewport(drawing.conflict_blocks(conflict, self._cwd))
            return
        loading = [paragraph(("Comparing…", "inactive"), gap=False)]
        if mode == "actions" and ACTIONS[page.selected].stretch:
            page.preview, page.summary = Viewport([paragraph((SUMMARISES, ""), gap=False)]), []
            return
        page.preview = Viewport(
            drawing.preview_blocks(preview, files, self._left_out, self._cwd) if self._preview else loading
        )

    def _why_not(self, action: Action) -> str:
        preview = self._preview or Preview()
        if action.stretch and not (self._target and self._target.own_row):
            return "Only a prompt can begin or end a summary."
        if action.code and preview.errors and not (action.picks and preview.files):
            return " ".join(preview.errors)
        return "No file would change." if action.code and not action.conversation and not preview.files else ""

    def _select(self, index: int) -> None:
        assert self.page
        self.page.selected = max(0, min(index, len(self.page.entries) - 1))
        if self._mode == "targets":
            self._choose_target(self._listed[self.page.selected])
        if self._mode in ("targets", "actions", "pick", "leave out"):
            self._show(self._mode)

    def _choose_target(self, target: Target) -> None:
        self._target, self._preview, self._left_out, self._settled = target, None, set(), {}
        if not self._previewing:
            self._previewing = True
            self._stage.run(self._follow_selection(), self._say, holds_keys=False)

    async def _follow_selection(self) -> None:
        try:
            while self.page and self._preview is None:
                await self._load_preview()
        finally:
            self._previewing = False

    async def _load_preview(self) -> None:
        if (target := self._target) and self._preview is None:
            preview = await self._session.rewinder.preview(target)
            if target is self._target and self._preview is None and self._mode != "unfinished":
                self._preview = preview
                self._show(self._mode)
            elif self._mode == "unfinished":
                self._preview = preview

    async def _load_tallies(self) -> None:
        page, targets = self.page, await self._session.rewinder.tallied_targets()
        if page is self.page:
            self._targets = targets
            if self._mode == "targets":
                self._show("targets")

    def _expand(self, expanded: bool) -> None:
        if self._mode == "targets" and (target := self._target):
            prompt = next((t for t in self._targets if target.time in (t.time, *(s.time for s in t.steps))), target)
            (self._expanded.add if expanded else self._expanded.discard)(prompt.time)
            if not expanded and prompt.time != target.time:
                self._choose_target(prompt)
            self._show("targets")

    def _back(self) -> None:
        if self._mode in ("targets", "unfinished"):
            self.close()
        elif self._mode == "actions":
            self._left_out = set()
            self._show("targets")
        else:
            self._left_out, self._settled = self._left_out if self._mode == "leave out" else set(), {}
            self._show("actions", ACTIONS.index(self._action))

    def _toggle_leaving_out(self) -> None:
        if self._mode == "leave out":
            self._back()
        elif self._mode == "actions" and self.page and self._preview and self._preview.files:
            self._action = ACTIONS[self.page.selected]
            self._show("leave out", 0)

    def _toggle_file(self) -> None:
        if self._mode in ("pick", "leave out") and self.page and self._preview:
            self._left_out ^= set(self._preview.files[self.page.selected].paths)
            self._show(self._mode)

    def _toggle_all(self) -> None:
        if self._mode in ("pick", "leave out") and self._preview:
            self._left_out = set() if self._left_out else {path for file in self._preview.files for path in file.paths}
            self._show(self._mode)

    async def _accept(self) -> None:
        await self._load_preview()
        if not (page := self.page) or not (preview := self._preview):
            return
        if self._mode == "unfinished":
            await self._session.rewinder.settle_unfinished(finish=page.selected == 0)
            self.close()
        elif self._mode == "targets":
            self._show("actions", 1 if preview.head_moved or preview.errors else 0)
        elif self._mode == "leave out":
            self._back()
        elif self._mode == "actions":
            self._action = ACTIONS[page.selected]
            if why := self._why_not(self._action):
                raise PitonError(why)
            if self._action.stretch and self._target:
                self.close()
                self._session.compact(stretch=self._action.stretch(self._target.own_row))
            elif self._action.picks:
                self._left_out = {path for file in preview.files for path in file.paths}
                self._show("pick", 0)
            else:
                await self._restore()
        elif self._mode == "pick" and all(file.change.path in self._left_out for file in preview.files):
            raise PitonError(f"No file is chosen. {self._stage.keymap.hint('rewind:toggleFile', 'chooses one.')}")
        else:
            if self._mode == "conflict" and (conflict := self._conflict):
                self._settled[conflict.path, conflict.current] = page.selected == 1
                self._left_out |= {conflict.path} if page.selected == 2 else set()
            await self._restore()

    async def _restore(self) -> None:
        action, target = self._action, self._target
        assert target
        if not (action.code and self._conflict):
            is_redo = self._redone is not None and self._redone.time == target.time
            shown = self._preview.changes if self._preview else frozenset()
            choice = Choice(
                action.code, action.conversation, self._left_out, self._settled, shown, is_redo, action.picks
            )
            self._restoring = True
            while queued := self._session.take_queue():  # it was written for a conversation that is ending
                self._put_in_draft("\n".join(queued))
            try:
                outcome = await self._session.rewinder.restore(target, choice)
            finally:
                self._restoring = False
            if outcome is None:
                self.page = None
                if action.conversation and target.kind == "prompt":
                    self.returned_prompt = target.text
                    self._put_in_draft(target.text if target.is_shell else as_text(target.text))
                if not is_redo:
                    keys = " or ".join([*self._stage.keymap.keys("app:redo")[:1], "/redo"])
                    self._session.notify(Notice(f"To take that back: {keys}."))
                self._left(True)
                return
            self._preview = outcome
            if action.picks:
                self._left_out |= {path for file in outcome.files for path in file.paths} - {c.path for c in shown}
            self._show("pick" if action.picks else "actions", 0 if action.picks else ACTIONS.index(action))
            raise PitonError("Files have changed since that preview, so nothing was restored. This one is up to date.")
        self._show("conflict", 0)

    async def _redo(self, is_fresh: bool) -> None:
        """At once, unless there is something to look at first."""
        await self._load_preview()
        if (preview := self._preview) and is_fresh and not preview.head_moved and self.page:
            self._action = ACTIONS[0 if self._session.rewinder.records else 1]
            if not self._why_not(self._action) and not any(file.change.uncertain for file in preview.files):
                await self._restore()

    async def _check_unfinished(self) -> None:
        if (count := await self._session.rewinder.unfinished()) and (page := self.page):
            self._mode, page.title, page.selected, page.summary = "unfinished", "A restore was interrupted", 0, []
            page.entries = [([(label, "")], []) for label in UNFINISHED_CHOICES]
            told = (
                f"Piton ended while it was restoring {counted(count, 'file')}, so some may be restored and others not."
            )
            page.preview = Viewport([paragraph((told, ""), gap=False)])

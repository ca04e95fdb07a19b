"""/rewind and /redo: choose a point, see what restoring would do, choose how, and settle any conflict."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Literal

from ...engine.change_data import Tally, Target
from ...engine.data import PitonError, counted
from ...engine.events import Notice
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets import rewind as drawing
from ...widgets.dialogs.dialog import paragraph
from ...widgets.diff.files import tally_line
from ...widgets.list_page import ListPage
from ...widgets.viewport import Viewport
from .layers import list_moves, scrolling_layer
from .restore_plan import ACTIONS, RestorePlan
from .sending import as_text
from .stage import Stage

Mode = Literal["targets", "actions", "pick", "leave out", "conflict", "unfinished"]


TOGGLING = ("pick", "leave out")
CONFLICT_CHOICES = ("Keep what is there now", "Take the checkpoint's version", "Leave this whole file alone")
UNFINISHED_CHOICES = ("Finish the restore", "Undo it")
SUMMARISES = "The model gets a summary in place of that part. No file changes, and the transcript keeps every message."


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
        self._plan: RestorePlan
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
        handlers = {
            **list_moves(page.selected, self._select, page.preview),
            **scrolling_layer(page.preview).handlers,
            "select:accept": lambda: self._run(self._accept()),
            "select:cancel": self._back,
            "rewind:expand": lambda: self._expand(True),
            "rewind:collapse": lambda: self._expand(False),
            "rewind:leaveOut": self._toggle_leaving_out,
            "rewind:toggleFile": self._toggle_file,
            "rewind:toggleAll": self._toggle_all,
        }
        return [Layer("MessageSelector", handlers), Layer("Select", {}), Layer("Scroll", {})]

    def click(self, x: int, y: int, extends: bool) -> None:
        if (page := self.page) and not self._restoring and (index := page.entry_at(x, y)) is not None:
            again = index == page.selected
            self._select(index)
            if self._mode in TOGGLING:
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

    def _run(self, work: Awaitable[None]) -> None:
        self._stage.run(work, self._say)

    def _say(self, text: str) -> None:
        if self.page:
            self.page.message = (text, "warning")

    def _show(self, mode: Mode, selected: int | None = None) -> None:
        if not (page := self.page):
            return
        self._mode, plan, cwd = mode, self._plan, self._cwd
        page.selected = page.selected if selected is None else selected
        page.title, page.summary = drawing.target_title(plan.target, cwd), tally_line(Tally.of(plan.chosen_files))
        if mode == "targets":
            page.entries = [drawing.target_entry(t, t.time in self._expanded, cwd) for t in self._listed]
            page.selected = next((i for i, t in enumerate(self._listed) if t.time == plan.target.time), 0)
        elif mode in TOGGLING:
            page.entries = [drawing.file_entry(f, f.change.path not in plan.left_out, cwd) for f in plan.files]
        elif mode == "actions":
            page.entries = [([(a.label, "inactive" if plan.why_not(a) else "")], []) for a in ACTIONS]
        else:
            page.entries = [([(label, "")], []) for label in CONFLICT_CHOICES]
        if mode == "actions" and ACTIONS[page.selected].stretch:
            blocks, page.summary = [paragraph((SUMMARISES, ""), gap=False)], []
        elif mode == "conflict" and plan.conflict:
            blocks = drawing.conflict_blocks(plan.conflict, cwd)
        elif plan.preview:
            files = plan.files[page.selected : page.selected + 1] if mode in TOGGLING else plan.files
            blocks = drawing.preview_blocks(plan.preview, files, plan.left_out, cwd)
        else:
            blocks = [paragraph(("Comparing…", "inactive"), gap=False)]
        page.preview = Viewport(blocks)

    def _select(self, index: int) -> None:
        assert self.page
        self.page.selected = max(0, min(index, len(self.page.entries) - 1))
        if self._mode == "targets":
            self._choose_target(self._listed[self.page.selected])
        if self._mode in ("targets", "actions", *TOGGLING):
            self._show(self._mode)

    def _choose_target(self, target: Target) -> None:
        self._plan = RestorePlan(target)
        if not self._previewing:
            self._previewing = True
            self._stage.run(self._follow_selection(), self._say, holds_keys=False)

    async def _follow_selection(self) -> None:
        try:
            while self.page and self._plan.preview is None:
                await self._load_preview()
        finally:
            self._previewing = False

    async def _load_preview(self) -> None:
        if (plan := self._plan).preview is None:
            preview = await self._session.rewinder.preview(plan.target)
            if plan.preview is None:
                plan.preview = preview
                if plan is self._plan and self._mode != "unfinished":
                    self._show(self._mode)

    async def _load_tallies(self) -> None:
        page, targets = self.page, await self._session.rewinder.tallied_targets()
        if page is self.page:
            self._targets = targets
            if self._mode == "targets":
                self._show("targets")

    def _expand(self, expanded: bool) -> None:
        if self._mode == "targets":
            target = self._plan.target
            prompt = next((t for t in self._targets if target.time in (t.time, *(s.time for s in t.steps))), target)
            (self._expanded.add if expanded else self._expanded.discard)(prompt.time)
            if not expanded and prompt.time != target.time:
                self._choose_target(prompt)
            self._show("targets")

    def _back(self) -> None:
        plan = self._plan
        if self._mode in ("targets", "unfinished"):
            self.close()
            return
        plan.left_out, plan.settled = plan.left_out if self._mode == "leave out" else set(), {}
        self._show("targets" if self._mode == "actions" else "actions", ACTIONS.index(plan.action))

    def _toggle_leaving_out(self) -> None:
        if self._mode == "leave out":
            self._back()
        elif self._mode == "actions" and self.page and self._plan.files:
            self._plan.action = ACTIONS[self.page.selected]
            self._show("leave out", 0)

    def _toggle_file(self) -> None:
        if self._mode in TOGGLING and self.page and self._plan.files:
            self._plan.left_out ^= set(self._plan.files[self.page.selected].paths)
            self._show(self._mode)

    def _toggle_all(self) -> None:
        if self._mode in TOGGLING:
            self._plan.left_out = set() if self._plan.left_out else self._plan.paths
            self._show(self._mode)

    async def _accept(self) -> None:
        await self._load_preview()
        if not (page := self.page) or not (preview := (plan := self._plan).preview):
            return
        if self._mode == "unfinished":
            await self._session.rewinder.settle_unfinished(finish=page.selected == 0)
            self.close()
        elif self._mode == "targets":
            self._show("actions", 1 if preview.head_moved or preview.errors else 0)
        elif self._mode == "leave out":
            self._back()
        elif self._mode == "actions":
            plan.action = ACTIONS[page.selected]
            if why := plan.why_not(plan.action):
                raise PitonError(why)
            if plan.action.stretch:
                self.close()
                self._session.compact(stretch=plan.action.stretch(plan.target.own_row))
            elif plan.action.picks:
                plan.left_out = plan.paths
                self._show("pick", 0)
            else:
                await self._restore()
        elif self._mode == "pick" and not plan.chosen_files:
            raise PitonError(f"No file is chosen. {self._stage.keymap.hint('rewind:toggleFile', 'chooses one.')}")
        else:
            if self._mode == "conflict" and (conflict := plan.conflict):
                plan.settled[conflict.path, conflict.current] = page.selected == 1
                plan.left_out |= {conflict.path} if page.selected == 2 else set()
            await self._restore()

    async def _restore(self) -> None:
        plan, action, target = self._plan, self._plan.action, self._plan.target
        if action.code and plan.conflict:
            return self._show("conflict", 0)
        is_redo = self._redone is not None and self._redone.time == target.time
        self._restoring = True
        for queued in reversed(self._session.drain_queue()):  # it was written for a conversation that is ending
            self._put_in_draft(queued)
        try:
            newer = await self._session.rewinder.restore(target, plan.choice(is_redo=is_redo))
        finally:
            self._restoring = False
        if newer is not None:
            plan.renew(newer)
            self._show("pick" if action.picks else "actions", 0 if action.picks else ACTIONS.index(action))
            raise PitonError("Files have changed since that preview, so nothing was restored. This one is up to date.")
        self.page = None
        if action.conversation and target.kind == "prompt":
            self.returned_prompt = target.text
            self._put_in_draft(target.text if target.is_shell else as_text(target.text))
        if not is_redo:
            keys = " or ".join([*self._stage.keymap.keys("app:redo")[:1], "/redo"])
            self._session.notify(Notice(f"To take that back: {keys}."))
        return self._left(True)

    async def _redo(self, is_fresh: bool) -> None:
        """At once, unless there is something to look at first."""
        await self._load_preview()
        if (plan := self._plan).preview and is_fresh and not plan.preview.head_moved and self.page:
            plan.action = ACTIONS[0 if self._session.rewinder.records else 1]
            if not plan.why_not(plan.action) and not any(file.change.uncertain for file in plan.files):
                await self._restore()

    async def _check_unfinished(self) -> None:
        if (count := await self._session.rewinder.unfinished()) and (page := self.page):
            self._mode, page.title, page.selected, page.summary = "unfinished", "A restore was interrupted", 0, []
            page.entries = [([(label, "")], []) for label in UNFINISHED_CHOICES]
            told = (
                f"Piton ended while it was restoring {counted(count, 'file')}, so some may be restored and others not."
            )
            page.preview = Viewport([paragraph((told, ""), gap=False)])

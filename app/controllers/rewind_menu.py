"""Where the user is in /rewind: which list is shown, what is selected in it, and the preview that goes with that."""

from __future__ import annotations

from typing import Literal

from ...engine.change_data import Tally, Target
from ...engine.data import counted
from ...widgets import rewind as drawing
from ...widgets.dialogs.dialog import paragraph
from ...widgets.diff.files import tally_line
from ...widgets.list_page import ListPage
from ...widgets.pane import Entry
from ...widgets.viewport import Block, Viewport
from .restore_plan import ACTIONS, RestorePlan

Mode = Literal["targets", "actions", "pick", "leave out", "conflict", "unfinished"]

CHOICES = {
    "conflict": ("Keep what is there now", "Take the checkpoint's version", "Leave this whole file alone"),
    "unfinished": ("Finish the restore", "Undo it"),
}
SUMMARISES = "The model gets a summary in place of that part. No file changes, and the transcript keeps every message."


class RewindMenu:
    def __init__(self, targets: list[Target], chosen: Target, cwd: str) -> None:
        self.page, self.plan = ListPage("Rewind"), RestorePlan(chosen)
        self.mode: Mode = "targets"
        self.targets, self._cwd = targets, cwd
        self._expanded: set[int] = set()
        self.show("targets")

    @property
    def lists_files(self) -> bool:
        return self.mode in ("pick", "leave out")

    def show(self, mode: Mode, selected: int | None = None) -> None:
        page, plan, self.mode = self.page, self.plan, mode
        if mode == "targets":
            selected = next((at for at, target in enumerate(self._listed()) if target.time == plan.target.time), 0)
        page.selected = page.selected if selected is None else selected
        page.title, page.entries = drawing.target_title(plan.target, self._cwd), self._entries()
        if mode == "actions" and ACTIONS[page.selected].stretch:
            page.summary, page.preview = [], Viewport([paragraph((SUMMARISES, ""), gap=False)])
        else:
            page.summary, page.preview = tally_line(Tally.of(plan.chosen_files)), Viewport(self._preview())

    def show_unfinished(self, files: int) -> None:
        page, self.mode = self.page, "unfinished"
        page.title, page.selected, page.summary, page.entries = "A restore was interrupted", 0, [], self._entries()
        told = f"Piton ended while it was restoring {counted(files, 'file')}, so some may be restored and others not."
        page.preview = Viewport([paragraph((told, ""), gap=False)])

    def refresh(self) -> None:
        if self.mode != "unfinished":
            self.show(self.mode)

    def select(self, index: int) -> None:
        self.page.selected = max(0, min(index, len(self.page.entries) - 1))
        if self.mode == "targets":
            self.plan = RestorePlan(self._listed()[self.page.selected])
        if self.mode != "conflict":
            self.refresh()

    def expand(self, expanded: bool) -> None:
        """Show or hide the steps of the selected prompt, or of the one that the selected step is in."""
        if self.mode == "targets":
            target = self.plan.target
            prompt = next((t for t in self.targets if target.time in (t.time, *(s.time for s in t.steps))), target)
            (self._expanded.add if expanded else self._expanded.discard)(prompt.time)
            if not expanded and prompt.time != target.time:
                self.plan = RestorePlan(prompt)
            self.refresh()

    def back(self) -> None:
        plan = self.plan
        plan.left_out, plan.settled = plan.left_out if self.mode == "leave out" else set(), {}
        self.show("targets" if self.mode == "actions" else "actions", ACTIONS.index(plan.action))

    def toggle_leaving_out(self) -> None:
        if self.mode == "leave out":
            self.back()
        elif self.mode == "actions" and self.plan.files:
            self.plan.action = ACTIONS[self.page.selected]
            self.show("leave out", 0)

    def toggle_file(self) -> None:
        if self.lists_files and self.plan.files:
            self.plan.left_out ^= set(self.plan.files[self.page.selected].paths)
            self.refresh()

    def toggle_all(self) -> None:
        if self.lists_files:
            self.plan.left_out = set() if self.plan.left_out else self.plan.paths
            self.refresh()

    def settle_conflict(self) -> None:
        if self.mode == "conflict" and (conflict := self.plan.conflict):
            self.plan.settled[conflict.path, conflict.current] = self.page.selected == 1
            self.plan.left_out |= {conflict.path} if self.page.selected == 2 else set()

    def _listed(self) -> list[Target]:
        return [entry for t in self.targets for entry in (t, *t.steps * (t.time in self._expanded))]

    def _entries(self) -> list[Entry]:
        plan, cwd = self.plan, self._cwd
        if self.mode == "targets":
            return [drawing.target_entry(target, target.time in self._expanded, cwd) for target in self._listed()]
        if self.lists_files:
            return [drawing.file_entry(file, file.change.path not in plan.left_out, cwd) for file in plan.files]
        if self.mode == "actions":
            return [([(action.label, "inactive" if plan.why_not(action) else "")], []) for action in ACTIONS]
        return [([(label, "")], []) for label in CHOICES[self.mode]]

    def _preview(self) -> list[Block]:
        plan, selected = self.plan, self.page.selected
        if self.mode == "conflict" and plan.conflict:
            return drawing.conflict_blocks(plan.conflict, self._cwd)
        if not plan.preview:
            return [paragraph(("Comparing…", "inactive"), gap=False)]
        files = plan.files[selected : selected + 1] if self.lists_files else plan.files
        return drawing.preview_blocks(plan.preview, files, plan.left_out, self._cwd)

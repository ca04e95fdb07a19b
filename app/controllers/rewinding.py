"""/rewind and /redo: the menu's keys, and the engine's part in previewing and restoring."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from ...engine.change_data import Target
from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets.list_page import ListPage
from .layers import list_moves, observed, scrolling_layer
from .restore_plan import ACTIONS
from .rewind_menu import Mode, RewindMenu
from .sending import as_text
from .stage import Stage

TOGGLING = [("rewind:toggleFile", "toggle"), ("rewind:toggleAll", "all or none")]
HINTS: dict[Mode, list[tuple[str, str]]] = {
    "targets": [("select:accept", "choose"), ("rewind:expand", "steps")],
    "actions": [("select:accept", "confirm"), ("rewind:leaveOut", "leave files out")],
    "pick": [*TOGGLING, ("select:accept", "restore these")],
    "leave out": [*TOGGLING, ("select:accept", "done")],
    "conflict": [("select:accept", "confirm")],
    "unfinished": [("select:accept", "confirm")],
}
FIRST_MODES = ("targets", "unfinished")


class Rewinding:
    def __init__(
        self, stage: Stage, session: Session, put_in_draft: Callable[[str], None], left: Callable[[bool], None]
    ) -> None:
        """`left` is called on closing, and told whether anything was restored."""
        self._stage, self._session, self._put_in_draft, self._left = stage, session, put_in_draft, left
        self._menu: RewindMenu | None = None
        self.returned_prompt = ""
        self._redone: Target | None = None
        self._previewing = self._restoring = False

    @property
    def page(self) -> ListPage | None:
        return self._menu.page if self._menu else None

    @property
    def has_keys(self) -> bool:
        return self._menu is not None

    def open(self, *, redo: bool = False) -> None:
        rewinder = self._session.rewinder
        self._redone, is_fresh = (rewinder.redo_target() if redo else None) or (None, False)
        if not (targets := rewinder.targets()) or (redo and not self._redone):
            nothing = "There is no rewind to take back." if redo else "There is nothing to rewind yet."
            self._session.notify(Notice(nothing))
            return
        self._menu = menu = RewindMenu(targets, self._redone or targets[-1], str(self._session.config.project.cwd))
        self._preview_selected()
        self._run(self._redo(menu, is_fresh) if self._redone else self._check_unfinished(menu))
        self._stage.run(self._load_tallies(menu), self._say, holds_keys=False)

    def close(self) -> None:
        if not self._restoring:
            self._menu = None
            self._left(False)

    def key_layers(self) -> list[Layer]:
        if not (menu := self._menu) or self._restoring:
            return []
        handlers = {
            **list_moves(menu.page.selected, menu.select, menu.page.preview),
            **scrolling_layer(menu.page.preview).handlers,
            "select:accept": lambda: self._run(self._accept(menu)),
            "select:cancel": self.close if menu.mode in FIRST_MODES else menu.back,
            "rewind:expand": lambda: menu.expand(True),
            "rewind:collapse": lambda: menu.expand(False),
            "rewind:leaveOut": menu.toggle_leaving_out,
            "rewind:toggleFile": menu.toggle_file,
            "rewind:toggleAll": menu.toggle_all,
        }
        own = observed(Layer("MessageSelector", handlers), self._preview_selected)
        return [own, Layer("Select", {}), Layer("Scroll", {})]

    def click(self, x: int, y: int, extends: bool) -> None:
        if (menu := self._menu) and not self._restoring and (index := menu.page.entry_at(x, y)) is not None:
            again = index == menu.page.selected
            menu.select(index)
            self._preview_selected()
            if menu.lists_files:
                menu.toggle_file()
            elif again:
                self._run(self._accept(menu))

    def update(self) -> None:
        if menu := self._menu:
            leaving = ("select:cancel", "close" if menu.mode in FIRST_MODES else "back")
            hints = [*HINTS[menu.mode], ("scroll:pageDown", "scroll"), leaving]
            menu.page.hints = self._stage.keymap.hints(*hints, contexts=("Scroll",))

    def _run(self, work: Awaitable[None]) -> None:
        self._stage.run(work, self._say)

    def _say(self, text: str) -> None:
        if self.page:
            self.page.message = (text, "warning")

    def _preview_selected(self) -> None:
        """One preview is worked out at a time, so those of targets that were only passed never are."""

        async def follow() -> None:
            try:
                while self._menu and self._menu.plan.preview is None:
                    await self._load_preview(self._menu)
            finally:
                self._previewing = False

        if self._menu and self._menu.plan.preview is None and not self._previewing:
            self._previewing = True
            self._stage.run(follow(), self._say, holds_keys=False)

    async def _load_preview(self, menu: RewindMenu) -> None:
        if (plan := menu.plan).preview is None:
            preview = await self._session.rewinder.preview(plan.target)
            if plan.preview is None:
                plan.preview = preview
                if plan is menu.plan:
                    menu.refresh()

    async def _load_tallies(self, menu: RewindMenu) -> None:
        menu.targets = await self._session.rewinder.tallied_targets()
        if menu.mode == "targets":
            menu.refresh()

    async def _check_unfinished(self, menu: RewindMenu) -> None:
        if files := await self._session.rewinder.unfinished():
            menu.show_unfinished(files)

    async def _accept(self, menu: RewindMenu) -> None:
        await self._load_preview(menu)
        if menu is not self._menu or not (preview := menu.plan.preview):
            return
        if menu.mode == "unfinished":
            await self._session.rewinder.settle_unfinished(finish=menu.page.selected == 0)
            self.close()
        elif menu.mode == "targets":
            menu.show("actions", 1 if preview.head_moved or preview.errors else 0)
        elif menu.mode == "leave out":
            menu.back()
        elif menu.mode == "actions":
            await self._take_action(menu)
        elif menu.mode == "pick" and not menu.plan.chosen_files:
            raise PitonError(f"No file is chosen. {self._stage.keymap.hint('rewind:toggleFile', 'chooses one.')}")
        else:
            menu.settle_conflict()
            await self._restore(menu)

    async def _take_action(self, menu: RewindMenu) -> None:
        plan = menu.plan
        plan.action = ACTIONS[menu.page.selected]
        if why := plan.why_not(plan.action):
            raise PitonError(why)
        if plan.action.stretch:
            self.close()
            self._session.compact(stretch=plan.action.stretch(plan.target.own_row))
        elif plan.action.picks:
            plan.left_out = plan.paths
            menu.show("pick", 0)
        else:
            await self._restore(menu)

    async def _restore(self, menu: RewindMenu) -> None:
        plan, action, target = menu.plan, menu.plan.action, menu.plan.target
        if action.code and plan.conflict:
            return menu.show("conflict", 0)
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
            menu.show("pick" if action.picks else "actions", 0 if action.picks else ACTIONS.index(action))
            raise PitonError("Files have changed since that preview, so nothing was restored. This one is up to date.")
        self._menu = None
        if action.conversation and target.kind == "prompt":
            self.returned_prompt = target.text
            self._put_in_draft(target.text if target.is_shell else as_text(target.text))
        if not is_redo:
            keys = " or ".join([*self._stage.keymap.keys("app:redo")[:1], "/redo"])
            self._session.notify(Notice(f"To take that back: {keys}."))
        return self._left(True)

    async def _redo(self, menu: RewindMenu, is_fresh: bool) -> None:
        """At once, unless there is something to look at first."""
        await self._load_preview(menu)
        if (plan := menu.plan).preview and is_fresh and not plan.preview.head_moved and menu is self._menu:
            plan.action = ACTIONS[0 if self._session.rewinder.records else 1]
            if not plan.why_not(plan.action) and not any(file.change.uncertain for file in plan.files):
                await self._restore(menu)

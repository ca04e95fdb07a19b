"""The screen of `piton agents`: Piton's own App, with one list in the place of a session."""

from __future__ import annotations

import asyncio
import gc
import shlex
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ...engine.config.load import Config
from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.hooks.onlooker import Onlooker
from ...keybindings.router import Layer
from ...widgets.job_list import NO_JOBS, job_entry, peek_block, tally
from ...widgets.viewport import Viewport
from ..controllers.layers import observed
from ..controllers.picking import STAY, Option, Picker, Picking
from ..controllers.stage import Stage
from ..full_screen import run_app
from ..launch import Launch, own_command, report_crash
from ..tui import PitonApp
from . import running
from .job import Job, Order
from .listing import standings

POLL_SECONDS = 0.5
HINTS = [
    ("select:accept", "attach"),
    ("agents:new", "new"),
    ("agents:stop", "stop"),
    ("agents:remove", "remove"),
    ("agents:respawn", "respawn"),
]


class Board:
    def __init__(self, stage: Stage, within: Path | None, flags: Sequence[str]) -> None:
        """`flags` go to the sessions that it starts."""
        self._stage, self._config, self._within, self._flags = stage, stage.config, within, flags
        self._picking = Picking(stage, stage.app.exit)
        self._listed = {each.job: each for each in standings(self._config.paths, within)}
        self._selected = next(iter(self._listed), None)
        self._peek = peek_block("")
        self._stale = asyncio.Event()
        self._list = self._make_list()
        self._is_asking = False
        self._onlooker = Onlooker(
            self._config, lambda it: self._picking.say(it.text) if isinstance(it, Notice) else None
        )
        self._picking.open(self._list)
        for problem in stage.unsaid:
            self._picking.say(problem)
        stage.arrange, stage.warn, stage.views.pane.clicked = self._arrange, self._picking.say, self._click
        for view in stage.views:
            view.display = view is stage.views.pane
        self._arrange()

    def key_layers(self) -> list[Layer]:
        app = self._stage.app
        if page := self._picking.page:
            page.message = None
        everywhere = {"app:interrupt": app.exit, "app:exit": app.exit, "app:suspend": app.action_suspend_process}
        return [*(observed(layer, self._arrange) for layer in self._picking.key_layers()), Layer("Global", everywhere)]

    async def follow(self) -> None:
        try:
            await self._poll()
        finally:
            await self._onlooker.close()

    async def _poll(self) -> None:
        while True:
            self._stale.clear()
            try:
                await self._refresh()
            except PitonError as error:
                self._picking.say(str(error))
            self._arrange()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stale.wait(), POLL_SECONDS)

    async def _refresh(self) -> None:
        if self._stage.editing:
            return
        listed = await asyncio.to_thread(standings, self._config.paths, self._within)
        for each in listed:
            if (before := self._listed.get(each.job)) is None or before.state != each.state:
                self._onlooker.notice(each.name, each.state, session_id=each.session_id, cwd=each.cwd)
        self._listed = {each.job: each for each in listed}
        if self._selected not in self._listed:
            self._selected = next(iter(self._listed), None)
        job = self._selected
        printed = await asyncio.to_thread(running.output_of, job, coloured=True) if job else ""
        if job == self._selected:
            self._peek = peek_block(printed)

    def _arrange(self) -> None:
        self._list.hints = HINTS if self._listed else [("select:accept", "start")]
        self._picking.update()
        if (page := self._picking.page) and not self._is_asking:
            page.selected = next((at for at, job in enumerate(self._listed) if job == self._selected), 0)
            page.summary = [(self._selected.id, "inactive")] if self._selected else []
            page.preview = Viewport([self._peek] * bool(self._selected), follows=True)
        self._stage.views.pane.page = page
        self._stage.redraw()

    def _make_list(self) -> Picker:
        actions = {
            "select:accept": self._attach,
            "agents:new": lambda _: self._ask_for_task(),
            "agents:stop": lambda job: self._change(job, "Stopped", running.stop),
            "agents:respawn": lambda job: self._change(job, "Respawned", self._respawn),
            "agents:remove": self._remove,
        }
        return Picker("Background", self._options, actions, HINTS, "Agents", self._title, moved=self._select)

    def _title(self) -> str:
        return tally([each.state for each in self._listed.values()])

    def _options(self) -> list[Option]:
        options = [
            Option(*job_entry(each.state, each.name, Path(each.cwd).name, time.time() - each.order.created), job)
            for job, each in self._listed.items()
        ]
        return options or [Option(NO_JOBS, [], None)]

    def _select(self, job: Job | None) -> None:
        if job != self._selected:
            self._selected, self._peek = job, peek_block("")
            self._stale.set()

    def _click(self, x: int, y: int, extends: bool) -> None:
        self._picking.click(x, y, extends)
        self._arrange()

    def _attach(self, job: Job | None) -> object:
        if not job:
            return self._ask_for_task()
        standing = self._listed[job]

        async def attach() -> None:
            if not standing.is_running:
                if standing.order.command:
                    raise PitonError(f"It has ended. {self._stage.keymap.hint('agents:respawn', 'runs it again.')}")
                await asyncio.to_thread(self._respawn, job)
            if await self._stage.lend_terminal(shlex.join(own_command("attach", job.id))):
                raise PitonError(f"It could not be attached. `piton attach {job.id}` says why.")

        self._stage.run(attach())
        return STAY

    def _ask_for_task(self) -> Picker:
        def back(_: object) -> Picker:
            self._is_asking = False
            return self._list

        def begin(_: object) -> object:
            if not (task := self._picking.typed.strip()):
                return STAY
            order = Order(str(self._config.origin.cwd), [*self._flags, "--", task], name=task)
            running.start(job := Job.create(self._config.paths, order), self._config.launch_env)
            self._select(job)
            return back(None)

        self._is_asking = True
        where = Option([(f"A new session in {self._config.paths.abbreviate(self._config.origin.cwd)}", "")], [], None)
        actions = {"select:accept": begin, "select:cancel": back}
        return Picker("Task", lambda: [where], actions, [("select:accept", "start")], entry="")

    def _respawn(self, job: Job) -> None:
        running.respawn(job, self._config.launch_env)

    def _remove(self, job: Job | None) -> object:
        if job and self._listed[job].is_running:
            raise PitonError(f"It is still running. {self._stage.keymap.hint('agents:stop', 'stops it.')}")
        return self._change(job, "Removed", running.remove)

    def _change(self, job: Job | None, done: str, change: Callable[[Job], None]) -> object:
        async def work(job: Job) -> None:
            await asyncio.to_thread(change, job)
            await self._refresh()
            self._picking.say(f"{done} {job.id}.", "success")

        if job:
            self._stage.run(work(job))
        return STAY


class BoardApp(PitonApp):
    def __init__(self, config: Config, within: Path | None = None, flags: Sequence[str] = ()) -> None:
        super().__init__(Launch(config))
        self._within, self._flags_passed_on = within, flags

    def _open(self) -> None:
        board = Board(self._stage, self._within, self._flags_passed_on)
        self.router.layers = board.key_layers
        self.run_worker(board.follow())
        self.run_worker(self._preferences.watch())


def run_board(config: Config, within: Path | None, flags: Sequence[str]) -> int:
    app = BoardApp(config, within, flags)
    gc.enable()
    asyncio.run(run_app(app))
    if app.crash:
        report_crash(config, app.crash)
    return app.return_code or 0

"""Keeping the status line current: the session's figures, the user's command and the pull request."""

from __future__ import annotations

import asyncio
import json
import time
from contextlib import suppress

from ...engine import events
from ...engine.data import Json, PitonError
from ...engine.pull_request import find_pull_request
from ...engine.scripts import in_shell, run_script
from ...engine.session import Session
from ...themes.foreign import coloured_lines
from ...widgets.lines import Line
from ..status_input import find_repository, status_input
from .stage import Stage

PAUSE_SECONDS = 0.3
SCRIPT_SECONDS = 30
SCRIPT_BYTES = 50_000
PULL_REQUEST_SECONDS = 60
VIM_MODES = {"replace": "INSERT", "command": "NORMAL", "visual block": "VISUAL"}


class Footer:
    def __init__(self, stage: Stage, session: Session) -> None:
        self._stage, self._session, self._view = stage, session, stage.views.status
        self._started, self._api_seconds = time.monotonic(), 0.0
        self._stale, self._branch_stale = asyncio.Event(), asyncio.Event()
        self._seen: object = None
        self._running: tuple[str, asyncio.Task[list[Line]]] | None = None
        self._view.show(session.status())

    def handle(self, event: events.Event) -> None:
        if isinstance(event, events.TurnEnded):
            self._api_seconds += event.api_seconds
            self._branch_stale.set()  # the turn may have opened a pull request
        elif isinstance(event, events.ConversationChanged) and not event.past:
            self._started, self._api_seconds = time.monotonic(), 0.0
        elif not isinstance(event, events.StatusChanged | events.FilesChanged):
            return
        self.refresh()

    def refresh(self) -> None:
        self._view.show(self._session.status())
        self._stale.set()
        if self._running and self._running[0] != self._session.config.settings.get("statusLine.command"):
            self._running[1].cancel()

    def look_around(self) -> None:
        """For what changes without an event."""
        if (now := (self._vim_mode(), self._stage.app.size)) != self._seen:
            self._seen = now
            self._stale.set()

    async def run(self) -> None:
        await asyncio.gather(self._follow_script(), self._follow_pull_request())

    async def _follow_script(self) -> None:
        """One run at a time, and never cut short for a newer one: a slow script would then show nothing at all."""
        config, repository = self._session.config, None
        while True:
            self._stale.clear()
            printed: list[Line] = []
            if (command := config.settings.get("statusLine.command")) and not config.settings.get("disableAllHooks"):
                repository = repository or await asyncio.to_thread(find_repository, config)
                async with asyncio.TaskGroup() as group:
                    self._running = (command, run := group.create_task(self._run_script(command, repository)))
                printed = [] if run.cancelled() else run.result()
            padding = " " * (2 + max(0, min(config.settings.get("statusLine.padding"), 200)))
            self._view.printed = tuple([(padding, ""), *line] for line in printed)
            self._view.redraw()
            interval = config.settings.get("statusLine.refreshInterval") if command else None
            await _wait(self._stale, None if interval is None else max(interval, 1) - PAUSE_SECONDS)
            await asyncio.sleep(PAUSE_SECONDS)

    async def _run_script(self, command: str, repository: Json | None) -> list[Line]:
        config, size = self._session.config, self._stage.app.size
        seconds = (time.monotonic() - self._started, self._api_seconds)
        facts = status_input(self._session, seconds, self._vim_mode(), repository, self._view.pull_request)
        cwd = config.project.cwd
        env = {
            **config.env,
            "COLUMNS": str(size.width),
            "LINES": str(size.height),
            "CLAUDE_PROJECT_DIR": str(config.origin.cwd),
        }
        try:
            printed = await run_script(
                in_shell(command),
                env,
                cwd=cwd,
                stdin=json.dumps(facts).encode(),
                seconds=SCRIPT_SECONDS,
                most_bytes=SCRIPT_BYTES,
            )
        except PitonError as error:
            return [[(f"statusLine {error}", "warning")]]
        return [
            line for line in coloured_lines(printed.decode("utf-8-sig", "replace")) if any(t.strip() for t, _ in line)
        ]

    async def _follow_pull_request(self) -> None:
        while True:
            self._branch_stale.clear()
            if request := await find_pull_request(self._session.config):
                self._session.keeper.link_pull_request(request.number)
            if request != self._view.pull_request:
                self._view.pull_request = request
                self.refresh()
            asked = self._stage.last_key
            # Nobody is looking at a session that gets no keys, so it stops asking.
            while not await _wait(self._branch_stale, PULL_REQUEST_SECONDS) and self._stage.last_key == asked:
                pass

    def _vim_mode(self) -> str | None:
        vim = self._stage.views.prompt.field.vim
        return VIM_MODES.get(vim.state.mode, vim.state.mode.upper()) if vim else None


async def _wait(event: asyncio.Event, seconds: float | None) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()

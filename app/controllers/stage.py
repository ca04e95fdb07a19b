"""What the controllers share: the widgets, the router, and ways to wait for the engine or for an editor."""

from __future__ import annotations

import asyncio
import os
import shlex
import sys
import tempfile
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from textual.app import App
from textual.geometry import Offset

from ...engine.config.load import Config
from ...engine.data import PitonError
from ...engine.events import TurnEnded
from ...engine.scripts import in_shell
from ...keybindings.router import Layer, Router
from ...widgets.dialogs.help import Sections
from ...widgets.pane import Page
from ...widgets.prompt.field import Field
from ..clipboard import Clipboard
from ..driver import TerminalDriver
from ..launch import Launch
from .views import Views

# Keys wait this long for what they were meant for. After that the user must be able to leave.
LONGEST_HOLD_SECONDS = 3
GOTO_EDITORS = ("code", "code-insiders", "codium", "cursor", "windsurf")
COLON_EDITORS = ("subl", "zed", "hx", "helix")


class Overlay(Protocol):
    """A controller whose page can take the keys from the prompt."""

    @property
    def page(self) -> Page | None: ...

    @property
    def has_keys(self) -> bool: ...

    def key_layers(self) -> list[Layer]: ...

    def click(self, x: int, y: int, extends: bool) -> None: ...

    def update(self) -> None:
        """Bring the page up to date before it is drawn."""

    def close(self) -> None: ...


class Stage:
    def __init__(self, app: App[str], views: Views, router: Router, config: Config) -> None:
        self.app, self.views, self.router, self.config = app, views, router, config
        self.driver: TerminalDriver | None = None
        self.unsaid: list[str] = []
        self.warn: Callable[[str], None] = self.unsaid.append
        self.begin_again: Callable[[Callable[[], Launch]], None] = lambda prepare: None
        self.detach: Callable[[], None] | None = None
        """In a background session, what takes the place of quitting and suspending."""
        self.keymap = views.prompt.keymap
        self.arrange: Callable[[], None] = self.redraw
        """Decides what is on screen. Controllers call it when they open, close or change."""
        self.clicked_beside_pane: Callable[[], None] = lambda: None
        self.show_keys: Callable[[Sections, Collection[str] | None], None] = lambda sections, only: None
        self.editor_closed: Callable[[], None] = lambda: None
        self.vim_is_on = False
        self.vim_escapes: list[str] = []
        self.editing = False
        self.wheel_at: Offset | None = None
        """Where the pointer is, while a turn of the wheel is being routed."""
        self.wheel_rows = 1
        self.last_key = 0.0
        self.has_focus: bool | None = None

    @property
    def clipboard(self) -> Clipboard:
        return Clipboard(self.config.env, self.write)

    def write(self, sequence: str) -> None:
        if self.driver:
            self.driver.send(sequence)

    def hold_sequence(self, name: str, sequence: str, undo: str) -> None:
        if self.driver:
            self.driver.hold(name, sequence, undo)

    def copy(self, text: str, what: str = "it") -> None:
        async def copy() -> None:
            self.views.working.flash(f"Copied {what} through {await self.clipboard.copy(text)}.", 3, "success")

        self.run(copy())

    def clear(self) -> None:
        """Forget the session that has been left."""
        views = self.views
        self.unsaid.clear()
        self.warn, self.arrange = self.unsaid.append, self.redraw
        views.working.show(TurnEnded("completed"))
        views.prompt.field, views.prompt.queued, views.prompt.completions = Field(), (), []
        views.status.pull_request, views.status.printed, views.status.tasks = None, (), 0
        views.work.agents = views.work.todos = ()
        views.pane.page, views.pane.display, views.transcript.display = None, False, True
        views.transcript.search = views.transcript.foot = None
        views.transcript.viewport.to_end()

    def redraw(self) -> None:
        for view in self.views:
            view.redraw()

    def fit_vim(self, field: Field) -> None:
        """Give a multi-line field vim, or take it away, as the editor mode says."""
        if not self.vim_is_on:
            field.vim = None
        elif not field.vim:
            from ...widgets.prompt.vim_input import VimInput  # a large import, which most starts can skip

            async def read_clipboard() -> None:
                if (text := await self.clipboard.text()) is not None:
                    vim.set_clipboard(text)

            field.vim = vim = VimInput(
                field.buffer, self.vim_escapes, lambda text: self.copy(field.chips.expanded(text))
            )
            vim.may_read_clipboard = lambda: self.run(read_clipboard())

    def run(
        self, work: Awaitable[None], failed: Callable[[str], None] | None = None, *, holds_keys: bool = True
    ) -> None:
        """Do something that waits. Keys pressed meanwhile are handled afterwards, in order."""
        release = self.router.hold() if holds_keys else lambda: None
        timer = asyncio.get_running_loop().call_later(LONGEST_HOLD_SECONDS, release)

        async def run() -> None:
            try:
                await work
            except PitonError as error:
                (failed or self.warn)(str(error))
            timer.cancel()
            self.arrange()
            release()

        self.app.run_worker(run())

    async def edit_bytes(self, content: bytes, name: str, line: int) -> bytes:
        """Edit something that is not in a file. `name` tells the editor its kind."""
        try:
            with tempfile.TemporaryDirectory(prefix="piton-edit-") as folder:
                path = Path(folder, name)
                path.write_bytes(content)
                await self.edit(path, line)
                return path.read_bytes()
        except OSError as error:
            raise PitonError(f"{name} could not be edited: {error.strerror}.") from error

    async def edit(self, path: Path, line: int) -> None:
        editor = self.config.env.get("VISUAL") or self.config.env.get("EDITOR") or "vi"
        name = os.path.basename(editor.split()[0]) if editor.split() else ""
        place = ["--goto"] * (name in GOTO_EDITORS) + [f"{path}:{line}"]
        arguments = place if name in GOTO_EDITORS + COLON_EDITORS else [f"+{line}", str(path)]
        # As in git, the variable is a shell command.
        if status := await self.lend_terminal(f"{editor} {shlex.join(arguments)}"):
            advice = " Set VISUAL or EDITOR to your editor." if status in (126, 127) else ""
            raise PitonError(f"{editor} ended with status {status}.{advice}")

    async def lend_terminal(self, command: str, *, before: str = "", pauses: bool = False) -> int:
        """Hand the terminal to a shell command, and return its status. The agent works on meanwhile."""
        if not os.path.isdir(cwd := self.config.project.cwd):
            raise PitonError(f"{cwd} no longer exists. /cd moves to another folder.")
        with self._terminal_lent():
            try:
                print(before, end="", file=sys.__stdout__, flush=True)
                status = await self._run_in_terminal(command)
                if pauses:
                    await self._run_in_terminal(
                        "printf '\\nPress a key to return to Piton.'; read -rsn1 _ || read _; echo"
                    )
            except (OSError, ValueError):  # Textual would not take the terminal back after an exception
                status = 127
        return status

    async def suspend(self, *, keeps_keys: bool) -> None:
        """Hand the terminal to the user's shell. After `bg` the agent works on."""
        if self.driver and not self.editing:
            with self._terminal_lent(keeps_keys=keeps_keys):
                await self.driver.stop_job()

    @contextmanager
    def _terminal_lent(self, *, keeps_keys: bool = False) -> Iterator[None]:
        self.editing = True
        if not keeps_keys:
            self.router.drop_held()  # they were typed for the other program
        with self.app.batch_update(), self.app.suspend():  # the batch keeps Textual from drawing over it
            yield
        self.editing = False
        self.editor_closed()

    async def _run_in_terminal(self, command: str) -> int:
        config = self.config
        process = await asyncio.create_subprocess_exec(*in_shell(command), env=config.env, cwd=config.project.cwd)
        return await process.wait()

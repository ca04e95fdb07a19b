"""What the controllers share: the widgets, the router, and ways to wait for the engine or for an editor."""

from __future__ import annotations

import asyncio
import os
import shlex
import tempfile
from collections.abc import Awaitable, Callable, Collection, Mapping
from pathlib import Path
from typing import Protocol

from textual.app import App
from textual.geometry import Offset

from ...engine.data import PitonError
from ...keybindings.router import Layer, Router
from ...widgets.pane import Page
from ...widgets.prompt.field import Field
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
    def __init__(self, app: App[None], views: Views, router: Router) -> None:
        self.app, self.views, self.router = app, views, router
        self.keymap = views.prompt.keymap
        self.arrange: Callable[[], None] = self.redraw
        """Decides what is on screen. Controllers call it when they open, close or change."""
        self.clicked_beside_pane: Callable[[], None] = lambda: None
        self.ask_for_background: Callable[[], None] = lambda: None
        self.show_diff_keys: Callable[[Collection[str] | None], None] = lambda actions: None
        self.editor_closed: Callable[[], None] = lambda: None
        self.vim_is_on = False
        self.vim_escapes: list[str] = []
        self.editing = False
        self.wheel_at: Offset | None = None
        """Where the pointer is, while a turn of the wheel is being routed."""

    def redraw(self) -> None:
        for view in self.views:
            view.redraw()

    def fit_vim(self, field: Field) -> None:
        """Give a multi-line field vim, or take it away, as the editor mode says."""
        field.vim = None
        if self.vim_is_on:
            from ...widgets.prompt.vim_input import VimInput  # a large import, which most starts can skip

            field.vim = VimInput(field.buffer, self.vim_escapes, self.app.copy_to_clipboard)

    def run(self, work: Awaitable[None], failed: Callable[[str], None], *, holds_keys: bool = True) -> None:
        """Do something that waits. Keys pressed meanwhile are handled afterwards, in order."""
        release = self.router.hold() if holds_keys else lambda: None
        timer = asyncio.get_running_loop().call_later(LONGEST_HOLD_SECONDS, release)

        async def run() -> None:
            try:
                await work
            except PitonError as error:
                failed(str(error))
            timer.cancel()
            self.arrange()
            release()

        self.app.run_worker(run())

    async def edit_bytes(self, content: bytes, name: str, line: int, env: Mapping[str, str]) -> bytes:
        """Edit something that is not in a file. `name` tells the editor its kind."""
        try:
            with tempfile.TemporaryDirectory(prefix="piton-edit-") as folder:
                path = Path(folder, name)
                path.write_bytes(content)
                await self.edit(path, line, env)
                return path.read_bytes()
        except OSError as error:
            raise PitonError(f"{name} could not be edited: {error.strerror}.") from error

    async def edit(self, path: Path, line: int, env: Mapping[str, str]) -> None:
        """Hand the terminal to the user's editor. The agent works on meanwhile."""
        editor = env.get("VISUAL") or env.get("EDITOR") or "vi"
        name = os.path.basename(editor.split()[0]) if editor.split() else ""
        place = ["--goto"] * (name in GOTO_EDITORS) + [f"{path}:{line}"]
        arguments = place if name in GOTO_EDITORS + COLON_EDITORS else [f"+{line}", str(path)]
        self.editing = True
        self.router.drop_held()  # they were typed for the editor
        # The batch keeps Textual from drawing over the editor. As in git, the variable is a shell command.
        with self.app.batch_update(), self.app.suspend():
            try:
                process = await asyncio.create_subprocess_shell(f"{editor} {shlex.join(arguments)}", env=env)
                status = await process.wait()
            except OSError:  # Textual would not take the terminal back after an exception
                status = 127
        self.editing = False
        self.editor_closed()
        if status:
            advice = " Set VISUAL or EDITOR to your editor." if status in (126, 127) else ""
            raise PitonError(f"{editor} ended with status {status}.{advice}")

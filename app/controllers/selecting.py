"""Selecting in the transcript with the mouse and the keys, and following its links."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from ...engine.data import PitonError, counted
from ...engine.scripts import run_script
from ...keybindings.router import Layer
from ...widgets.transcript.selection import ROW_END, Selection, line_at, word_at
from ...widgets.transcript.text import Point
from .stage import Stage

EXTENSIONS = {
    "selection:extendLeft": (0, -1),
    "selection:extendRight": (0, 1),
    "selection:extendUp": (-1, 0),
    "selection:extendDown": (1, 0),
    "selection:extendLineStart": (0, -ROW_END),
    "selection:extendLineEnd": (0, ROW_END),
}
KEEPING_KEYS = ("escape", "pageup", "pagedown", "wheelup", "wheeldown")


class Selecting:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._view = stage, stage.views.transcript
        self._anchor: Point | None = None

    def key_layers(self) -> list[Layer]:
        if not self._view.selection or not self._view.display:
            return []
        extending = {action: lambda by=by: self._extend(*by) for action, by in EXTENSIONS.items()}
        ending = {"selection:copy": self._copy, "selection:clear": self.clear, "app:interrupt": self._copy_and_clear}
        return [Layer("Scroll", extending | ending)]

    def after_key(self, keystroke: str | None) -> None:
        acted = self._stage.router.last_action or ""
        if keystroke not in KEEPING_KEYS and not acted.startswith(("selection:", "scroll:")):
            self.clear()

    def clear(self) -> None:
        if self._view.selection:
            self._select(None)

    def press(self, x: int, y: int, clicks: int) -> None:
        point = self._view.point_at(x, y)
        self._anchor = point if clicks == 1 else None
        unit = word_at if clicks == 2 else line_at
        self._select(unit(self._view.viewport, point) if point and clicks > 1 else None)

    def drag(self, x: int, y: int) -> None:
        if self._anchor and (point := self._view.point_at(x, y)):
            start, end = sorted((self._anchor, point))
            end = (*end[:2], end[2] + 1)  # the cell under the pointer is part of it
            self._select(Selection(start, end) if start == self._anchor else Selection(end, start))
            if y <= 0 or y >= self._view.size.height:
                self._view.viewport.scroll(1 if y > 0 else -1)

    def release(self) -> bool:
        """Returns whether anything is selected."""
        self._anchor = None
        if self._view.selection and self._stage.config.settings.get("copyOnSelect"):
            self._copy()
        return self._view.selection is not None

    def word_at(self, x: int, y: int) -> str:
        point = self._view.point_at(x, y)
        word = point and word_at(self._view.viewport, point)
        return word.text(self._view.viewport) if word else ""

    def follow(self, target: str) -> None:
        """An address opens in the browser. A file is shown in its folder, since opening it could run it."""
        config = self._stage.config
        if not target.lower().startswith(("http://", "https://", "mailto:")):
            name = target.removeprefix("file://").partition(":")[0]
            path = config.paths.home / name[2:] if name.startswith("~/") else config.project.cwd / name
            if not name or name.startswith("//") or not os.path.exists(path):
                return
            target = str(_plain_folder(path))
        self._stage.run(self._open(target), holds_keys=False)

    async def _open(self, target: str) -> None:
        env = self._stage.config.env
        if "SSH_CONNECTION" in env and "BROWSER" not in env:
            self._stage.copy(target, "the link, as this is a remote machine,")
            return
        system = "open" if sys.platform == "darwin" else "wslview" if "WSL_DISTRO_NAME" in env else "xdg-open"
        opener = system if target.startswith("/") else env.get("BROWSER") or system
        self._stage.views.working.flash(f"Opening {target}")
        try:
            # In the background, as some openers last as long as the browser does.
            await run_script(
                ["/bin/sh", "-c", 'command -v "$0" || exit 127; "$0" "$1" &', opener, target], env, most_bytes=0
            )
        except PitonError as error:
            raise PitonError(f"{target} was not opened: there is no {opener}.") from error

    def _select(self, selection: Selection | None) -> None:
        self._view.selection = selection
        self._view.redraw()

    def _extend(self, rows: int, columns: int) -> None:
        if selection := self._view.selection:
            self._select(selection := selection.extended(self._view.viewport, rows, columns))
            self._view.viewport.centre_unless_shown(selection.head[:2])

    def _copy(self) -> None:
        if (selection := self._view.selection) and (text := selection.text(self._view.viewport)):
            self._stage.copy(text, counted(len(text), "character"))

    def _copy_and_clear(self) -> None:
        self._copy()
        self.clear()


def _plain_folder(path: Path) -> Path:
    """On macOS a folder with a suffix may be an application."""
    path = path.resolve()
    return next(place for place in (path, *path.parents) if place.is_dir() and not place.suffix)

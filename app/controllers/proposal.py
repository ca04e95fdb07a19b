"""An edit that waits for approval, and the user's changes to it: hunks refused, or a version of their own."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from pathlib import Path

from ...engine.data import PitonError, counted, without_surrogates
from ...engine.events import PermissionAsked
from ...engine.history.diffs import split_lines
from ...engine.history.hunks import bytes_diff, without_hunks
from ...engine.text_codec import decode
from ...keybindings.router import Layer
from ...widgets.diff.pages import FilePage
from ...widgets.diff.viewer import DiffViewer, Options
from ...widgets.subjects import short_path
from .layers import scrolling_layer
from .stage import Stage
from .viewing import DIFF_CONTEXTS, DIFF_HELP, Asking, search_for, viewing_handlers


class ProposedEdit:
    def __init__(self, stage: Stage, question: PermissionAsked, cwd: str) -> None:
        assert question.diff
        self._stage, self._path = stage, question.diff.path
        self._proposed = question.proposed
        self.edited: bytes | None = None
        self._asking = Asking(stage)
        self.viewer = DiffViewer(question.diff, _lines(question.proposed[1]) if question.proposed else (), Options())
        self.page = FilePage([("Proposed  ", "bold claude"), (short_path(self._path, cwd), "")], self.viewer)
        self.has_keys = False

    @property
    def revisable(self) -> bool:
        return self._proposed is not None

    @property
    def all_refused(self) -> bool:
        return 0 < len(self.viewer.diff.hunks) == len(self.viewer.refused)

    @property
    def yes_label(self) -> str:
        total, refused = len(self.viewer.diff.hunks), len(self.viewer.refused)
        if self.all_refused:
            return "Apply nothing: every hunk is refused"
        if refused:
            return f"Yes, {total - refused} of {counted(total, 'hunk')}"
        return "Yes" if self.edited is None else "Yes, as I edited it"

    def content(self) -> bytes | None:
        """What to write instead, if the user has changed anything."""
        if not self._proposed or not self.viewer.refused:
            return self.edited
        base, content = self._proposed[0], self._proposed[1] if self.edited is None else self.edited
        return without_hunks(base, content, [self.viewer.diff.hunks[index] for index in self.viewer.refused])

    def edit(self, failed: Callable[[str], None]) -> None:
        self._stage.run(self._edit(), failed)

    def key_layers(self) -> list[Layer]:
        viewer, page = self.viewer, self.page
        handlers = viewing_handlers(page) | {
            "diff:dismiss": self.close,
            "select:accept": self.close,
            "diff:previousHunk": lambda: viewer.step_hunk(-1),
            "diff:nextHunk": lambda: viewer.step_hunk(1),
            "diff:revertHunk": self._toggle_hunk,
            "diff:undoRevert": self._keep_all,
            "diff:edit": lambda: self.edit(self._say),
            "diff:search": lambda: self._asking.ask(page, "/", "", self._search),
            "diff:nextMatch": lambda: viewer.find(1) or viewer.find(1, from_edge=True),
            "diff:previousMatch": lambda: viewer.find(-1) or viewer.find(-1, from_edge=True),
        }
        handlers["diff:help"] = lambda: self._stage.show_keys(DIFF_HELP, handlers.keys() - {"select:accept"})
        return self._asking.key_layers() or [Layer("DiffDialog", handlers), scrolling_layer(viewer)]

    def update(self) -> None:
        revising = [("diff:revertHunk", "refuse or keep"), ("diff:edit", "edit")] * self.revisable
        pairs = [("diff:nextHunk", "next hunk"), *revising, ("diff:toggleSplit", "split"), ("select:accept", "done")]
        hints = self._stage.keymap.hints(*pairs, ("diff:help", "keys"), contexts=DIFF_CONTEXTS)
        self.page.hints = self._asking.hints if self._asking.is_open else hints
        self.page.position = f"{len(self.viewer.refused)} refused" if self.viewer.refused else ""

    def click(self, x: int, y: int, extends: bool) -> None:
        self.viewer.click(y, extends)

    def close(self) -> None:
        self._asking.close()
        self.has_keys = self.viewer.has_cursor = False

    def _say(self, text: str) -> None:
        self.page.message = (text, "warning")

    def _toggle_hunk(self) -> None:
        if not self.revisable:
            self._say("A notebook cell is accepted or declined whole.")
        elif self.viewer.hunk is not None:
            self.viewer.refused ^= {self.viewer.hunk}
            self.viewer.restyle()

    def _keep_all(self) -> None:
        self.viewer.refused.clear()
        self.viewer.restyle()

    def _search(self, text: str) -> None:
        search_for(text, self.viewer.options)
        self.viewer.restyle()
        if text and not (self.viewer.find(1) or self.viewer.find(1, from_edge=True)):
            self._say(f"No line has {text}.")

    async def _edit(self) -> None:
        if not self._proposed:
            raise PitonError("A notebook cell is accepted or declined whole.")
        base, proposed = self._proposed
        shown = proposed if (own := self.content()) is None else own
        line = row.new if (row := self.viewer.row) else 1
        content = await self._stage.edit_bytes(shown, Path(self._path).name, line)
        if content != shown:
            diff = await asyncio.to_thread(bytes_diff, self._path, None if self.viewer.diff.created else base, content)
            self.edited = content
            self.viewer.reload(diff, _lines(content))


def _lines(content: bytes) -> list[str]:
    return split_lines(without_surrogates(decode(content).body))

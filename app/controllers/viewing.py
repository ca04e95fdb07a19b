"""The keys of one file's diff that change nothing but the view, and the text field under a page."""

from __future__ import annotations

from collections.abc import Callable

from ...keybindings.router import Handler, Layer
from ...widgets.diff.pages import FilePage
from ...widgets.diff.viewer import Options
from ...widgets.pane import Page
from ...widgets.prompt.field import Field
from ...widgets.transcript.search import search_pattern
from .layers import field_layers, scrolling_layer
from .stage import Stage

DIFF_CONTEXTS = ("DiffDialog", "DiffFiles")
DIFF_HELP = {"Reviewing": DIFF_CONTEXTS[::-1]}


class Asking:
    """A line of input at the foot of a page."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._open: tuple[Page, Field, Callable[[str], None]] | None = None
        self._abandoned: dict[str, str] = {}

    def ask(self, page: Page, label: str, text: str, then: Callable[[str], None]) -> None:
        page.field, page.field_label = Field(self._abandoned.pop(label, text)), label
        if label != "/":
            self._stage.fit_vim(page.field)
        self._open = (page, page.field, then)

    @property
    def is_open(self) -> bool:
        return self._open is not None

    @property
    def hints(self) -> str:
        return self._stage.keymap.hints(("confirm:yes", "confirms"), ("confirm:no", "cancels"))

    def close(self, accepted: bool = False) -> None:
        """What was typed and not accepted comes back when the same thing is asked again."""
        if not self._open:
            return
        page, field, then = self._open
        page.field = self._open = None
        if accepted:
            then(field.buffer.text.strip())
        else:
            self._abandoned[page.field_label] = field.buffer.text

    def key_layers(self) -> list[Layer]:
        if not self._open:
            return []
        field = self._open[1]
        ends = {"confirm:yes": lambda: self.close(True), "confirm:no": self.close}
        rows = {"confirm:previous": lambda: field.move_row(-1), "confirm:next": lambda: field.move_row(1)}
        return [
            Layer("Confirmation", ends | rows),
            *field_layers(field, multiline=True),
            Layer("Global", {"app:interrupt": self.close}),
        ]


def search_for(text: str, options: Options) -> None:
    options.search = search_pattern(text) if text else None


def viewing_handlers(page: FilePage) -> dict[str, Handler]:
    viewer, options = page.viewer, page.viewer.options

    def toggle_split() -> None:
        options.split = not options.split
        viewer.rebuild()

    def toggle_wrap() -> None:
        options.wrap = not options.wrap
        viewer.shift(0)

    return {
        **scrolling_layer(viewer).handlers,
        "diff:previousFile": lambda: viewer.step_line(-1),
        "diff:nextFile": lambda: viewer.step_line(1),
        "diff:previousSource": lambda: viewer.shift(-1),
        "diff:nextSource": lambda: viewer.shift(1),
        "diff:toggleSplit": toggle_split,
        "diff:toggleWrap": toggle_wrap,
        "diff:expandContext": viewer.expand,
        "diff:toggleWholeFile": viewer.toggle_whole_file,
    }

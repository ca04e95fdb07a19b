"""The area where a page is shown: the whole screen, or docked beside the transcript."""

from __future__ import annotations

from collections.abc import Callable

from textual import events

from ..keybindings.keymap import Keymap
from ..themes.theme import Theme
from .lines import Line, Span, fill, fit, indent, joined, spread, width_of, wrap
from .panel import MARGIN, Panel
from .prompt.field import Field

MOST_FIELD_ROWS = 4


class Page:
    """A heading, a body, and a foot that holds hints, a message or a text field."""

    HEAD_ROWS = 2

    def __init__(self) -> None:
        self.hints = ""
        self.message: Span | None = None
        self.standing_message: Span | None = None
        """Shown at the right of the foot, whatever else is."""
        self.field: Field | None = None
        self.field_label = ""

    def heading(self, width: int) -> Line:
        raise NotImplementedError

    def body(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def entry_at(self, x: int, y: int) -> int | None:
        """Which entry of a list is at that place of the body."""
        return None

    def lines(self, width: int, height: int) -> list[Line]:
        rule: Line = [("─" * width, "promptBorder")]
        foot = self.foot(width)
        room = max(height - self.HEAD_ROWS - 1 - len(foot), 1)
        body = self.body(width, room)[:room]
        return [self.heading(width), rule, *body, *([] for _ in range(room - len(body))), rule, *foot]

    def foot(self, width: int) -> list[Line]:
        rows = wrap([self.standing_message], width) if self.standing_message else []
        if self.field:
            label = fit([(f"{self.field_label} ", "bold claude")], width // 2)
            rows += indent(self.field.draw(width - len(label[0][0]), MOST_FIELD_ROWS), label)
        if self.message:
            return rows + wrap([self.message], width)
        mode = self.field.mode_label() if self.field else ""
        return [*rows, fit(joined([(mode, "claude"), (fitting_hints(self.hints, width), "inactive")]), width)]


def fitting_hints(text: str, width: int) -> str:
    hints = text.split(" · ")
    while len(hints) > 2 and len(" · ".join(hints)) > width:
        del hints[-2]  # the last one says how to leave, or where the rest are
    return " · ".join(hints)


def window(count: int, selected: int, height: int, first: int) -> range:
    """The rows of a list to show: from `first` if that keeps the selected one in view."""
    first = max(0, min(first, selected, count - height), selected - height + 1)
    return range(first, min(first + height, count))


def fit_label(line: Line, width: int) -> Line:
    """Like `fit`, but a path loses its folders before its name."""
    line = list(line)
    for index, (text, style) in enumerate(line):
        folders = text.rstrip("/ →").rpartition("/")[0]
        if (excess := width_of(line) - width) > 0 and folders and " " not in folders:
            line[index] = ("…" + text[min(excess + 1, len(folders)) :], style)
    return fit(line, width)


def list_row(left: Line, right: Line, width: int, selected: bool) -> Line:
    """The right side keeps its room, and the left is cut short."""
    right = fit(right, width // 2)
    room = width - sum(len(text) for text, _ in right) - 3
    row = spread(fit_label([("▸ " if selected else "  ", "bold suggestion"), *left], room), [*right, (" ", "")], width)
    return fill(row, width, "on selectionBg" if selected else "")


class Pane(Panel):
    FILLS = True

    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__(theme, keymap)
        self.display = False
        self.page: Page | None = None
        self.docked = False
        self.clicked: Callable[[int, int, bool], None] = lambda x, y, extends: None
        """Called with a place in the page's body, and whether Shift or Ctrl was held."""

    def lines(self, width: int) -> list[Line]:
        if not self.page or not self.size.height:  # laid out before it has a size, a list would scroll for nothing
            return []
        border: Line = [("│ ", "promptBorder")] if self.docked else []
        return indent(self.page.lines(max(width - 2 * self.docked, 1), self.size.height), border, border)

    def is_clickable(self, y: int) -> bool:
        return self.page is not None and self.page.entry_at(0, y - Page.HEAD_ROWS) is not None

    def on_click(self, click: events.Click) -> None:
        if click.chain == 1:  # the first click of two has already acted, and may have changed the page
            self.clicked(click.x - MARGIN - 2 * self.docked, click.y - Page.HEAD_ROWS, click.shift or click.ctrl)

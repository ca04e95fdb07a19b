"""The area where a page is shown: the whole screen, or docked beside the transcript."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from rich.cells import cell_len
from textual import events

from ..keybindings.keymap import Keymap
from ..themes.theme import Theme
from .lines import Line, Span, fill, fit, indent, joined, spread, width_of, wrap
from .panel import MARGIN, Panel
from .prompt.field import Field

MOST_FIELD_ROWS = 4
LIST_COLUMNS, LONGEST_ROW = 90, 1000
DOTTED: Span = ("┄", "subtle")
# A chord's second key is a word of one letter, or has a modifier too.
HINT_KEY = re.compile(r"\S+\+\S+ (?:\S|\S+\+\S+)(?= )|\S*")

Entry = tuple[Line, Line]
"""The left and the right end of a list's row."""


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

    def sign_of_more(self) -> Line:
        """For the rule under the body, if there is more to scroll to than was last drawn."""
        return []

    def lines(self, width: int, height: int) -> list[Line]:
        foot = self.foot(width)
        room = max(height - self.HEAD_ROWS - 1 - len(foot), 1)
        body = self.body(width, room)[:room]
        body += [[]] * (room - len(body))
        return [self.heading(width), rule(width), *body, rule(width, self.sign_of_more()), *foot]

    def foot(self, width: int) -> list[Line]:
        rows = indent(wrap([self.standing_message], width - 2), [("  ", "")]) if self.standing_message else []
        if self.field:
            label = fit([(f"{self.field_label} ", "bold claude")], width // 2)
            rows += indent(self.field.draw(width - len(label[0][0]), MOST_FIELD_ROWS), label)
        last = wrap([self.message], width - 2) if self.message else [hint_line(self.hints, self.field, width - 2)]
        return rows + indent(last, [("  ", "")])


def rule(width: int, label: Sequence[Span] = (), dash: Span = ("─", "promptBorder")) -> Line:
    """Across the width, with the label at its right end."""
    return fit([(dash[0] * (width - width_of([*label])), dash[1]), *label], width)


def unlisted(count: int) -> Line:
    return [(f" ↓ {count} more", "inactive")] * (count > 0)


def hint_line(text: str, field: Field | None, width: int) -> Line:
    """The field's vim mode, then as many hints as fit, each with its key standing out."""
    hints = text.split(" · ")
    while len(hints) > 2 and len(" · ".join(hints)) > width:
        del hints[-2]  # the last one says how to leave, or where the rest are
    line = joined([(field.mode_label() if field else "", "claude")])
    for hint in filter(None, hints):
        key = HINT_KEY.findall(hint)[0]
        line += [(" · " * bool(line), "subtle"), (key, ""), (hint.removeprefix(key), "inactive")]
    return fit(line, width)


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


def list_rows(entries: Sequence[Entry], width: int, selected: int) -> list[Line]:
    """The right ends come no further than they must from the left ones, which are cut short where both are long."""
    edge = min(width, max([LIST_COLUMNS, *(_length(left + right) + 5 for left, right in entries if right)]))
    rows: list[Line] = []
    for index, (left, right) in enumerate(entries):
        mark, style = ("▸ ", "on selectionBg") if index == selected else ("  ", "")
        right = fit(right, max(edge // 2, edge - _length(left) - 5))
        label = fit_label([(mark, "bold suggestion"), *left], width - width_of(right) - 3)
        rows.append(fill(spread(label, [*right, (" ", "")], edge) if right else label, width, style))
    return rows


def _length(line: Line) -> int:
    return sum(cell_len(text[:LONGEST_ROW]) for text, _ in line)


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

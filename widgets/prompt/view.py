"""The prompt: what is queued, the draft between two rules, and completions."""

from __future__ import annotations

from textual.geometry import Offset

from ...engine.data import counted
from ...keybindings.keymap import Keymap
from ...themes.theme import Theme
from ..lines import Line, fit, indent, width_of
from ..panel import MARGIN, Panel
from .field import Field

MOST_QUEUED_ROWS = 3
MOST_COMPLETIONS = 6


class Prompt(Panel):
    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__(theme, keymap)
        self.field = Field()
        self.queued: tuple[str, ...] = ()
        self.completions: list[tuple[str, str]] = []
        """Each one's name and description."""
        self.selected = 0
        self.has_keys = False
        self.makes_room = True
        """Whether it disappears while it is empty and the keys are elsewhere."""

    def lines(self, width: int) -> list[Line]:
        if self.makes_room and not self.has_keys and not self.field.buffer.text:
            return self._queue(width)
        rule: Line = [("─" * width, "promptBorder")]
        most_rows = max(1, self.app.size.height // 3) if self.has_keys else 1
        draft = self.field.draw(width - 2, most_rows, active=self.has_keys)
        above = [*self._queue(width), *self._completions(width), rule]
        if self.has_keys:
            # Input methods open their window at the terminal's own cursor.
            column, row = self.field.cursor_cell
            self.app.cursor_position = Offset(MARGIN + 2 + column, self.app.size.height - 2 - len(draft) + row)
        return [*above, *indent(draft, [("› ", "bold claude" if self.has_keys else "subtle")]), self._lower_rule(width)]

    def _lower_rule(self, width: int) -> Line:
        label = fit([(f" {self.field.mode_label} ", "claude")], width - 2) if self.field.mode_label else []
        return [("─", "promptBorder"), *label, ("─" * (width - 1 - width_of(label)), "promptBorder")]

    def _queue(self, width: int) -> list[Line]:
        texts = list(self.queued)
        if len(texts) > MOST_QUEUED_ROWS:
            texts[MOST_QUEUED_ROWS - 1 :] = [counted(len(texts) - MOST_QUEUED_ROWS + 1, "more message")]
        return [fit([("› ", "subtle"), ("queued  ", "italic inactive"), (text, "inactive")], width) for text in texts]

    def _completions(self, width: int) -> list[Line]:
        column = max((len(name) for name, _ in self.completions), default=0) + 2
        first = max(0, self.selected - MOST_COMPLETIONS + 1)
        rows: list[Line] = []
        for index, (name, description) in list(enumerate(self.completions))[first : first + MOST_COMPLETIONS]:
            mark, style = ("▸ ", "bold suggestion") if index == self.selected else ("  ", "")
            rows.append(fit([(mark + name.ljust(column), style), (description, "inactive")], width))
        return rows

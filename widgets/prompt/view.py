"""The prompt: what is queued, completions, and the draft between two rules."""

from __future__ import annotations

from textual.geometry import Offset

from ...engine.data import counted, is_shell_line
from ...keybindings.keymap import Keymap
from ...themes.theme import Theme
from ..lines import Line, fit, indent, width_of, wrap
from ..pane import fit_label, rule, unlisted, window
from ..panel import MARGIN, Panel
from .field import Field

PLACEHOLDER = "Ask a question or describe a change"
MOST_QUEUED_ROWS = 3
MOST_COMPLETIONS = 8
WIDEST_COLUMN = 28


class Prompt(Panel):
    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__(theme, keymap)
        self.field = Field()
        self.queued: tuple[str, ...] = ()
        self.completions: list[tuple[str, str]] = []
        """Each one's name and description."""
        self.selected: int | None = 0
        self.has_keys = self.is_from_link = False
        self.makes_room = True
        """Whether it disappears while it is empty and the keys are elsewhere."""
        self.shows_vim_mode = True
        self.rule_token = "promptBorder"
        self._listed, self._list_top, self._draft_top = range(0), 0, 0

    @property
    def cursor(self) -> Offset:
        """Its place in the widget."""
        return Offset(MARGIN + 2, self._draft_top) + self.field.cursor_cell

    def completion_at(self, y: int) -> int | None:
        return self._listed[y - self._list_top] if 0 <= y - self._list_top < len(self._listed) else None

    def is_clickable(self, y: int) -> bool:
        return self.completion_at(y) is not None

    def place_cursor(self, x: int, y: int) -> None:
        self.field.move_to_cell(x - MARGIN - 2, y - self._draft_top)

    def lines(self, width: int) -> list[Line]:
        queue, self._listed = self._queue(width), range(0)
        if self.makes_room and not self.has_keys and not self.field.buffer.text:
            return queue
        is_shell = is_shell_line(self.field.buffer.text)
        border, mark = ("bashBorder", "bold bashBorder") if is_shell else (self.rule_token, "bold claude")
        most_rows = max(1, self.app.size.height // 3) if self.has_keys else 1
        draft = self.field.draw(width - 2, most_rows, active=self.has_keys)
        listed = self._completions(width)
        more = unlisted(len(self.completions) - self._listed.stop) if listed else []
        above = [*queue, *listed, *self._link_warning(width), rule(width, more, ("─", border))]
        self._list_top, self._draft_top = len(queue), len(above)
        label = "  ".join(filter(None, ["shell" * is_shell, self.field.mode_label(self.shows_vim_mode)]))
        named = fit([(f" {label} ", "bashBorder" if is_shell else "claude")], width - 2) if label else []
        lower_rule = [("─", border), *named, ("─" * (width - 1 - width_of(named)), border)]
        return [*above, *indent(draft, [("› ", mark if self.has_keys else "subtle")]), lower_rule]

    def _link_warning(self, width: int) -> list[Line]:
        size = counted(len(self.field.buffer.text), "character")
        warning = f"This draft came from a link. Read all {size} before you send it."
        return wrap([(warning, "warning")], width) if self.is_from_link else []

    def _queue(self, width: int) -> list[Line]:
        texts = list(self.queued)
        if len(texts) > MOST_QUEUED_ROWS:
            texts[MOST_QUEUED_ROWS - 1 :] = [counted(len(texts) - MOST_QUEUED_ROWS + 1, "more message")]
        return [fit([("› ", "subtle"), ("queued  ", "italic inactive"), (text, "inactive")], width) for text in texts]

    def _completions(self, width: int) -> list[Line]:
        most = max(1, min(MOST_COMPLETIONS, self.app.size.height // 3)) if self.has_keys else 0
        self._listed = window(len(self.completions), self.selected or 0, most, 0) if most else range(0)
        column = max((len(name) + 2 for name, description in self.completions if description), default=0)
        column = min(column, WIDEST_COLUMN)
        rows: list[Line] = []
        for index in self._listed:
            name, description = self.completions[index]
            mark, style = ("▸ ", "bold suggestion") if index == self.selected else ("  ", "")
            label = fit_label([(mark, style), (f"{name}  ".ljust(column) if description else name, style)], width)
            rows.append(fit([*label, (description, "inactive")], width))
        return rows

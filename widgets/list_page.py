"""A page with a list to choose from and, beside or below it, a preview."""

from __future__ import annotations

from collections.abc import Sequence

from .lines import Line, fill, fit, spread, width_of
from .pane import DOTTED, Entry, Page, list_rows, rule, unlisted, window
from .viewport import Viewport

SIDE_BY_SIDE_FROM = 110
SHORT_PREVIEW_ROWS = 7


class ListPage(Page):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self.title = ""
        self.summary: Line = []
        self.entries: Sequence[Entry] = ()
        self.selected = 0
        self.preview = Viewport()
        self.is_preview_short = False
        """Then it stays below, and the list gets most of the room."""
        self._window = range(0)
        self._list_width = 0

    def entry_at(self, x: int, y: int) -> int | None:
        return self._window[y] if 0 <= y < len(self._window) and x < self._list_width else None

    def sign_of_more(self) -> Line:
        if self.preview.blocks:
            return [(" ↓ more below", "warning")] * self.preview.more_below
        return unlisted(len(self.entries) - self._window.stop)

    def heading(self, width: int) -> Line:
        title = fit([(f"{self._name}  ", "bold claude"), (self.title, "")], width - width_of(self.summary) - 2)
        return spread(title, self.summary, width)

    def body(self, width: int, height: int) -> list[Line]:
        has_preview = bool(self.preview.blocks)
        beside = has_preview and width >= SIDE_BY_SIDE_FROM and not self.is_preview_short
        self._list_width = min(width * 2 // 5, 70) if beside else width
        most = max(height * 2 // 5, min(height // 2, 6), min(height, 4)) if has_preview and not beside else height
        most = max(most, height - SHORT_PREVIEW_ROWS) if self.is_preview_short else most
        self._window = window(len(self.entries), self.selected, most, self._window.start)
        rows = list_rows(
            [self.entries[at] for at in self._window], self._list_width, self.selected - self._window.start
        )
        if not has_preview or not rows:
            is_search = self.field and self.field.buffer.text
            return rows or [[("  Nothing matches." if is_search else "  There are none.", "inactive")]]
        if not beside:
            below = [row for _, row in self.preview.show(width, height - len(rows) - 1)]
            return [*rows, rule(width, unlisted(len(self.entries) - self._window.stop), DOTTED), *below]
        right = [row for _, row in self.preview.show(width - self._list_width - 3, height)]
        rows += [[]] * (height - len(rows))
        right += [[]] * (height - len(right))
        return [[*fill(a, self._list_width), (" │ ", "subtle"), *b] for a, b in zip(rows, right, strict=True)]

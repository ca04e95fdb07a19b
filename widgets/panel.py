"""The base of every widget: it draws styled lines through the Line API, and repaints only those that changed."""

from __future__ import annotations

import asyncio
import time
from typing import ClassVar

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from ..keybindings.keymap import Keymap
from ..themes.theme import Theme
from .lines import Line, Span, fill, width_of
from .safe_text import visible

MARGIN = 1
REMEMBERED_ROWS = 400


class Panel(Widget):
    FILLS: ClassVar[bool] = False
    """Whether it takes the height that the others leave, rather than that of its lines."""
    ALLOW_SELECT = False

    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__()
        self.theme = theme
        self.keymap = keymap
        self.styles.width, self.styles.height = "1fr", "1fr" if self.FILLS else 0
        self._rows: list[Line] = []
        self._strips: dict[tuple[Span, ...], Strip] = {}
        self._hovered: int | None = None
        self._look: object = None
        self._scheduled: asyncio.TimerHandle | None = None
        self._layout_seconds = 0.0

    def lines(self, width: int) -> list[Line]:
        raise NotImplementedError

    def is_clickable(self, y: int) -> bool:
        return False

    def hover(self, y: int | None) -> None:
        y = y if y is not None and self.is_clickable(y) else None
        if y != self._hovered:
            self.refresh(*(Region(0, row, self.size.width, 1) for row in (y, self._hovered) if row is not None))
            self._hovered = y

    def style_at(self, x: int, y: int) -> str:
        x -= MARGIN
        for span in self._rows[y] if 0 <= y < len(self._rows) else ():
            if (x := x - width_of([span])) < 0:
                return span[1]
        return ""

    @property
    def inner_width(self) -> int:
        return max(((self.FILLS and self.size.width) or self.app.size.width) - 2 * MARGIN, 1)

    def redraw(self, within: float = 0) -> None:
        """Lay out again soon. Changes that come together, or within that many seconds, cost one layout."""
        if not self.is_attached:
            return
        loop = asyncio.get_running_loop()
        due = loop.time()
        if within:
            # However costly a layout is, most of the time stays free for keys. On a common beat, panels share a paint.
            due = (due // within + 1 + 4 * self._layout_seconds // within) * within
        if not self._scheduled or due < self._scheduled.when():
            self._unschedule()
            self._scheduled = loop.call_at(due, self._lay_out)

    def on_mount(self) -> None:
        self._lay_out()

    def on_resize(self) -> None:
        self._lay_out()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual's own version applies borders, padding and opacity to each line, none of which are used here.
        look = (self.theme.colours, self.outer_size.width)
        if look != self._look or len(self._strips) > REMEMBERED_ROWS:
            self._look, self._strips = look, {}
        strips = [self._strip(y, look[1]).crop(crop.x, crop.right) for y in crop.line_range]
        for line_filter in self.get_line_filters():
            strips = [strip.apply_filter(line_filter, self.styles.background) for strip in strips]
        return strips

    def _strip(self, y: int, width: int) -> Strip:
        row = tuple(self._rows[y]) if y < len(self._rows) else ()
        if y == self._hovered:
            own = [(text, style.replace("on userMessageBackground", "")) for text, style in row]
            row = tuple(fill(own, self.inner_width, "on userMessageBackgroundHover"))
        # Scrolling, and following the output, mostly show the same rows in other places.
        if (strip := self._strips.get(row)) is None:
            style, base = self.theme.style, self.theme.style("")
            spans = [Segment(" " * MARGIN, base), *(Segment(visible(text), style(own)) for text, own in row if text)]
            strip = self._strips[row] = Strip(Segment.adjust_line_length(spans, width, base), width)
        return strip

    def _unschedule(self) -> None:
        if self._scheduled:
            self._scheduled.cancel()
        self._scheduled = None

    def _lay_out(self) -> None:
        self._unschedule()
        if not self.is_attached or not self.display:
            return
        started = time.thread_time()
        old, self._rows = self._rows, self.lines(self.inner_width)
        self._layout_seconds = time.thread_time() - started
        if len(old) != len(self._rows) and not self.FILLS:
            self.styles.height = len(self._rows)
            self.refresh()
            return
        changed = [y for y in range(max(len(old), len(self._rows))) if old[y : y + 1] != self._rows[y : y + 1]]
        if changed:
            self.refresh(Region(0, changed[0], self.outer_size.width, changed[-1] - changed[0] + 1))

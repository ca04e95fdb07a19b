"""One file's diff with a cursor: unified or split, with context that expands, search, and comments in place.

/diff and the permission dialog both use it. It knows no keys and changes no file.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ...engine.change_data import Comment
from ...engine.data import FileDiff
from ..lines import Line, fill, fit, indent, restyle, wrap
from ..viewport import Block, Drawn, Viewport
from .layout import Item, counterpart_of, items_of, rows_with_context
from .unified import GAP, ROWS_PER_BLOCK, Row, coloured, draw_row, number_width

CONTEXT_STEP = 10
WHOLE_FILE = 10**9
SHIFT_STEP = 20
MARGIN_ROWS = 3
MATCH = "warning reverse"


@dataclass
class Options:
    """Shared by the viewers of all files."""

    split: bool = False
    wrap: bool = True
    search: re.Pattern[str] | None = None


class _ItemBlock(Block):
    def __init__(self, viewer: DiffViewer, index: int) -> None:
        self.viewer, self.index = viewer, index

    def lay_out(self, width: int) -> list[Line]:
        return self.viewer.draw_item(self.index, width)


class DiffViewer(Viewport):
    def __init__(self, diff: FileDiff, lines: Sequence[str], options: Options) -> None:
        super().__init__()
        self.diff, self.options = diff, options
        self.has_cursor = False
        self.cursor = 0
        self.anchor: int | None = None
        """The other end of a selected range."""
        self.refused: set[int] = set()
        self.comments: dict[tuple[int, int], Comment] = {}
        """By the old and new numbers of the row that each stands under."""
        self._lines = lines
        self._revealed: dict[int, int] = {}
        self._shift = 0
        self._rows: list[Row] = []
        self._items: list[Item] = []
        self._shown: list[int | None] = []
        self.rebuild()
        self.go_to_hunk(0)

    @property
    def row(self) -> Row | None:
        return self._row_of(self.cursor) if self._items else None

    @property
    def hunk(self) -> int | None:
        return row.hunk if (row := self.row) else None

    def rebuild(self) -> None:
        """After a change to what is shown. The cursor keeps its line, and its place on the screen."""
        at = self.row
        above = self._shown.index(self.cursor) if self.cursor in self._shown else MARGIN_ROWS
        self._rows = rows_with_context(self.diff, self._lines, self._revealed)
        one_sided = not all(hunk.old_lines and hunk.new_lines for hunk in self.diff.hunks)
        self._split = self.options.split and not one_sided
        self._items = items_of(self._rows, self._split)
        self._digits = max(number_width(self.diff), len(str(len(self._lines))))
        self._code: dict[int, list[Line]] = {}
        note = self.diff.note or ("" if self._items else "No lines change.")
        self.blocks = [Drawn(lambda width: wrap([(note, "warning")], width) if note else [])]
        self.blocks += [_ItemBlock(self, index) for index in range(len(self._items))]
        self.cursor, self.anchor = 0, None
        if at and self._items:
            at = (at.sign != GAP and counterpart_of(at, self._rows)) or at
            self.cursor = min(range(len(self._items)), key=lambda index: self._distance(index, at))
            self._top = self._back((self.cursor + 1, 0), above)

    def reload(self, diff: FileDiff, lines: Sequence[str]) -> None:
        self.diff, self._lines, self._revealed, self.refused = diff, lines, {}, set()
        self.rebuild()

    def move(self, step: int) -> None:
        if self._items:
            self.cursor = max(0, min(self.cursor + step, len(self._items) - 1))
            self.reveal(self.cursor + 1, MARGIN_ROWS)

    def step_line(self, step: int) -> None:
        """A line that is taller than the view is scrolled through before it is left."""
        height = len(self.blocks[self.cursor + 1].rows(self._width)) if self._items else 0
        if step < 0:
            is_cut = self._start() > (self.cursor + 1, 0)
        else:
            is_cut = self._start() < self._back((self.cursor + 1, height), self._height)
        if height > self._height and is_cut:
            self.scroll(step * MARGIN_ROWS)
        else:
            self.move(step)

    def go_to_hunk(self, hunk: int) -> None:
        rows = enumerate(map(self._row_of, range(len(self._items))))
        if (found := next((i for i, row in rows if row.hunk == hunk and row.sign != " "), None)) is not None:
            self.cursor = found
            self.put_near_top(found + 1, 2 * MARGIN_ROWS)

    def step_hunk(self, step: int) -> bool:
        """Returns whether there was one in that direction."""
        others = range(self.cursor + step, len(self._items) if step > 0 else -1, step)
        hunk = next((row.hunk for row in map(self._row_of, others) if row.hunk not in (None, self.hunk)), None)
        if hunk is not None:
            self.go_to_hunk(hunk)
        return hunk is not None

    def find(self, step: int, *, from_edge: bool = False) -> bool:
        """Move to the next item that matches the search."""
        start = (0 if step > 0 else len(self._items) - 1) if from_edge else self.cursor + step
        for index in range(start, len(self._items) if step > 0 else -1, step):
            for row in (self._rows[at] for at in self._items[index] if at is not None):
                if row.sign != GAP and self.options.search and (found := self.options.search.search(row.text)):
                    self.move(index - self.cursor)
                    self._reveal_match(found.start())
                    return True
        return False

    def expand(self) -> None:
        """Around the cursor's hunk or, between hunks, the gap that the cursor is in."""
        earlier = (row.hunk for row in map(self._row_of, range(self.cursor, -1, -1) if self._items else ()))
        before = next((hunk for hunk in earlier if hunk is not None), -1)
        for gap in (before, before + 1) if self.hunk is not None else (before + 1,):
            self._revealed[gap] = self._revealed.get(gap, 0) + CONTEXT_STEP
        self.rebuild()

    def toggle_whole_file(self) -> None:
        is_whole = self._revealed.get(0, 0) >= WHOLE_FILE
        self._revealed = {} if is_whole else dict.fromkeys(range(len(self.diff.hunks) + 1), WHOLE_FILE)
        self.rebuild()

    def shift(self, step: int) -> None:
        self._shift = max(0, self._shift + step * SHIFT_STEP) if not self.options.wrap else 0
        self.restyle()

    def restyle(self) -> None:
        for block in self.blocks:
            block.changed()

    def selection(self) -> list[Row]:
        first, last = sorted((self.cursor, self.cursor if self.anchor is None else self.anchor))
        indices = {index for item in self._items[first : last + 1] for index in item if index is not None}
        return [self._rows[index] for index in sorted(indices) if self._rows[index].sign != GAP]

    def click(self, y: int, extends: bool) -> None:
        if 0 <= y < len(self._shown) and (index := self._shown[y]) is not None:
            self.anchor = (self.cursor if self.anchor is None else self.anchor) if extends else None
            self.cursor = index
            if self._row_of(index).sign == GAP:
                self.expand()

    def to_top(self) -> None:
        super().to_top()
        self.cursor = 0

    def to_end(self) -> None:
        super().to_end()
        self.cursor = max(len(self._items) - 1, 0)

    def scroll(self, rows: int) -> None:
        super().scroll(rows)
        self._keep_cursor_in(self._indices(super().show(self._width, self._height)))

    def show(self, width: int, height: int) -> list[tuple[Block, Line]]:
        margin = 1 if self.has_cursor or self.refused else 0
        shown = super().show(max(width - margin, 1), height)
        if self.has_cursor and self._items and self.cursor not in self._indices(shown):
            self.move(0)
            shown = super().show(self._width, height)
        self._shown = self._indices(shown)
        marks = (
            [self._mark(index, y == 0 or self._shown[y - 1] != index)] * margin for y, index in enumerate(self._shown)
        )
        return [(block, [*mark, *line]) for (block, line), mark in zip(shown, marks, strict=True)]

    def draw_item(self, index: int, width: int) -> list[Line]:
        (left, right), row = self._items[index], self._row_of(index)
        if row.sign == GAP:
            return [
                fill(fit([(f" {GAP:>{self._digits}}   {row.text}", "inactive")], width), width, "on codeBackground")
            ]
        if self._split:
            half = (width - 1) // 2
            sides = zip_longest(self._draw(left, True, half), self._draw(right, False, width - half - 1), fillvalue=[])
            lines = [[*fill(old, half), ("│", "subtle"), *new] for old, new in sides]
        else:
            lines = self._draw(left, row.sign == "-", width)
        for at in dict.fromkeys(at for at in (left, right) if at is not None):
            if comment := self.comments.get(self._rows[at][1:3]):
                bar = [(" " * (self._digits + 2) + "┃ ", "warning")]
                lines += indent(wrap([(comment.text, "warning")], width - self._digits - 4), bar, bar)
        return lines

    def _draw(self, index: int | None, is_old: bool, width: int) -> list[Line]:
        if index is None:
            return []
        row, start = self._rows[index], index - index % ROWS_PER_BLOCK
        if start not in self._code:
            self._code[start] = coloured(self.diff.path, self._rows[start : start + ROWS_PER_BLOCK])
        code, refused = self._code[start][index - start], row.hunk in self.refused
        if refused and row.sign != " ":
            code = [("".join(text for text, _ in code), "inactive strike" if row.sign == "+" else "")]
        if search := self.options.search:
            for found, _ in zip(search.finditer("".join(text for text, _ in code)), range(50), strict=False):
                code = restyle(code, *found.span(), MATCH)
        shift = None if self.options.wrap else self._shift
        return draw_row(row, row.old if is_old else row.new, code, self._digits, width, dimmed=refused, shift=shift)

    def _mark(self, index: int | None, is_first_row: bool) -> tuple[str, str]:
        if index is None:
            return " ", ""
        ends = sorted((self.cursor, self.cursor if self.anchor is None else self.anchor))
        if self.has_cursor and ends[0] <= index <= ends[1]:
            return "▸" if index == self.cursor and is_first_row else "┃", "bold suggestion"
        if (hunk := self._row_of(index).hunk) in self.refused:
            return "✗", "error"
        return ("▏", "suggestion") if self.has_cursor and hunk is not None and hunk == self.hunk else (" ", "")

    def _distance(self, index: int, to: Row) -> tuple[int, bool, int]:
        rows = (self._rows[at] for at in self._items[index] if at is not None)
        return min((abs(row.old - to.old), row.sign != to.sign, abs(row.new - to.new)) for row in rows)

    def _reveal_match(self, column: int) -> None:
        if not self.options.wrap:
            self._shift = max(0, column - SHIFT_STEP)
            self.restyle()
        rows = self.blocks[self.cursor + 1].rows(self._width)
        at = next((y for y, row in enumerate(rows) if any(style.endswith(MATCH) for _, style in row)), 0)
        if at >= self._height - MARGIN_ROWS:
            self._top = (self.cursor + 1, max(at - MARGIN_ROWS, 0))

    def _row_of(self, index: int) -> Row:
        left, right = self._items[index]
        return self._rows[right if right is not None else left or 0]

    def _indices(self, shown: list[tuple[Block, Line]]) -> list[int | None]:
        return [block.index if isinstance(block, _ItemBlock) else None for block, _ in shown]

    def _keep_cursor_in(self, indices: list[int | None]) -> None:
        if visible := [index for index in indices if index is not None]:
            self.cursor = max(visible[0], min(self.cursor, visible[-1]))

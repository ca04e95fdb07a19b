"""A buffer wrapped into rows. Only the rows near the cursor are laid out, however long the text."""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from rich.cells import cell_len, split_graphemes

from ..lines import STRETCH, Line, restyle, row_starts
from ..safe_text import visible
from .buffer import Buffer
from .chips import CHIP, Chips

if TYPE_CHECKING:
    from .vim_input import VimInput

Row = tuple[int, int]


class Field:
    def __init__(self, text: str = "", placeholder: str = "", *, secret: bool = False) -> None:
        self.buffer = Buffer(text)
        self.placeholder = placeholder
        self.cursor_cell = (0, 0)
        """Column and row in what was last drawn."""
        self.vim: VimInput | None = None
        self.chips = Chips()
        self._drawn: list[Row] = []
        self._secret = secret
        self._top = 0
        self._width = 80

    def draw(self, width: int, most_rows: int, *, active: bool = True) -> list[Line]:
        buffer, selection = self.buffer, self.vim.selection if self.vim else []
        self._width = max(width - 1, 1)  # a cell is kept for the cursor
        rows, current = self._rows_around_cursor(most_rows)
        first = max(0, bisect_right(rows, (self._top, len(buffer.text))) - 1)
        first = max(0, min(first, current, len(rows) - most_rows), current - most_rows + 1)
        self._top = rows[first][0]
        self._drawn = rows[first : first + most_rows]
        lines: list[Line] = [[(self._shown(*row), "")] for row in self._drawn]
        for index, (start, end) in enumerate(self._drawn):
            for a, b in (part for part in selection if part[0] < end and part[1] > start):
                lines[index] = restyle(lines[index], max(a - start, 0), b - start, "selected")
        start = rows[current][0]
        self.cursor_cell = (self._cells(start, buffer.cursor), current - first)
        lines[current - first].append((" ", "") if buffer.text else (self.placeholder[:width] or " ", "inactive"))
        if active:
            end = max(buffer.right(), buffer.cursor + 1)
            # In vim a block stands on a character, and a bar under it marks where typing goes.
            shape = "claude underline" if self.vim and self.vim.state.mode == "insert" else "text reverse"
            lines[current - first] = restyle(lines[current - first], buffer.cursor - start, end - start, shape)
        return list(map(self._with_labels, lines))

    def insert(self, text: str) -> None:
        (self.vim or self.buffer).insert(text)

    def mode_label(self, names_mode: bool = True) -> str:
        return self.vim.label(names_mode) if self.vim else ""

    def move_row(self, step: int) -> bool:
        """Go up or down one drawn row, and return whether there was one."""
        rows, current = self._rows_around_cursor(1)
        if not 0 <= current + step < len(rows):
            return False
        self._move_to(rows[current + step], self._cells(rows[current][0], self.buffer.cursor))
        return True

    def move_to_cell(self, column: int, row: int) -> None:
        """Of what was last drawn."""
        if 0 <= row < len(self._drawn) and self._drawn[row][1] <= len(self.buffer.text):
            self._move_to(self._drawn[row], column)

    def _move_to(self, row: Row, column: int) -> None:
        start, end = row
        graphemes, _ = split_graphemes(self._shown(start, end))
        # The end of a wrapped row is the start of the next one.
        wrapped = end < len(self.buffer.text) and self.buffer.text[end] != "\n"
        offset = 0
        for before, after, _ in graphemes[:-1] if wrapped else graphemes:
            if (column := column - self._cells(start + before, start + after)) < 0:
                break
            offset = after
        self.buffer.move(start + offset)

    def _cells(self, start: int, end: int) -> int:
        return cell_len(self.chips.labelled(self._shown(start, end)))

    def _with_labels(self, line: Line) -> Line:
        parts = ((part, style) for text, style in line for part in CHIP.split(text) if part)
        return [
            (label, f"suggestion {style}") if (label := self.chips.label(part)) else (part, style)
            for part, style in parts
        ]

    def _row_starts(self, line: str) -> list[int]:
        if not self.chips.within(line):
            return _row_starts(line, self._width)
        stand_ins = ["_" * len(label) if (label := self.chips.label(character)) else character for character in line]
        offsets = [0, *accumulate(map(len, stand_ins))]
        return sorted({bisect_right(offsets, start) - 1 for start in _row_starts("".join(stand_ins), self._width)})

    def _shown(self, start: int, end: int) -> str:
        return "•" * (end - start) if self._secret else visible(self.buffer.text[start:end])

    def _rows_around_cursor(self, reach: int) -> tuple[list[Row], int]:
        """At least `reach` rows on each side of the cursor's where there are any, and the index of that one."""
        text, cursor = self.buffer.text, self.buffer.cursor
        rows = self._rows_of_stretch(cursor)
        while (current := bisect_right(rows, (cursor, len(text))) - 1) < reach and rows[0][0]:
            rows[:0] = self._rows_of_stretch(rows[0][0] - 1)
        while len(rows) - current <= reach and (end := rows[-1][1]) < len(text):
            rows += self._rows_of_stretch(end + (text[end] == "\n"))
        return rows, current

    def _rows_of_stretch(self, position: int) -> list[Row]:
        """Of the line that holds it or, if that is very long, of that part of the line."""
        text = self.buffer.text
        first, last = text.rfind("\n", 0, position) + 1, text.find("\n", position)
        last = len(text) if last < 0 else last
        start = first + max(min(position, last - 1) - first, 0) // STRETCH * STRETCH
        stretch = text[start : min(start + STRETCH, last)]
        return list(pairwise(start + offset for offset in (*self._row_starts(stretch), len(stretch))))


@lru_cache(maxsize=64)
def _row_starts(line: str, width: int) -> list[int]:
    return row_starts(visible(line), width)

"""Selected text of the transcript."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from ..lines import TAB_SIZE, Line
from ..safe_text import visible
from ..viewport import Block, Viewport
from .text import Point, TextLine, is_continued, mark_text, text_lines

ROW_END = sys.maxsize
# A word, a path or an address, without the punctuation of the sentence around it.
WORD = re.compile(r"""[a-z]+://(?:[^\s<>"'`()]|\([^\s()]*\))*(?:[\w/#=&%~+-]|(?<=\)))|[\w/~.@+:-]*[\w/]|\S""")


class Selection(NamedTuple):
    anchor: Point
    head: Point

    def marked(self, row: Line, block: int, number: int) -> Line:
        start, end = sorted(self)
        if not start[:2] <= (block, number) <= end[:2]:
            return row
        first = start[2] if start[:2] == (block, number) else 0
        return mark_text(row, first, end[2] if end[:2] == (block, number) else ROW_END, "selected")

    def text(self, viewport: Viewport) -> str:
        start, end = sorted(self)
        parts: list[str] = []
        for index, block in enumerate(viewport.blocks[start[0] : end[0] + 1], start[0]):
            first = start[1:] if index == start[0] else (0, 0)
            last = end[1:] if index == end[0] else (ROW_END - 1, 0)
            if rows := viewport.rows_of(index):
                parts += ["\n" * (not is_continued(rows)), "\n".join(_selected_lines(block, rows, first, last))]
        return "".join(parts).strip("\n")

    def extended(self, viewport: Viewport, rows: int, columns: int) -> Selection:
        block, row, column = self.head
        if rows:
            block, row = viewport.moved((block, row), rows)
        length = sum(len(text) for line in viewport.rows_of(block)[row : row + 1] for text, _ in line)
        return self._replace(head=(block, row, max(0, min(min(column, length) + columns, length))))


def word_at(viewport: Viewport, point: Point) -> Selection | None:
    if not (line := _line_at(viewport, point)):
        return None
    offset = line.offset_at(*point[1:])
    near = WORD.finditer(line.text, line.text.rfind(" ", 0, offset) + 1)
    found = next((word for word in near if word.end() > offset), None)
    return _selection(point[0], line, *found.span()) if found and found.start() <= offset else None


def line_at(viewport: Viewport, point: Point) -> Selection | None:
    line = _line_at(viewport, point)
    return _selection(point[0], line, 0, len(line.text)) if line else None


def _line_at(viewport: Viewport, point: Point) -> TextLine | None:
    return next(text_lines(viewport.rows_of(point[0]), point[1], point[1] + 1), None)


def _selection(block: int, line: TextLine, first: int, end: int) -> Selection | None:
    if not (places := list(line.places(first, end))):
        return None
    return Selection((block, *places[0][:2]), (block, places[-1][0], places[-1][2]))


def _selected_lines(block: Block, rows: list[Line], first: tuple[int, int], last: tuple[int, int]) -> Iterator[str]:
    """Tabs and control characters are drawn as something else, and a long line may be cut short."""
    originals = {_drawn(line): line for line in block.source.replace("\r\n", "\n").split("\n")}
    for line in text_lines(rows, first[0], last[0] + 1):
        start, end, drawn = line.offset_at(*first), line.offset_at(*last), line.text
        if drawn.endswith("…") and drawn not in originals and end == len(drawn):
            drawn = next((whole for whole in originals if whole.startswith(drawn[:-1])), drawn)
            end = len(drawn)
        original = originals.get(drawn, drawn)
        yield original[_undrawn(original, start) : _undrawn(original, end)]


def _drawn(line: str) -> str:
    return visible(line.expandtabs(TAB_SIZE))


def _undrawn(original: str, offset: int) -> int:
    if "\t" not in original:
        return offset
    column = 0
    for index, character in enumerate(original):
        if column >= offset:
            return index
        column += TAB_SIZE - column % TAB_SIZE if character == "\t" else 1
    return len(original)

"""The text behind drawn rows: without gutters, and with wrapped rows joined again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..lines import GUTTER, WRAPPED, Line, restyle

Point = tuple[int, int, int]
"""A block, a row of it, and a character of that row."""


class TextLine(NamedTuple):
    text: str
    rows: range
    runs: list[tuple[int, int, int]]
    """The row, first character and length of each part of the text."""

    def offset_at(self, row: int, column: int) -> int:
        """How much of the text lies before that place."""
        return sum(
            size if at < row else max(0, min(column - start, size)) for at, start, size in self.runs if at <= row
        )

    def places(self, first: int, end: int) -> Iterator[tuple[int, int, int]]:
        """The row, start and end of each part of text[first:end]."""
        passed = 0
        for row, start, size in self.runs:
            if passed >= end:
                return
            if passed + size > first:
                yield row, start + max(first - passed, 0), start + min(end - passed, size)
            passed += size


def text_runs(row: Line) -> Iterator[tuple[int, str]]:
    """Each span that is text, and where it starts."""
    column, begins = 0, _wrap_mark(row) or 0
    for index, (text, style) in enumerate(row):
        if text and index >= begins and GUTTER not in style:
            yield column, text
        column += len(text)


def text_lines(rows: Sequence[Line], first: int = 0, end: int | None = None) -> Iterator[TextLine]:
    """Those that touch rows[first:end], whole."""
    end = len(rows) if end is None else min(end, len(rows))
    while 0 < first < end and _wrap_mark(rows[first]) is not None:
        first -= 1
    while first < end:
        stop = next((at for at in range(first + 1, len(rows)) if _wrap_mark(rows[at]) is None), len(rows))
        parts = [(at, column, text) for at in range(first, stop) for column, text in text_runs(rows[at])]
        runs = [(at, column, len(text)) for at, column, text in parts]
        yield TextLine("".join(text for *_, text in parts), range(first, stop), runs)
        first = stop


def is_continued(rows: Sequence[Line]) -> bool:
    """Whether their first line began in the block before."""
    return bool(rows) and _wrap_mark(rows[0]) is not None


def mark_text(row: Line, start: int, end: int, style: str) -> Line:
    for column, text in list(text_runs(row)):
        if (first := max(start, column)) < (last := min(end, column + len(text))):
            row = restyle(row, first, last, style)
    return row


def _wrap_mark(row: Line) -> int | None:
    return next((index for index, (_, style) in enumerate(row) if WRAPPED in style), None)

"""Rectangles of text. A tab or a wide character that an edge cuts through turns into spaces."""

from __future__ import annotations

from collections.abc import Callable

from . import text as tx
from .editor import Editor, check_size
from .model import Range, Register


def lines(text: str, area: Range) -> list[str]:
    return text[tx.line_start(text, area.start) : tx.line_end(text, area.end)].split("\n")


def edit_lines(ed: Editor, area: Range, edit: Callable[[str], str]) -> int:
    """Returns the start of the first line."""
    start, edited, size = tx.line_start(ed.text, area.start), [], 0
    for line in lines(ed.text, area):
        edited.append(edit(line))
        check_size(size := size + len(edited[-1]))
    ed.rewrite(start, tx.line_end(ed.text, area.end), "\n".join(edited))
    return start


def cut_at(line: str, column: int) -> tuple[str, str]:
    offset = tx.at_column(line, 0, column)
    first, last = tx.columns(line, offset)
    if offset == len(line) or first == column:
        return line[:offset], line[offset:]
    return line[:offset] + " " * (column - first), " " * (last + 1 - column) + line[tx.after(line, offset) :]


def split(line: str, area: Range) -> tuple[str, str, str]:
    """What lies left of the block, in it, and right of it."""
    head, tail = cut_at(line, area.right)
    return (*cut_at(head, area.left), tail)


def span(line: str, area: Range) -> tuple[int, int]:
    """The characters that the block touches."""
    return tx.at_column(line, 0, area.left), tx.right(line, tx.at_column(line, 0, area.right - 1))


def content(text: str, area: Range) -> Register:
    every = lines(text, area)
    width = (max(1, *map(tx.line_width, every)) if area.right >= tx.LINE_END else area.right) - area.left
    check_size(width * len(every))
    short = " " * (width + (area.right >= tx.LINE_END))
    rows = (short if tx.line_width(line) < area.left else split(line, area)[1] for line in every)
    return Register("\n".join(rows), "block", width)


def insert_at(line: str, column: int, new: str) -> str:
    """Pads a short line. A tab that the column cuts is split; a wide character is pushed right."""
    offset = tx.at_column(line, 0, column)
    head, tail = cut_at(line, column) if tx.at(line, offset) == "\t" else (line[:offset], line[offset:])
    return head + " " * (column - tx.line_width(head)) + new + tail


def put(ed: Editor, offset: int, column: int, block: Register, count: int) -> None:
    rows = block.text.split("\n")
    check_size((block.width * count + column) * len(rows))
    if (missing := len(rows) - 1 - ed.text.count("\n", offset)) > 0:
        ed.rewrite(len(ed.text), len(ed.text), "\n" * missing)
    remaining = iter(rows)

    def edit(line: str) -> str:
        row = next(remaining)
        padded = row + " " * (block.width - tx.line_width(row))
        return insert_at(line, column, padded * (count - 1) + (padded if tx.line_width(line) > column else row))

    start = edit_lines(ed, Range(offset, tx.line_below(ed.text, offset, len(rows) - 1)), edit)
    ed.move(tx.at_column(ed.text, start, column))
    last = tx.line_below(ed.text, start, len(rows) - 1)
    ed.mark_span(ed.cursor, tx.at_column(ed.text, last, column + block.width * count))

"""The selection: starting it, leaving it, and the range that it makes."""

from __future__ import annotations

from . import blocks, keys
from . import text as tx
from .editor import Editor
from .model import Command, Extent, Failed, Range, Shape

SHAPES: dict[str, Shape] = {"v": "char", "V": "line", keys.ctrl("v"): "block"}


def toggle(ed: Editor, command: Command) -> None:
    shape = SHAPES[command.name]
    if ed.visual == shape:
        leave(ed)
        return
    if not ed.visual:
        ed.column, ed.anchor = ed.wanted_column(), ed.cursor
        if command.count > 1 and shape == "line":
            ed.cursor = tx.at_column(ed.text, tx.line_below(ed.text, ed.cursor, command.count - 1), ed.column)
        elif command.count > 1:
            ed.move(tx.right(ed.text, ed.cursor, command.count - 1))
    ed.visual = shape


def remember(ed: Editor) -> None:
    if ed.visual:
        ed.set_mark("<", ed.anchor)
        ed.set_mark(">", ed.cursor)
        ed.last_visual = ed.visual, ed.wanted_column()


def leave(ed: Editor) -> None:
    remember(ed)
    ed.visual, ed.column = None, None


def reselect(ed: Editor, _: Command) -> None:
    marks, last = ed.marks, ed.last_visual
    if "<" not in marks or marks["<"][0] > ed.text.count("\n"):
        raise Failed
    remember(ed)
    ed.anchor, ed.cursor, (ed.visual, ed.column) = ed.offset(marks["<"]), ed.offset(marks[">"]), last


def other_end(ed: Editor, command: Command) -> None:
    if command.name == "O" and ed.visual == "block":
        area = selected(ed, ragged=False)
        on_left = tx.columns(ed.text, ed.cursor)[0] == area.left
        mine, other = (area.right - 1, area.left) if on_left else (area.left, area.right - 1)
        ed.anchor = tx.at_column(ed.text, ed.anchor, other)
        ed.move(tx.at_column(ed.text, ed.cursor, mine), mine)
    else:
        ed.anchor, ed.cursor, ed.column = ed.cursor, ed.anchor, None


def selected(ed: Editor, *, line_break: bool = True, ragged: bool = True) -> Range:
    text = ed.text
    start, end = sorted((tx.line_start(text, ed.anchor) if ed.visual == "line" else ed.anchor, ed.cursor))
    if ed.visual == "block":
        edges = (*tx.columns(text, start), *tx.columns(text, end))
        right = tx.LINE_END if ragged and ed.column == tx.LINE_END else max(edges) + 1
        return Range(tx.at_column(text, start, min(edges)), end, "block", min(edges), right, True)
    if ed.visual == "line":
        return Range(start, end, "line", visual=True)
    return Range(start, (tx.after if line_break else tx.right)(text, end), visual=True)


def extent(ed: Editor) -> Extent:
    area, (start, end) = selected(ed), sorted((ed.anchor, ed.cursor))
    lines, last = ed.text.count("\n", start, end), tx.columns(ed.text, end)[1]
    if ed.column == tx.LINE_END:
        return Extent(area.shape, lines, tx.LINE_END)
    if area.shape == "block":
        return Extent("block", lines, area.right - area.left - 1)
    return Extent(area.shape, lines, last if lines else last - tx.columns(ed.text, start)[0])


def select_again(ed: Editor, size: Extent, *, line_break: bool) -> Range:
    """A range of the same size, from the cursor."""
    text, start = ed.text, ed.cursor
    line, first = tx.line_below(text, start, size.lines), tx.columns(text, start)[0]
    if size.shape == "block":
        right = tx.LINE_END if tx.LINE_END in (ed.column, size.columns) else first + size.columns + 1
        return Range(start, max(start, line), "block", first, right, True)
    if size.shape == "line":
        return Range(start, max(start, line), "line", visual=True)
    ed.column = None
    end = tx.at_column(text, line, size.columns + (0 if size.lines else ed.wanted_column()))
    start, end = sorted((start, end))
    return Range(start, (tx.after if line_break else tx.right)(text, end), visual=True)


def highlighted(ed: Editor) -> list[tuple[int, int]]:
    if not ed.visual:
        return []
    area = selected(ed)
    start = tx.line_start(ed.text, area.start)
    if area.shape == "char":
        return [(area.start, area.end)]
    if area.shape == "line":
        return [(start, tx.line_end(ed.text, area.end))]
    spans = []
    for line in blocks.lines(ed.text, area):
        first, last = blocks.span(line, area)
        if first < last:
            spans.append((start + first, start + last))
        start += len(line) + 1
    return spans

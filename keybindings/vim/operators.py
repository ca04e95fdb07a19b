"""Operators. Each consumes a `Range`, whether a motion, an object or a selection made it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from . import blocks, insert, keys, registers
from . import text as tx
from .editor import Editor, check_size
from .model import Command, Failed, Insertion, Range, Register, Target
from .motions import MOTIONS

Operate = Callable[[Editor, Range, Command], None]


def covered(ed: Editor, target: Target, command: Command) -> Range:
    """The range between the cursor and a target, by the rules of Vim's `:help exclusive` and `:help d-special`."""
    text, kind = ed.text, target.kind
    start, end = sorted((ed.cursor if target.start is None else target.start, target.offset))
    if command.force == "v":
        kind = "exclusive" if kind in ("line", "inclusive") else "inclusive"
    if kind == "line" or command.force == "V":
        return Range(start, end, "line")
    in_indent = start <= tx.indent_end(text, start)
    if kind == "inclusive":
        end = tx.right(text, end)
    elif kind == "exclusive" and start < end and tx.starts_line(text, end):
        end -= 1
        if in_indent:
            return Range(start, end, "line")
    leaves_blanks = in_indent and tx.at(text, tx.skip(tx.BLANKS, text, end)) == "\n"
    whole_lines = command.operator == "d" and not command.force and leaves_blanks and "\n" in text[start:end]
    return Range(start, end, "line" if whole_lines else "char")


def content(text: str, area: Range) -> Register:
    if area.shape == "block":
        return blocks.content(text, area)
    if area.shape == "line":
        return Register("\n".join(blocks.lines(text, area)), "line")
    return Register(text[area.start : area.end])


def _check_writable(command: Command) -> None:
    if command.register and command.register in registers.READ_ONLY:
        raise Failed(f"Register {command.register} cannot be written")


def yank(ed: Editor, area: Range, command: Command) -> None:
    _check_writable(command)
    registers.yanked(ed, command.register, content(ed.text, area))
    if area.shape == "line":
        ed.mark_span(tx.line_start(ed.text, area.start), tx.line_end(ed.text, area.end))
    else:
        ed.mark_span(area.start, tx.after(ed.text, area.end) if area.shape == "block" else area.end)


def _keep(ed: Editor, area: Range, command: Command) -> None:
    _check_writable(command)
    if ed.text and (area.shape != "char" or area.start < area.end):
        jumps = command.name in MOTIONS and MOTIONS[command.name].jumps
        registers.deleted(ed, command.register, content(ed.text, area), numbered=jumps)


def delete(ed: Editor, area: Range, command: Command) -> None:
    _keep(ed, area, command)
    if not ed.text:
        return
    if area.shape == "line":
        start = ed.delete_lines(area.start, area.end)
        ed.move(tx.first_nonblank(ed.text, start))
    elif area.shape == "block":
        start = blocks.edit_lines(ed, area, lambda line: "".join(blocks.split(line, area)[::2]))
        ed.move(tx.at_column(ed.text, start, area.left))
    elif area.start < area.end or command.name != "$":  # `D` on an empty line is no undo step
        ed.replace(area.start, area.end, "")
    ed.mark_span(ed.cursor, ed.cursor)


def change(ed: Editor, area: Range, command: Command) -> None:
    block = _by_line_numbers(ed, area)._replace(visual=False) if area.shape == "block" else None
    if area.shape == "line":
        _keep(ed, area, command)
        start, end = tx.line_start(ed.text, area.start), tx.line_end(ed.text, area.start)
        if end < area.end:
            line, column = ed.place(area.start)
            ed.move(ed.offset((line + 1, column)))  # where Vim's undo puts it
            ed.save(start)
            ed.delete_lines(end + 1, area.end)
        ed.replace(start, end, "")
        ed.move(start)
    elif area.start < area.end or block:
        delete(ed, area, command)
    elif command.name == "$" and ed.text:  # `C` on an empty line empties the register
        registers.deleted(ed, command.register, Register(""), numbered=False)
    insert.start(ed, Insertion(ed.cursor, block=block))


def _by_line_numbers(ed: Editor, area: Range) -> Range:
    return area._replace(start=tx.line_number(ed.text, area.start), end=tx.line_number(ed.text, area.end))


def insert_beside(ed: Editor, area: Range, command: Command) -> None:
    """Visual `I` and `A`."""
    appends, block, offset = command.name == "A", None, area.start
    if area.shape == "block":
        block = _by_line_numbers(ed, area)
        if appends:
            missing = area.right - tx.columns(ed.text, end := tx.line_end(ed.text, offset))[0]
            if missing > 0 and area.right < tx.LINE_END:
                ed.move(end)
                ed.replace(end, end, " " * missing)
            offset = tx.right(ed.text, tx.at_column(ed.text, offset, area.right - 1))
    elif appends:
        offset = tx.right(ed.text, area.end) if area.shape == "line" else area.end
    else:
        offset = tx.line_start(ed.text, offset)
    insert.start(ed, Insertion(offset, repeats=command.count - 1, block=block, appends=appends))


def shift(ed: Editor, area: Range, command: Command, step: int) -> None:
    amount = step * tx.TAB_STOP * (command.count if area.visual else 1)
    check_size(amount)

    def edit(line: str) -> str:
        start = tx.at_column(line, 0, area.left)
        if not line or tx.line_width(line) < area.left:
            return line
        end = tx.skip(tx.BLANKS, line, start)
        reached = tx.line_width(line[:end])
        if amount > 0:
            start = len(line[:start].rstrip(" \t"))
            return line[:start] + tx.padding(tx.line_width(line[:start]), reached + amount) + line[end:]
        first = tx.line_width(line[:start])
        return line[:start] + tx.padding(first, max(min(area.left, reached), reached + amount)) + line[end:]

    offset = area.start - tx.line_start(ed.text, area.start)
    start = blocks.edit_lines(ed, area, edit)
    if area.shape == "block":
        ed.move(tx.snap(ed.text, min(start + offset, tx.line_end(ed.text, start))))
    else:
        ed.move(tx.first_nonblank(ed.text, start))


def transform(ed: Editor, area: Range, convert: Callable[[str], str]) -> None:
    def edit(line: str) -> str:
        start, end = blocks.span(line, area) if area.shape == "block" else (0, len(line))
        return line[:start] + convert(line[start:end]) + line[end:]

    if area.shape == "char":
        ed.rewrite(area.start, area.end, "\n".join(map(convert, ed.text[area.start : area.end].split("\n"))))
    else:
        blocks.edit_lines(ed, area, edit)


def swap_case(text: str) -> str:
    return "".join(swapped if len(swapped := char.swapcase()) == 1 else char for char in text)


def recase(ed: Editor, area: Range, _: Command, convert: Callable[[str], str]) -> None:
    if area.shape == "char" and area.start == area.end and tx.starts_line(ed.text, area.start):
        # Vim reads an empty range in the first column as the whole line or, in the first line, as one character.
        area = area._replace(end=(tx.line_end if area.start else tx.right)(ed.text, area.start))
    transform(ed, area, convert)


def fill(ed: Editor, area: Range, command: Command) -> None:
    """Visual `r`."""
    new = "\n" if command.argument == keys.ENTER else command.argument

    def edit(line: str) -> str:
        head, inside, tail = blocks.split(line, area)
        cells, rest = divmod(tx.line_width(head + inside) - tx.line_width(head), tx.width(new))
        return head + (new if new == "\n" else new * cells + " " * rest * bool(tail)) + tail if inside else line

    if area.shape == "block":
        blocks.edit_lines(ed, area, edit)
    else:
        start = tx.line_start(ed.text, area.start) if area.shape == "line" else area.start
        transform(ed, area, lambda text: new * len(list(tx.characters(text))))
        ed.move(start)


OPERATORS: dict[str, tuple[Operate, str]] = {
    "d": (delete, "Delete"),
    "c": (change, "Change"),
    "y": (yank, "Yank"),
    ">": (partial(shift, step=1), "Indent"),
    "<": (partial(shift, step=-1), "Outdent"),
    "g~": (partial(recase, convert=swap_case), "Swap case"),
    "gu": (partial(recase, convert=str.lower), "Lower case"),
    "gU": (partial(recase, convert=str.upper), "Upper case"),
}

"""Changes that take no motion: put, join, `r`, `~`, and adding to a number."""

from __future__ import annotations

import itertools
import re
from dataclasses import replace

from . import blocks, keys, operators, registers
from . import text as tx
from .editor import Editor, check_size
from .model import Change, Command, Failed, Range, Register

NUMBER = re.compile(r"0[xX][0-9a-fA-F]+|0[bB][01]+|(?:-(?!0[xXbB0-7]))?[0-9]+")
WORD_SIZE = 1 << 64


def put(ed: Editor, command: Command) -> None:
    ed.save()
    ed.change = Change(command)  # even if it fails
    content = registers.read(ed, command.register)
    _put(ed, content, command.count, after=command.name.endswith("p"))
    if command.name.startswith("g"):
        end = ed.offset(ed.marks["]"])
        past = end if content.text.endswith("\n") else tx.right(ed.text, end)
        ed.move(tx.line_below(ed.text, end, 1) if content.shape == "line" else past)


def _put(ed: Editor, content: Register, count: int, *, after: bool) -> None:
    check_size(len(content.as_typed) * count)
    ed.mark_span(ed.cursor, ed.cursor)
    offset = tx.right(ed.text, ed.cursor) if after else ed.cursor
    if content.shape == "line":
        start = ed.insert_lines(ed.cursor, new := (content.as_typed * count)[:-1], below=after)
        ed.mark_span(start, start + len(new))
        ed.move(tx.first_nonblank(ed.text, start))
    elif content.shape == "block":
        blocks.put(ed, offset, tx.columns(ed.text, offset)[0], content, count)
    elif new := content.text * count:
        ed.replace(offset, offset, new)
        ed.mark_span(offset, offset + len(new))
        ed.move(offset if "\n" in new else tx.before(ed.text, offset + len(new)))


def put_over(ed: Editor, area: Range, command: Command) -> None:
    content, count = registers.read(ed, command.register), command.count
    check_size(len(ed.text) + len(content.as_typed) * count)
    first, last = tx.line_number(ed.text, area.start), tx.line_number(ed.text, area.end)
    to_the_end = tx.line_end(ed.text, area.end) == len(ed.text)
    operators.delete(ed, area, Command("d", register="_" if command.name == "P" else ""))
    if area.shape == "line":
        _put(ed, Register(content.text, "line"), count, after=to_the_end and first > 0)
        if to_the_end and not first:
            ed.delete_lines(len(ed.text), len(ed.text))
    elif area.shape == "char" and content.shape == "line":
        ed.replace(area.start, area.start, "\n")
        _put(ed, content, count, after=True)
    elif content.shape == "line":
        ed.move(ed.offset((last if command.name == "p" else first, 0)))
        _put(ed, content, count, after=command.name == "p")
    elif area.shape == "block" and content.shape == "char" and "\n" not in content.text:
        start, new = ed.cursor, content.text * count
        blocks.edit_lines(
            ed,
            Range(start, ed.offset((last, 0))),
            lambda line: line if tx.line_width(line) < area.left else blocks.insert_at(line, area.left, new),
        )
        ed.move(tx.left(ed.text, start + len(new)))
    else:
        _put(ed, content, count, after=False)


def join(ed: Editor, command: Command) -> None:
    area = Range(ed.cursor, tx.line_below(ed.text, ed.cursor, max(1, command.count - 1)))
    lines = ed.text.count("\n", area.start, area.end) + 1
    if lines == 1 and command.count <= 2:
        raise Failed
    _join(ed, area, command)
    ed.change = Change(replace(command, given=lines))  # `.` joins as many lines as there were


def join_selected(ed: Editor, area: Range, command: Command) -> None:
    if tx.line_end(ed.text, area.start) == len(ed.text):
        raise Failed
    _join(ed, area._replace(end=max(area.end, tx.line_below(ed.text, area.start, 1))), command)


def _join(ed: Editor, area: Range, command: Command) -> None:
    previous, *rest = blocks.lines(ed.text, area)
    start, line = tx.line_start(ed.text, area.start), tx.line_number(ed.text, area.start)
    pieces, size, seam, moved = [previous], tx.size(previous), 0, {}
    for number, whole in enumerate(rest, line + 1):
        piece, gap = whole.lstrip(" \t") if command.name == "J" else whole, ""
        if command.name == "J" and piece and size and piece[0] != ")" and not previous.endswith("\t"):
            gap = " " * ((not previous.endswith(" ")) + previous.removesuffix(" ").endswith((".", "?", "!")))
        pieces += gap, piece
        seam, size, previous = size, size + len(gap) + tx.size(piece), piece
        moved[number] = size - tx.size(whole)
    marks = {name: (line, max(0, column + moved[row])) for name, (row, column) in ed.marks.items() if row in moved}
    ed.replace(start, tx.line_end(ed.text, area.end), "".join(pieces))
    ed.marks = {**ed.marks, **marks}
    ed.move(tx.bytes_on(ed.text, start, seam))


def replace_characters(ed: Editor, command: Command) -> None:
    start = ed.cursor
    if tx.at(ed.text, last := tx.right(ed.text, start, command.count - 1)) == "\n":
        raise Failed
    new = "\n" if command.argument in (keys.ENTER, "\n") else command.argument * command.count
    ed.replace(start, tx.after(ed.text, last), new)
    ed.move(start + len(new) - (new != "\n"))
    if new == "\n":
        ed.set_mark("^", ed.cursor)


def swap_case(ed: Editor, command: Command) -> None:
    if tx.on_empty_line(ed.text, ed.cursor):
        raise Failed
    end = tx.right(ed.text, ed.cursor, command.count)
    operators.transform(ed, Range(ed.cursor, end), operators.swap_case)
    ed.move(end)


def _added(written: str, command: Command, times: int = 1) -> str:
    amount = command.count * times * (1 if command.name.endswith(keys.ctrl("a")) else -1)
    prefix = written[:2].lower()
    if prefix in ("0x", "0b"):
        prefix, base = written[:2], 16 if prefix == "0x" else 2
        form = "b" if base == 2 else "X" if written.rstrip("0123456789")[-1].isupper() else "x"
    elif re.fullmatch("0[0-7]+", written):
        prefix, base, form = "0", 8, "o"
    else:
        return str(int(written) + amount) if len(written) < 100 else written
    digits = written[len(prefix) :]
    return prefix + format((int(digits, base) + amount) % WORD_SIZE, form).zfill(len(digits))


def add(ed: Editor, command: Command) -> None:
    numbers = NUMBER.finditer(ed.text, tx.line_start(ed.text, ed.cursor), tx.line_end(ed.text, ed.cursor))
    ed.save()
    ed.change = Change(command)  # even if it fails
    if not (found := next((number for number in numbers if number.end() > ed.cursor), None)):
        raise Failed
    new = _added(found[0], command)
    ed.replace(*found.span(), new)
    ed.move(found.start() + len(new) - 1)


def add_to_selected(ed: Editor, area: Range, command: Command) -> None:
    times = itertools.count(1, command.name.startswith("g"))

    def added(found: re.Match[str]) -> str:
        return _added(found[0], command, next(times))

    operators.transform(ed, area, lambda text: NUMBER.sub(added, text, count=1))

"""Insert and replace mode."""

from __future__ import annotations

import re
from contextlib import suppress

from . import blocks, keys, registers, words
from . import text as tx
from .editor import Editor, check_size
from .keys import ctrl
from .model import Change, Command, Failed, Insertion, Range, Register

QUOTE = ctrl("v")
"""Stands before a pasted control character in what was typed, so that `.` does not take it for a key."""
PIECES = re.compile(f"([^{keys.SPECIAL}]+)|{QUOTE}(.)|(.)", re.DOTALL)
ERASERS = (keys.BACKSPACE, ctrl("w"), ctrl("u"))
KEYS = (keys.ESCAPE, keys.DELETE, *ERASERS, ctrl("o"), ctrl("r"))
MAX_REPEATED_KEYS = 20_000


def begin(ed: Editor, command: Command) -> None:
    text, offset, name = ed.text, ed.cursor, command.name
    if name in ("o", "O"):
        offset = ed.insert_lines(offset, "", below=name == "o")
    elif name == "gi":
        offset = ed.offset(ed.marks["^"]) if "^" in ed.marks else offset
    elif move := {"a": tx.right, "A": tx.line_end, "I": tx.indent_end, "gI": tx.line_start}.get(name):
        offset = move(text, offset)
    start(ed, Insertion(offset, repeats=command.count - 1, opens_lines=name in "oO", replacing=name == "R"))


def start(ed: Editor, insertion: Insertion) -> None:
    ed.move(insertion.start)
    ed.insertion, ed.suspended = insertion, None


def press(ed: Editor, insertion: Insertion, key: str) -> None:
    if ed.pending:
        ed.pending = ""
        with suppress(Failed):  # an empty register inserts nothing, and a macro goes on
            paste(ed, insertion, registers.read(ed, key).as_typed)
    elif key == ctrl("r"):
        ed.pending = key
    elif key == keys.ESCAPE:
        finish(ed, insertion)
    elif key == ctrl("o"):
        _suspend(ed, insertion)
    elif key in (keys.DELETE, keys.ENTER, *ERASERS) or keys.is_text(key):
        replay(ed, insertion, "\n" if key == keys.ENTER else key)


def paste(ed: Editor, insertion: Insertion, text: str) -> None:
    replay(ed, insertion, re.sub(f"[{keys.SPECIAL}]", QUOTE + r"\g<0>", text))


def replay(ed: Editor, insertion: Insertion, typed: str) -> None:
    if insertion.resumed:
        insertion = insertion._replace(resumed=False, start=insertion.start if typed in ERASERS else ed.cursor)
        ed.change = Change(Command("i"))  # in Vim, even while replacing
    ed.insertion = insertion
    for plain, quoted, key in PIECES.findall(typed):
        edited = _erase(ed, insertion, key) if key else _type(ed, insertion, plain or quoted)
        # Erasing at the start of the draft is not repeated.
        insertion = (
            edited._replace(typed=edited.typed + QUOTE * len(quoted) + plain + quoted + key) if edited else insertion
        )
        ed.insertion = insertion


def _type(ed: Editor, insertion: Insertion, new: str) -> Insertion:
    end, overwritten = ed.cursor, []
    for char in tx.characters(new) if insertion.replacing else ():
        if not tx.continues(f" {char}", 1):
            start, end = end, end if char == "\n" else tx.right(ed.text, end)
            overwritten.append(ed.text[start:end])
    ed.replace(ed.cursor, end, new)
    ed.move(ed.cursor + len(new))
    return insertion._replace(overwritten=(*insertion.overwritten, *overwritten))


def _erase(ed: Editor, insertion: Insertion, key: str) -> Insertion | None:
    text, end = ed.text, ed.cursor
    if key == keys.DELETE:
        ed.save()
        if end < len(text):
            ed.replace(end, tx.after(text, end), "")
        return insertion
    if not end:
        return None
    start = tx.before(text, end)
    if key != keys.BACKSPACE and not tx.starts_line(text, end):
        reach = tx.line_start(text, end)
        if key == ctrl("w"):
            reach = words.run_start(text, tx.left(text, reach + len(text[reach:end].rstrip())))
        began = tx.snap(text, tx.bytes_on(text, insertion.start, insertion.erased))
        start = began if reach < began < end and tx.size(text[insertion.start : began]) == insertion.erased else reach
    if insertion.replacing:
        ed.save()
        kept = max(0, len(insertion.overwritten) - len(list(tx.characters(text[start:end]))))
        if insertion.overwritten:
            ed.replace(max(start, insertion.start), end, "".join(insertion.overwritten[kept:]))
        insertion = insertion._replace(overwritten=insertion.overwritten[:kept])
    else:
        ed.replace(start, end, "")
    ed.move(start)
    if start >= insertion.start:
        return insertion
    erased = 0 if text[start] == "\n" else insertion.erased + tx.size(text[start : insertion.start])
    return insertion._replace(start=start, erased=erased)


def remember(ed: Editor, insertion: Insertion) -> None:
    """Keeps what was typed for `.` and the `.` register."""
    if ed.change and not insertion.resumed:
        ed.change = ed.change._replace(typed=insertion.typed)
        registers.write(ed, ".", Register(ed.text[insertion.start : ed.cursor]))


def finish(ed: Editor, insertion: Insertion) -> None:
    remember(ed, insertion)
    try:
        if insertion.repeats:
            once = "\n" * insertion.opens_lines + insertion.typed
            check_size(len(once) * insertion.repeats)
            if (len(PIECES.findall(once)) - 1 + (once in KEYS)) * insertion.repeats > MAX_REPEATED_KEYS:
                raise Failed("That count is too large")
            replay(ed, insertion, once * insertion.repeats)
    finally:
        ed.insertion, end = None, ed.cursor
        ed.set_mark("^", end)
        ed.set_mark("[", min(insertion.start, end))
        ed.set_mark("]", end)
        ed.move(tx.left(ed.text, end))
    if insertion.block:
        _copy_down(ed, insertion, insertion.block, end)


def _copy_down(ed: Editor, insertion: Insertion, block: Range, end: int) -> None:
    new = ed.text[insertion.start : end]
    if not new or "\n" in new or tx.line_number(ed.text, end) != block.start:
        return

    def edit(line: str) -> str:
        if insertion.appends:
            return line + new if block.right >= tx.LINE_END else blocks.insert_at(line, block.right, new)
        return line if tx.line_width(line) < block.left else blocks.insert_at(line, block.left, new)

    if block.end > block.start:
        blocks.edit_lines(ed, Range(ed.offset((block.start + 1, 0)), ed.offset((block.end, 0))), edit)
    if block.visual:
        ed.move(min(insertion.start, tx.at_column(ed.text, insertion.start, block.left)))


def _suspend(ed: Editor, insertion: Insertion) -> None:
    remember(ed, insertion)
    ed.set_mark("^", ed.cursor)
    at_end, column = tx.at(ed.text, ed.cursor) == "\n", ed.wanted_column()
    ed.insertion, ed.suspended = None, insertion
    ed.suspended_at_end_of = tx.line_number(ed.text, ed.cursor) if at_end else None
    ed.move(tx.on_character(ed.text, ed.cursor), column)


def resume(ed: Editor, suspended: Insertion) -> None:
    offset, column = ed.cursor, ed.column
    was_at_end = ed.suspended_at_end_of == tx.line_number(ed.text, offset)
    wants_more = column is not None and column > tx.columns(ed.text, offset)[0]
    start(ed, Insertion(offset, replacing=suspended.replacing, resumed=True))
    if (was_at_end or wants_more) and tx.at(ed.text, tx.right(ed.text, offset)) == "\n":
        offset = tx.right(ed.text, offset)
    ed.move(offset, column)

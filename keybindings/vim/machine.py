"""Takes one key to the mode that it belongs to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from . import commands, grammar, insert, keys, registers, search, visual
from . import text as tx
from .editor import Editor
from .keys import ctrl
from .model import Command, Edge, Failed, Message

MACRO_KEYS = 20_000
MACRO_WORK = 100_000_000
"""A key costs about as much as the draft is long, so macros get fewer keys in a very long one."""
LINE_KEYS = (keys.ESCAPE, keys.ENTER, *insert.ERASERS, ctrl("r"))


def type_key(ed: Editor, key: str) -> None:
    if ed.recording:
        ed.recorded += key
    if not ed.insertion:
        ed.step_open = False
    _press(ed, key)
    played = work = 0
    while ed.queue:
        played, work = played + 1, work + len(ed.text) + len(ed.queue)
        with reporting(ed):
            if played > MACRO_KEYS or work > MACRO_WORK:
                raise Failed(f"Macro stopped after {played - 1:,} keys")
            key, ed.queue = ed.queue[0], ed.queue[1:]
            _press(ed, key)
    if played:
        ed.effects = tuple({type(effect): effect for effect in ed.effects if not isinstance(effect, Edge)}.values())


@contextmanager
def reporting(ed: Editor) -> Iterator[None]:
    try:
        yield
    except Failed as failure:
        ed.pending = ed.queue = ""
        ed.effects = (*ed.effects, *map(Message, failure.args))


def _press(ed: Editor, key: str) -> None:
    was_inserting = ed.insertion
    with reporting(ed):
        if ed.asking:
            _edit_line(ed, ed.asking, key)
        elif ed.insertion:
            insert.press(ed, ed.insertion, key)
        else:
            _read_command(ed, key)
    if not (was_inserting and ed.suspended):
        settle(ed)


def settle(ed: Editor) -> None:
    """Puts the cursor where the mode allows it, and ends a Ctrl+O whose command is done."""
    ed.cursor = tx.snap(ed.text, ed.cursor)
    if ed.insertion or ed.visual or ed.pending or ed.asking:
        return
    if not ed.suspended:
        ed.cursor = tx.on_character(ed.text, ed.cursor)
    else:
        ed.step_open = ed.step_open and bool(ed.queue)
        insert.resume(ed, ed.suspended)


def _read_command(ed: Editor, key: str) -> None:
    typed, ed.pending = ed.pending + key, ""
    if key == keys.ESCAPE:
        if ed.visual and typed == key:
            visual.leave(ed)
        elif typed == key:
            ed.suspended = None
    elif not (command := grammar.parse(ed, typed)):
        ed.pending = typed
    elif command.name == ":":
        lines = "'<,'>" if ed.visual else f".,.+{command.given - 1}" if command.given else ""
        if ed.visual:
            start = visual.selected(ed).start
            visual.leave(ed)
            ed.move(start)
        ed.asking = replace(command, argument=lines)
    elif command.name in ("/", "?"):
        ed.asking = command
    else:
        commands.execute(ed, command)


def _edit_line(ed: Editor, command: Command, key: str) -> None:
    line, wants_register, ed.pending = command.argument, ed.pending, ""
    if wants_register and key == ctrl("w"):
        line += search.word_at_cursor(ed)[1]
    elif wants_register:
        line += registers.read(ed, key).text.replace("\n", " ") if key in registers.NAMES else ""
    elif key in (keys.ESCAPE, keys.ENTER, "\n") or (key == keys.BACKSPACE and not line):
        ed.asking = None
        if key in (keys.ENTER, "\n"):
            commands.execute(ed, command)
        return
    elif key == ctrl("r"):
        ed.pending = key
    elif key == keys.BACKSPACE:
        line = line[: tx.before(line, len(line))]
    elif key == ctrl("w"):
        line = re.sub(r"^\s*(?:\w+|[^\w\s]+)?", "", line[::-1])[::-1]
    elif key == ctrl("u"):
        line = ""
    elif keys.is_text(key):
        line += key
    ed.asking = replace(command, argument=line)


def wants(ed: Editor, key: str) -> bool:
    if ed.asking and not ed.pending:
        return key in LINE_KEYS or (keys.is_text(key) and key != "\n")
    if ed.pending:
        return keys.is_text(key) or key in (*LINE_KEYS, keys.DELETE) or key in grammar.names(ed)
    if not ed.text and key in (ctrl("o"), ctrl("r"), ctrl("x")):
        return key == ctrl("r") and not ed.insertion and bool(ed.redo)
    if ed.insertion:
        return key in insert.KEYS or keys.is_text(key)
    if key == keys.ESCAPE:
        return bool(ed.visual or ed.suspended)
    if key in (keys.UP, keys.DOWN):
        return bool(ed.visual)
    if key in (keys.ENTER, "\t", "\n") or (key in "/?" and not ed.text):
        return False
    return keys.is_text(key) or key in grammar.names(ed)

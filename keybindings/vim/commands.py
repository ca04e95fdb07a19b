"""The commands of normal and visual mode, and how one is carried out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from . import edits, ex, insert, keys, operators, registers, undo, visual
from . import text as tx
from .editor import Editor, check_size
from .keys import ctrl
from .model import Change, Command, Edge, Failed, Range, Register, Target
from .motions import MOTIONS, OBJECTS
from .operators import OPERATORS, Operate


class Action(NamedTuple):
    run: Callable[[Editor, Command], None]
    does: str
    repeatable: bool = False
    takes_character: bool = False


def execute(ed: Editor, command: Command) -> None:
    if command.operator:
        _operate(ed, command)
    elif ed.visual and (command.name in ON_SELECTION or command.name in ON_SELECTED_LINES):
        _operate_on_selection(ed, command)
    elif ed.visual and command.name in ("i", "a"):
        _select_object(ed, command)
    elif command.name in MOTIONS:
        _move(ed, command)
    elif not ed.visual and command.name in SHORTHANDS:
        operator, motion = SHORTHANDS[command.name]
        _operate(ed, replace(command, operator=operator, name=motion))
    else:
        action = (IN_VISUAL if ed.visual else ACTIONS)[command.name]
        action.run(ed, command)
        if action.repeatable:
            ed.change = Change(replace(command, name="i") if command.name == "gi" else command)


def _target(ed: Editor, command: Command) -> Target:
    if command.name in ("i", "a"):
        if tx.at(ed.text, ed.cursor) != "\t" or ed.column == tx.LINE_END:  # a tab's column outlasts a failed object
            ed.column = None
        return OBJECTS[command.argument].find(ed, command)
    motion = MOTIONS[command.name]
    target = motion.find(ed, command)
    if motion.jumps:
        ed.set_mark("'", ed.cursor)
    return target


def _move(ed: Editor, command: Command) -> None:
    try:
        target = _target(ed, command)
    except Failed:
        if command.name in ("j", "k") and not (command.given or ed.visual or ed.recording):
            ed.effects = (*ed.effects, Edge(1 if command.name == "j" else -1))
        raise
    ed.move(target.offset, target.column)


def _select_object(ed: Editor, command: Command) -> None:
    target = _target(ed, command)
    ed.anchor = ed.anchor if target.start is None else target.start
    if target.kind == "line":
        ed.visual = "line"
    elif target.kind != "exact" and not (ed.visual == "block" and command.argument in "wW\"'`"):
        ed.visual = "char"
    ed.move(target.offset)


def _operate(ed: Editor, command: Command) -> None:
    target = _target(ed, command)
    if command.name == "_" and command.operator == "y" and command.count == 1:
        target = Target(ed.cursor, "line")
    area = operators.covered(ed, target, command)
    if command.operator != "y":
        ed.change = Change(command)
    ed.move(area.start)
    OPERATORS[command.operator][0](ed, area, command)


def _operate_on_selection(ed: Editor, command: Command) -> None:
    visual.remember(ed)
    if command.name in ON_SELECTED_LINES:
        if ed.visual != "block" or command.name in "SR":
            ed.visual = "line"
        elif command.name in "CD":
            ed.column = tx.LINE_END
        command = replace(command, name=ON_SELECTED_LINES[command.name])
    area = visual.selected(ed, line_break=command.name not in WITHOUT_LINE_BREAK)
    if command.name != "y":
        # After a put over a selection, Vim repeats only the delete.
        delete = Command("d", register="_" * (command.name == "P"))
        ed.change = Change(delete if command.name in "pP" else command, visual.extent(ed))
    ed.visual = None
    _apply(ed, area, command)


def _apply(ed: Editor, area: Range, command: Command) -> None:
    ed.move(area.start)
    ON_SELECTION[command.name][0](ed, area, command)


def repeat(ed: Editor, asked: Command) -> None:
    if not ed.change:
        raise Failed
    command, size, typed = ed.change
    register = command.register
    register = str(int(register) + 1) if register.isdecimal() and "1" <= register < "9" else register or asked.register
    if size:
        command = replace(command, register=register)
        ed.change = Change(command, size, typed)
        _apply(ed, visual.select_again(ed, size, line_break=command.name not in WITHOUT_LINE_BREAK), command)
    else:
        suspended = ed.suspended
        execute(ed, replace(command, register=register, given=asked.given or command.given))
        ed.suspended = suspended
    if ed.insertion:
        insert.replay(ed, ed.insertion, typed)
        insert.finish(ed, ed.insertion)


def set_mark(ed: Editor, command: Command) -> None:
    if not (command.argument.isascii() and command.argument.isalpha()) and command.argument not in "'`":
        raise Failed
    ed.set_mark(command.argument.replace("`", "'"), ed.cursor)


def record(ed: Editor, command: Command) -> None:
    if ed.recording:
        registers.write(ed, ed.recording, Register(ed.recorded.removesuffix("q")))
    elif not (command.argument.isascii() and command.argument.isalnum()):
        raise Failed
    ed.recording, ed.recorded = command.argument, ""


def play(ed: Editor, command: Command) -> None:
    name = ed.last_macro if command.argument == "@" else command.argument
    if not name:
        raise Failed("No macro has been played yet")
    ed.last_macro, macro = name, registers.read(ed, name).as_typed
    macro = f":{macro}{keys.ENTER}" if name == ":" else macro
    check_size(len(macro) * command.count + len(ed.queue))
    ed.queue = macro * command.count + ed.queue


def _begin_insert(does: str) -> Action:
    return Action(insert.begin, does, repeatable=True)


SHORTHANDS = {
    **dict.fromkeys(("x", keys.DELETE), ("d", "l")),
    "X": ("d", "h"),
    "D": ("d", "$"),
    "s": ("c", "l"),
    "S": ("c", "_"),
    "C": ("c", "$"),
    "Y": ("y", "_"),
}

IN_BOTH: dict[str, Action] = {
    **dict.fromkeys(visual.SHAPES, Action(visual.toggle, "Select characters, lines or a block")),
    "gv": Action(visual.reselect, "Select the last selection again"),
    "m": Action(set_mark, "Set a mark", takes_character=True),
    "q": Action(record, "Record a macro, or stop", takes_character=True),
    "@": Action(play, "Play a macro; `@@` plays it again", takes_character=True),
    ":": Action(ex.run, "`:s`, `:d`, `:y`, or go to a line"),
}

ACTIONS: dict[str, Action] = {
    **dict.fromkeys("ia", _begin_insert("Insert before or after the cursor")),
    **dict.fromkeys(("I", "gI", "A"), _begin_insert("Insert at the line's first non-blank, start or end")),
    **dict.fromkeys("oO", _begin_insert("Open a line below or above")),
    "gi": _begin_insert("Insert where you last stopped"),
    "R": _begin_insert("Type over the text"),
    "r": Action(edits.replace_characters, "Replace a character", repeatable=True, takes_character=True),
    "~": Action(edits.swap_case, "Swap a character's case", repeatable=True),
    **dict.fromkeys(("J", "gJ"), Action(edits.join, "Join lines, with or without a space")),
    **dict.fromkeys("pP", Action(edits.put, "Put after or before", repeatable=True)),
    **dict.fromkeys(("gp", "gP"), Action(edits.put, "Put, and go past the new text", repeatable=True)),
    **dict.fromkeys((ctrl("a"), ctrl("x")), Action(edits.add, "Add to a number, or subtract", repeatable=True)),
    ".": Action(repeat, "Repeat the last change"),
    **dict.fromkeys(("&", "g&"), Action(ex.repeat_substitution, "Repeat the last `:s` on this line, or on all")),
    "u": Action(undo.undo, "Undo"),
    ctrl("r"): Action(undo.redo, "Redo"),
    **IN_BOTH,
}

IN_VISUAL: dict[str, Action] = {
    **dict.fromkeys("oO", Action(visual.other_end, "Go to the other end or corner")),
    **IN_BOTH,
}

ON_SELECTION: dict[str, tuple[Operate, str]] = {
    **OPERATORS,
    **{key: OPERATORS[name] for key, name in {"x": "d", keys.DELETE: "d", "s": "c"}.items()},
    **{key: OPERATORS[f"g{key}"] for key in "~uU"},
    "r": (operators.fill, "Replace every character"),
    **dict.fromkeys(("J", "gJ"), (edits.join_selected, "Join the lines")),
    **dict.fromkeys("pP", (edits.put_over, "Put over it; `P` keeps the register")),
    **dict.fromkeys("IA", (operators.insert_beside, "Insert before or after; in a block, on every line")),
    **dict.fromkeys((ctrl("a"), ctrl("x")), (edits.add_to_selected, "Add to each line's number, or subtract")),
    **{f"g{ctrl(key)}": (edits.add_to_selected, "The same, by one count more on each line") for key in "ax"},
}
ON_SELECTED_LINES = {"D": "d", "X": "d", "Y": "y", "C": "c", "S": "c", "R": "c"}
WITHOUT_LINE_BREAK = ("<", ">", "J", "gJ", "A")

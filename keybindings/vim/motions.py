"""Motions and text objects. Each is a function from the editor to a `Target`, and a row in a table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from . import keys, pairs, prose, search, words
from . import text as tx
from .editor import Editor
from .model import Command, Failed, Target

Find = Callable[[Editor, Command], Target]


class Motion(NamedTuple):
    find: Find
    does: str
    takes_character: bool = False
    jumps: bool = False
    """Sets the `'` mark, and makes a delete fill register 1 however small it is."""


def left(ed: Editor, command: Command) -> Target:
    offset, wraps = ed.cursor, command.name == keys.BACKSPACE
    for _ in range(command.count):
        if not offset or (tx.starts_line(ed.text, offset) and not wraps):
            break
        keeps_line_end = ed.visual or command.operator in ("d", "c")
        offset = (tx.before if keeps_line_end else tx.step_back)(ed.text, offset)
    if offset == ed.cursor and not command.operator:
        raise Failed
    return Target(offset, "exact" if command.operator in ("d", "c") else "exclusive")


def right(ed: Editor, command: Command) -> Target:
    offset = tx.right(ed.text, ed.cursor, command.count)
    if not command.operator and not ed.visual:
        offset = max(ed.cursor, tx.on_character(ed.text, offset))
    if offset == ed.cursor and not command.operator:
        raise Failed
    return Target(offset)


def right_wrapping(ed: Editor, command: Command) -> Target:
    offset = ed.cursor
    for _ in range(min(command.count, len(ed.text))):
        offset = (tx.after if command.operator or ed.visual else tx.step_forward)(ed.text, offset)
    if not command.operator and not ed.visual:
        offset = tx.on_character(ed.text, offset)
    if offset == ed.cursor and not command.operator:
        raise Failed
    return Target(offset)


def _line(ed: Editor, count: int) -> int:
    start = tx.line_below(ed.text, ed.cursor, count)
    if count and start == tx.line_start(ed.text, ed.cursor):
        raise Failed
    return start


def _rest(ed: Editor, offset: int) -> int:
    return offset if ed.visual or ed.suspended else tx.on_character(ed.text, offset)


def vertical(ed: Editor, command: Command, step: int) -> Target:
    column = ed.wanted_column()
    return Target(_rest(ed, tx.at_column(ed.text, _line(ed, step * command.count), column)), "line", column=column)


def line_first(ed: Editor, command: Command, step: int, extra: int = 0) -> Target:
    return Target(tx.first_nonblank(ed.text, _line(ed, step * command.count + extra)), "line")


def line_start(ed: Editor, command: Command) -> Target:
    ed.suspended_at_end_of = None
    return Target((tx.first_nonblank if "^" in command.name else tx.line_start)(ed.text, ed.cursor))


def line_end(ed: Editor, command: Command) -> Target:
    ed.column = tx.LINE_END
    return Target(_rest(ed, tx.line_end(ed.text, _line(ed, command.count - 1))), "inclusive", column=tx.LINE_END)


def last_nonblank(ed: Editor, command: Command) -> Target:
    ed.column = tx.LINE_END
    start = _line(ed, command.count - 1)
    end = start + len(ed.text[start : tx.line_end(ed.text, start)].rstrip(" \t"))
    return Target(tx.left(ed.text, end), "inclusive")


def column(ed: Editor, command: Command) -> Target:
    return Target(_rest(ed, tx.at_column(ed.text, ed.cursor, command.count - 1)), column=command.count - 1)


def numbered_line(ed: Editor, command: Command) -> Target:
    start = len(ed.text) if command.name == "G" and not command.given else ed.offset((command.count - 1, 0))
    return Target(tx.first_nonblank(ed.text, start), "line")


def _off_line_end(ed: Editor, target: Target) -> Target:
    resting = tx.on_character(ed.text, target.offset)
    return Target(resting, "inclusive") if resting != target.offset and not ed.visual else target


def word_forward(ed: Editor, command: Command) -> Target:
    big, to_end = command.name.isupper(), command.name in "eE"
    changes_word = not to_end and command.operator == "c" and words.kind(ed.text, ed.cursor) != words.BLANK
    if to_end or changes_word:
        walk = words.next_end(ed.text, ed.cursor, command.count, big, stay=changes_word)
    else:
        walk = words.next_start(ed.text, ed.cursor, command.count, big, within_line=bool(command.operator))
    target = Target(walk[0], "inclusive" if to_end or changes_word else "exclusive")
    if target.offset > ed.cursor:
        target = _off_line_end(ed, target)
    words.arrive(ed, (target.offset, walk[1] or bool(command.operator)))
    return target


def word_back(ed: Editor, command: Command) -> Target:
    return Target(words.arrive(ed, words.previous_start(ed.text, ed.cursor, command.count, command.name == "B")))


def word_end_back(ed: Editor, command: Command) -> Target:
    walk = words.previous_end(ed.text, ed.cursor, command.count, command.name == "gE")
    return Target(words.arrive(ed, walk), "inclusive")


def sentence(ed: Editor, command: Command) -> Target:
    ed.column = None
    return _off_line_end(ed, Target(prose.sentence_start(ed.text, ed.cursor, command.count, command.name == ")")))


def paragraph(ed: Editor, command: Command) -> Target:
    ed.column = None
    return prose.paragraph_edge(ed.text, ed.cursor, command.count, command.name == "}")


def percent(ed: Editor, command: Command) -> Target:
    if not command.given:
        return Target(pairs.matching_bracket(ed.text, ed.cursor), "inclusive")
    if command.given > 100:
        raise Failed
    return numbered_line(ed, replace(command, given=(command.given * (ed.text.count("\n") + 1) + 99) // 100))


def find_character(ed: Editor, command: Command) -> Target:
    repeated = command.name in ";,"
    if not repeated:
        ed.find = command.name, command.argument
    if not ed.find:
        raise Failed
    text, offset, (name, wanted) = ed.text, ed.cursor, ed.find
    forward, till = name.islower() != (command.name == ","), name in "tT"
    start, end = tx.line_start(text, offset), tx.line_end(text, offset)
    if repeated and till and command.count == 1:  # or it would stay before the same character for ever
        offset = (tx.right if forward else tx.left)(text, offset)
    for _ in range(command.count):
        offset = text.find(wanted, offset + 1, end) if forward else text.rfind(wanted, start, offset)
        if offset < 0:
            raise Failed
    if till:
        offset = (tx.before if forward else tx.after)(text, offset)
    return Target(offset, "inclusive" if forward else "exclusive")


def mark(ed: Editor, command: Command) -> Target:
    name, ed.column = command.argument.replace("`", "'"), None
    if name not in ed.marks and name != "'":
        raise Failed("Mark not set")
    place = ed.marks.get(name, (0, 0))
    if name in "<>":
        place = sorted((ed.marks["<"], ed.marks[">"]))[name == ">"]
        if ed.last_visual[0] == "line":
            place = place[0], tx.LINE_END * (name == ">")
    offset = ed.offset(place)
    return Target(tx.first_nonblank(ed.text, offset), "line") if command.name == "'" else Target(_rest(ed, offset))


MOTIONS: dict[str, Motion] = {
    **dict.fromkeys(("h", keys.LEFT), Motion(left, "Left")),
    **dict.fromkeys(("l", keys.RIGHT), Motion(right, "Right")),
    keys.BACKSPACE: Motion(left, "Left, across lines"),
    " ": Motion(right_wrapping, "Right, across lines"),
    **dict.fromkeys(("j", "gj", keys.DOWN, "\n"), Motion(partial(vertical, step=1), "Down")),
    **dict.fromkeys(("k", "gk", keys.UP), Motion(partial(vertical, step=-1), "Up")),
    **dict.fromkeys(("+", keys.ENTER), Motion(partial(line_first, step=1), "First non-blank of the next line")),
    "-": Motion(partial(line_first, step=-1), "First non-blank of the line before"),
    "_": Motion(partial(line_first, step=1, extra=-1), "This line"),
    **dict.fromkeys(("0", "g0", keys.HOME), Motion(line_start, "Line start")),
    **dict.fromkeys(("^", "g^"), Motion(line_start, "First non-blank")),
    **dict.fromkeys(("$", "g$", keys.END), Motion(line_end, "Line end")),
    "g_": Motion(last_nonblank, "Last non-blank"),
    "|": Motion(column, "Column"),
    **dict.fromkeys(("gg", "G"), Motion(numbered_line, "First, last or numbered line", jumps=True)),
    **dict.fromkeys("wW", Motion(word_forward, "Next word or WORD")),
    **dict.fromkeys("eE", Motion(word_forward, "Next end of a word or WORD")),
    **dict.fromkeys("bB", Motion(word_back, "Previous word or WORD")),
    **dict.fromkeys(("ge", "gE"), Motion(word_end_back, "Previous end of a word or WORD")),
    **dict.fromkeys("()", Motion(sentence, "Sentence back or forward", jumps=True)),
    **dict.fromkeys("{}", Motion(paragraph, "Paragraph back or forward", jumps=True)),
    "%": Motion(percent, "Matching bracket", jumps=True),
    **dict.fromkeys("fFtT", Motion(find_character, "To, or up to, a character", takes_character=True)),
    **dict.fromkeys(";,", Motion(find_character, "The same again, or the other way")),
    **dict.fromkeys("`'", Motion(mark, "A mark, or its line", takes_character=True, jumps=True)),
    **dict.fromkeys("/?", Motion(search.typed, "Search forward or back", jumps=True)),
    **dict.fromkeys("nN", Motion(search.again, "Next or previous match", jumps=True)),
    **dict.fromkeys(("*", "#", "g*", "g#"), Motion(search.word_under_cursor, "Search for this word", jumps=True)),
    **dict.fromkeys(("gn", "gN"), Motion(search.whole_match, "All of the next or previous match")),
}

OBJECTS: dict[str, Motion] = {
    "w": Motion(partial(words.word_object, big=False), "Word"),
    "W": Motion(partial(words.word_object, big=True), "WORD"),
    "s": Motion(prose.sentence_object, "Sentence"),
    "p": Motion(prose.paragraph_object, "Paragraph"),
    **{quote: Motion(partial(pairs.quote_object, quote=quote), "Quoted text") for quote in "\"'`"},
    **{
        name: Motion(partial(pairs.bracket_object, pair=names[:2]), "Brackets")
        for names in ("()b", "[]", "{}B", "<>")
        for name in names
    },
    "t": Motion(pairs.tag_object, "Tag"),
}

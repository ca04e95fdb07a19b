"""Reads a command from the keys typed so far: ["register] [count] [operator [count]] name [character]."""

from __future__ import annotations

import re

from . import keys, registers
from .commands import ACTIONS, IN_VISUAL, ON_SELECTED_LINES, ON_SELECTION, SHORTHANDS
from .editor import Editor
from .model import Command, Failed
from .motions import MOTIONS, OBJECTS
from .operators import OPERATORS

MAX_COUNT = 999_999_999
MAX_KEYS = 64
PREFIX = re.compile(r'([1-9][0-9]*)|"(.)', re.DOTALL)
AFTER_OPERATOR = re.compile(r"([1-9][0-9]*)|([vV])")
NORMAL_NAMES = {*MOTIONS, *OPERATORS, *ACTIONS, *SHORTHANDS}
VISUAL_NAMES = {*MOTIONS, *IN_VISUAL, *ON_SELECTION, *ON_SELECTED_LINES, "i", "a"}
LACKING_OPERATORS = ("=", "!", "gq", "gw", "g?", "zf")
"""Read with their motion and then refused, or `=ip` would start an insert."""
FIRST_OF_TWO = tuple("gzZ[]")


def names(ed: Editor) -> set[str]:
    return VISUAL_NAMES if ed.visual else NORMAL_NAMES


def parse(ed: Editor, typed: str) -> Command | None:
    """None while more keys are needed. Raises Failed if they can make no command."""
    if len(typed) > MAX_KEYS:
        raise Failed
    given, register, typed = _prefixes(PREFIX, typed, 0)
    if register not in registers.NAMES:
        raise Failed
    if typed == '"':
        return None
    name, rest = _name(typed)
    operator = force = ""
    if (name in OPERATORS or name in LACKING_OPERATORS) and not ed.visual:
        operator, (given, force, rest) = name, _prefixes(AFTER_OPERATOR, rest, given)
        name, rest = _name(rest)
        name = "_" if name in (operator, operator[-1]) else name
    if not name:
        return None
    is_object = name in ("i", "a") and bool(operator or ed.visual)
    if not is_object and name not in (MOTIONS if operator else names(ed)):
        raise Failed
    row = MOTIONS.get(name) or ACTIONS.get(name)
    if is_object or (row and row.takes_character and not (name == "q" and ed.recording)):
        if not rest:
            return None
        if rest not in OBJECTS if is_object else not keys.is_text(rest) and rest != keys.ENTER:
            raise Failed
    if operator in LACKING_OPERATORS:
        raise Failed(f"Not an operator here: {operator}")
    return Command(name, rest, given, register, operator, force)


def _prefixes(pattern: re.Pattern[str], typed: str, count: int) -> tuple[int, str, str]:
    """Counts multiply; of the other prefixes the last one holds."""
    other = ""
    while found := pattern.match(typed):
        count = min(MAX_COUNT, (count or 1) * int(found[1])) if found[1] else count
        other, typed = found[2] or other, typed[found.end() :]
    return count, other, typed


def _name(typed: str) -> tuple[str, str]:
    size = 2 if typed.startswith(FIRST_OF_TWO) else 1
    return (typed[:size], typed[size:]) if len(typed) >= size else ("", "")

"""Words and WORDs. Each walk returns where it got to, and whether that was as far as asked."""

from __future__ import annotations

import re
from functools import lru_cache

from . import text as tx
from .editor import Editor
from .model import Command, Failed, Target

# Hiragana, katakana, han, hangul and emoji: a word ends where one meets another, or meets other letters.
SCRIPTS = (
    r"\u3040-\u309f",
    r"\u30a0-\u30ff",
    r"\u3300-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f",
    r"\uac00-\ud7a3",
    r"\u2600-\u27bf\U0001f1e6-\U0001faff",
)
KEYWORD_SETS = (*(f"[{script}]" for script in SCRIPTS), rf"[^\W{''.join(SCRIPTS)}]")
BLANK, PUNCTUATION = 0, 1
CHIP = 0x10F000
"""Characters from here on stand for paste chips. Each is a word of its own, so its class adds its offset."""
GAP = re.compile(r"(?:[^\S\n]|(?<=[^\n])\n)*")
"""Blanks and line ends, up to an empty line."""
GAP_IN_LINE = re.compile(r"[^\S\n]*")

Walk = tuple[int, bool]


@lru_cache(maxsize=4096)
def _class_of(char: str) -> int:
    if char.isspace():
        return BLANK
    if ord(char) >= CHIP:
        return CHIP
    return next((kind for kind, chars in enumerate(KEYWORD_SETS, 2) if re.match(chars, char)), PUNCTUATION)


def kind(text: str, offset: int, big: bool = False) -> int:
    found = _class_of(tx.at(text, offset))
    return min(found, PUNCTUATION) if big else found + offset * (found == CHIP)


def run_end(text: str, offset: int, big: bool = False) -> int:
    same = kind(text, offset, big)
    while tx.at(text, offset) != "\n" and kind(text, offset, big) == same:
        offset = tx.after(text, offset)
    return offset


def run_start(text: str, offset: int, big: bool = False) -> int:
    same = kind(text, offset, big)
    while (previous := tx.left(text, offset)) != offset and kind(text, previous, big) == same:
        offset = previous
    return offset


def _gap_start(text: str, offset: int) -> int:
    while offset and not kind(text, offset) and not tx.on_empty_line(text, offset):
        offset = tx.before(text, offset)
    return offset


def next_start(text: str, offset: int, count: int, big: bool, *, within_line: bool) -> Walk:
    for left in reversed(range(count)):
        if tx.is_last(text, offset):
            return len(text), False
        stops = within_line and not left
        if stops and text[offset] == "\n":
            return offset + 1, True
        offset = run_end(text, offset, big) if kind(text, offset) else tx.after(text, offset)
        offset = tx.skip(GAP_IN_LINE if stops else GAP, text, offset)
        if offset == len(text) and not tx.starts_line(text, offset):
            break
    return offset, True


def next_end(text: str, offset: int, count: int, big: bool, *, stay: bool = False, empty_lines: bool = False) -> Walk:
    """With `stay`, the end that the cursor is on counts as the first."""
    for index in range(count):
        if offset == len(text):
            return offset, False
        if index or not stay or not kind(text, offset):
            offset = tx.after(text, offset)
        while not kind(text, offset) and not (empty_lines and tx.on_empty_line(text, offset)):
            if offset == len(text):
                return offset, False
            offset = tx.after(text, offset)
        if kind(text, offset):
            offset = tx.before(text, run_end(text, offset, big))
    return offset, True


def previous_start(text: str, offset: int, count: int, big: bool) -> Walk:
    for _ in range(count):
        if not offset:
            return 0, False
        offset = run_start(text, _gap_start(text, tx.before(text, offset)), big)
        if not offset and not tx.on_empty_line(text, 0):
            break
    return offset, True


def previous_end(text: str, offset: int, count: int, big: bool) -> Walk:
    for _ in range(count):
        if not offset:
            return 0, False
        start = run_start(text, offset, big) if kind(text, offset) else offset
        offset = _gap_start(text, tx.before(text, start))
        if not start or (not kind(text, offset) and not tx.on_empty_line(text, offset)):
            break
    return offset, True


def arrive(ed: Editor, walk: Walk) -> int:
    """A walk that falls short fails, but leaves the cursor where it got to."""
    if not walk[1]:
        ed.move(walk[0])
        raise Failed
    return walk[0]


def word_object(ed: Editor, command: Command, big: bool) -> Target:
    text, around, count = ed.text, command.name == "a", command.count
    start, end, inclusive, wants_blanks = ed.anchor, ed.cursor, True, False
    if ed.visual and end < start:
        return Target(_extend_back(ed, count, around, big), "inclusive", start)
    if not ed.visual or start == end:
        start, count = run_start(text, end, big), count - 1
        if (kind(text, start) == BLANK) == around:
            end = arrive(ed, next_end(text, start, 1, big, stay=True, empty_lines=True))
        else:
            end, wants_blanks = tx.step_back(text, next_start(text, start, 1, big, within_line=True)[0]), around
        ed.anchor = start  # a selection keeps this even if the count then fails
    for left in reversed(range(count)):
        end, inclusive = arrive(ed, (tx.step_forward(text, end), not tx.is_last(text, end))), True
        if (kind(text, end) == BLANK) == around:
            end = arrive(ed, next_end(text, end, 1, big, stay=True, empty_lines=True))
        else:
            end, reached = next_start(text, end, 1, big, within_line=True)
            arrive(ed, (end, reached or not left))
            end, inclusive = tx.left(text, end), not tx.starts_line(text, end)
    if wants_blanks and (kind(text, end) or not inclusive):
        blanks = run_start(text, tx.left(text, start), big)
        if not kind(text, blanks) and not tx.starts_line(text, blanks):
            start = blanks
    return Target(end, "inclusive" if inclusive or ed.visual else "exclusive", start)


def _extend_back(ed: Editor, count: int, around: bool, big: bool) -> int:
    text, offset = ed.text, ed.cursor
    for _ in range(count):
        offset = arrive(ed, (tx.step_back(text, offset), offset > 0))
        arrive(ed, (offset, offset > 0))
        on_blank = kind(text, offset) == BLANK
        if on_blank == around:
            offset = run_start(text, _gap_start(text, offset), big)
        else:
            offset = run_start(text, offset, big)
            if not on_blank and not kind(text, tx.left(text, offset)):
                offset = run_start(text, tx.left(text, offset), big)
    return offset

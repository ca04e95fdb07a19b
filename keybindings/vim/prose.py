"""Sentences and paragraphs."""

from __future__ import annotations

import re

from . import text as tx
from .editor import Editor
from .model import Command, Failed, Target

STOPS, CLOSERS, BLANKS = ".!?", ")]\"'", " \t"
SENTENCE_END = re.compile(r"""[.!?][)\]"']*(?:\n|(?=[ \t])|\Z)""")


def _skip_blanks(text: str, offset: int) -> int:
    while tx.at(text, offset) in BLANKS:
        offset = tx.step_forward(text, offset)
    return offset


def _blanks_before(text: str, offset: int) -> int:
    while offset and tx.at(text, previous := tx.step_back(text, offset)) in BLANKS:
        offset = previous
    return offset


def _before_ending(text: str, offset: int, forward: bool) -> int:
    """Backs out of the blanks and punctuation that end a sentence."""
    while offset and (char := tx.at(text, offset)) in BLANKS + STOPS + CLOSERS:
        previous = tx.step_back(text, offset)
        if (forward and text[previous] == "\n") or (char in CLOSERS and text[previous] not in STOPS + CLOSERS):
            break
        offset = previous
        if char in STOPS:
            break
    return offset


def _boundary(text: str, offset: int, forward: bool) -> tuple[int, bool]:
    """The nearest start of a sentence, and whether the text ran out first."""
    step = tx.step_forward if forward else tx.step_back
    if tx.at(text, offset) == "\n":
        while tx.at(text, offset) == "\n" and offset != (len(text) if forward else 0):
            offset = step(text, offset)
        if forward:
            return _skip_blanks(text, offset), False
    elif not forward:
        offset = step(text, offset)
    origin = offset = _before_ending(text, offset, forward)
    while tx.at(text, offset) != "\n":
        if ending := SENTENCE_END.match(text, offset):
            return _skip_blanks(text, ending.end()), False
        if tx.is_last(text, offset) if forward else not offset:
            return step(text, offset), True
        offset = step(text, offset)
    return _skip_blanks(text, offset + (not forward and offset != origin)), False


def sentence_start(text: str, offset: int, count: int, forward: bool) -> int:
    while count:
        origin, (offset, ran_out) = offset, _boundary(text, offset, forward)
        stuck = offset == origin and not ran_out
        if stuck:
            ran_out = tx.is_last(text, offset) if forward else not offset
            offset = (tx.step_forward if forward else tx.step_back)(text, offset)
        if ran_out and count > 1:
            raise Failed
        if ran_out or not stuck:
            count -= 1
    return offset


def _pieces_end(text: str, offset: int, count: int, in_sentence: bool) -> int:
    """The end of so many pieces, where sentences and the blanks between them take turns."""
    seen = set()
    for left in reversed(range(count)):
        if (offset, in_sentence) in seen and left > 1:  # the text has run out
            return _pieces_end(text, offset, 2 - (left + 1) % 2, in_sentence)
        seen.add((offset, in_sentence))
        offset = sentence_start(text, offset, 1, True)
        if in_sentence:
            offset = _blanks_before(text, offset)
        if in_sentence or not left:
            offset = tx.step_back(text, offset)
        in_sentence = not in_sentence
    return offset


def sentence_object(ed: Editor, command: Command) -> Target:
    text, around = ed.text, command.name == "a"
    pieces = command.count * (2 if around else 1)
    if ed.visual and ed.cursor != ed.anchor:
        return Target(_extend(ed, pieces), "inclusive", ed.anchor)
    end = sentence_start(text, ed.cursor, 1, True)
    if on_blanks := _skip_blanks(text, ed.cursor) == end:
        start, pieces = _blanks_before(text, ed.cursor), pieces - (not around)
    else:
        start = end = sentence_start(text, end, 1, False)
    end = _pieces_end(text, end, pieces, True) if pieces else tx.step_back(text, end)
    if around and on_blanks:
        end = _blanks_before(text, end)
        end = tx.step_back(text, end) if tx.at(text, end) in BLANKS else end
    elif around and tx.at(text, end) not in BLANKS:
        start = _blanks_before(text, start)
    if not ed.visual:
        return Target(tx.step_forward(text, end), "inclusive" if tx.is_last(text, end) else "exclusive", start)
    if start == end:
        return Target(_extend(ed, command.count * (2 if around else 1)), "inclusive", ed.anchor)
    return Target(end, "inclusive", start)


def _extend(ed: Editor, pieces: int) -> int:
    text, offset = ed.text, ed.cursor
    if offset < ed.anchor:
        for _ in range(min(pieces, len(text))):
            if not offset:
                break
            blanks = _blanks_before(text, offset)
            at_start = sentence_start(text, tx.step_back(text, offset), 1, True) == offset
            offset = blanks if at_start and blanks < offset else sentence_start(text, offset, 1, False)
        return offset
    following, ahead = sentence_start(text, offset, 1, True), tx.step_forward(text, offset)
    if ahead == following:
        return _pieces_end(text, following, pieces, True)
    if _skip_blanks(text, ahead) >= following:
        return _pieces_end(text, offset, pieces, False)
    return _pieces_end(text, sentence_start(text, following, 1, False), pieces, True)


def paragraph_edge(text: str, offset: int, count: int, forward: bool) -> Target:
    offset = tx.line_start(text, offset)
    for left in reversed(range(count)):
        if forward:
            while offset < len(text) and text[offset] == "\n":
                offset += 1
            found = (text[offset:] + "\n").find("\n\n")
            offset = offset + found + 1 if found >= 0 else -1
        else:
            while offset and tx.at(text, offset) == "\n" and tx.starts_line(text, offset):
                offset = tx.line_start(text, offset - 1)
            offset = ("\n" + text[:offset]).rfind("\n\n")
        if offset < 0:
            if left:
                raise Failed
            offset = len(text) if forward else 0
    if forward and tx.line_end(text, offset) == len(text) and not tx.on_empty_line(text, offset):
        return Target(tx.before(text, len(text)), "inclusive")
    return Target(offset)


def paragraph_object(ed: Editor, command: Command) -> Target:
    blank = [not line.strip(BLANKS) for line in ed.text.split("\n")]
    around, here = command.name == "a", tx.line_number(ed.text, ed.cursor)

    def run_edge(line: int, step: int) -> int:
        while 0 <= line + step < len(blank) and blank[line + step] == blank[line]:
            line += step
        return line

    def grow(line: int, step: int) -> int:
        """Around a paragraph, each count takes two runs of lines, of which the second may be missing."""
        for _ in range(command.count):
            if not 0 <= line + step < len(blank):
                raise Failed
            line = run_edge(line + step, step)
            if around and 0 <= line + step < len(blank):
                line = run_edge(line + step, step)
        return line

    if ed.visual and (anchor := tx.line_number(ed.text, ed.anchor)) != here:
        last = grow(here, 1 if here > anchor else -1)
        return Target(ed.offset((last, 0)), "line" if ed.visual == "line" else "exact", ed.anchor)
    first = run_edge(here, -1)
    last = grow(first - 1, 1)
    if around and blank[first] and blank[last]:
        raise Failed
    if around and not blank[first] and not blank[last] and first:
        first = run_edge(first - 1, -1)
    if ed.visual == "line" and first == here == last:
        return Target(ed.offset((grow(here, 1), 0)), "line", ed.anchor)
    return Target(ed.offset((last, 0)), "line", ed.anchor if ed.visual and first == here else ed.offset((first, 0)))

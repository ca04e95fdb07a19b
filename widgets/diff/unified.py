"""A unified diff with line numbers, syntax colours and the changed part of a line marked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, takewhile
from typing import NamedTuple

from ...engine.data import FileDiff, Hunk
from ..lines import TAB_SIZE, Line, fill, indent, joined, restyle, wrap
from ..syntax import highlight
from ..viewport import Block, Drawn

ROWS_PER_BLOCK = 60
BACKGROUNDS = {"+": "diffAdded", "-": "diffRemoved"}
SIGN_STYLES = {"+": "success", "-": "error", " ": "subtle"}
BETWEEN_HUNKS = "⋮"


class Row(NamedTuple):
    sign: str
    number: int
    text: str
    counterpart: str | None = None
    """The line that this one replaces, or that replaces it."""


def diff_rows(diff: FileDiff) -> Iterator[Row]:
    for index, hunk in enumerate(diff.hunks):
        if index:
            yield Row(BETWEEN_HUNKS, 0, "")
        yield from _hunk_rows(hunk)


def diff_blocks(diff: FileDiff) -> list[Block]:
    rows = list(diff_rows(diff))
    pieces = (rows[at : at + ROWS_PER_BLOCK] for at in range(0, len(rows), ROWS_PER_BLOCK))
    return [Drawn(partial(draw_rows, diff, piece)) for piece in pieces]


def diff_counts(diff: FileDiff) -> Line:
    added, removed = diff.count("+"), diff.count("-")
    return joined([(f"+{added}" if added else "", "success"), (f"−{removed}" if removed else "", "error")], (" ", ""))


def draw_rows(diff: FileDiff, rows: Sequence[Row], width: int, *, dimmed: bool = False) -> list[Line]:
    if not rows:
        return []
    last = diff.hunks[-1]
    digits = len(str(max(last.old_start + last.old_lines, last.new_start + last.new_lines)))
    # Each side is lexed as the text that it is, or a changed quote would colour the rest wrongly.
    old, new = (
        iter(highlight("\n".join(row.text for row in rows if row.sign in (" ", sign)), diff.path)) for sign in "-+"
    )
    lines: list[Line] = []
    for row in rows:
        if row.sign == BETWEEN_HUNKS:
            lines.append([(BETWEEN_HUNKS.rjust(digits + 1), "subtle")])
            continue
        code = next(old) if row.sign in " -" else []
        code = next(new) if row.sign in " +" else code
        token = BACKGROUNDS.get(row.sign)
        if row.counterpart is not None and not dimmed:
            code = restyle(code, *_changed_part(row.text, row.counterpart), f"on {token}Word")
        gutter = [(f" {row.number:>{digits}} {row.sign} ", SIGN_STYLES[row.sign])]
        background = f"on {token}{'Dimmed' if dimmed else ''}" if token else ""
        lines += (fill(line, width, background) for line in indent(wrap(code, width - digits - 4, words=False), gutter))
    return lines


def _hunk_rows(hunk: Hunk) -> Iterator[Row]:
    numbers = {"-": hunk.old_start, "+": hunk.new_start}
    for unchanged, group in groupby(hunk.lines, lambda line: line[:1] == " "):
        lines = [(line[0], line[1:].expandtabs(TAB_SIZE)) for line in group if line[:1] in SIGN_STYLES]
        sides = {sign: [text for own, text in lines if own == sign] for sign in "-+"}
        paired = len(sides["-"]) == len(sides["+"])
        others = {"-": iter(sides["+"]), "+": iter(sides["-"])}
        for sign, text in lines:
            yield Row(
                sign,
                numbers.get(sign, numbers["+"]),
                text,
                next(others[sign], None) if paired and not unchanged else None,
            )
            for side in "-+" if unchanged else sign:
                numbers[side] += 1


def _changed_part(text: str, other: str) -> tuple[int, int]:
    """Whole words between what the two lines share at each end. Nothing, if they share little."""
    mine, theirs = (re.findall(r"\w+|\W", line) for line in (text, other))
    head = _common_start(mine, theirs)
    tail = _common_start(mine[len(head) :][::-1], theirs[len(head) :][::-1])
    start, end = sum(map(len, head)), len(text) - sum(map(len, tail))
    shared = len((text[:start] + text[end:]).strip())
    return (start, end) if 4 * shared >= max(len(text.strip()), len(other.strip())) else (0, 0)


def _common_start(mine: list[str], theirs: list[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(mine, theirs, strict=False))]

"""A unified diff with line numbers, syntax colours and the changed part of a line marked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, groupby
from typing import NamedTuple

from ...engine.data import FileDiff, Hunk, counted
from ..lines import GUTTER, Line, cut, fill, fit, indent, joined, restyle, wrap
from ..syntax import highlight
from ..viewport import Block, Drawn
from .words import changed_parts, paired

ROWS_PER_BLOCK = 60
LONGEST_WRAPPED_LINE = 10_000
BACKGROUNDS = {"+": "diffAdded", "-": "diffRemoved"}
SIGN_STYLES = {"+": "success", "-": "error", " ": "subtle"}
GAP = "┆"


class Row(NamedTuple):
    sign: str
    old: int
    new: int
    """Where it stands on each side, even on one that lacks it."""
    text: str
    hunk: int | None = None
    counterpart: str | None = None
    """The line that this one replaces, or that replaces it."""


def diff_rows(diff: FileDiff) -> Iterator[Row]:
    for index, hunk in enumerate(diff.hunks):
        if index:
            yield Row(GAP, 0, 0, "")
        yield from hunk_rows(hunk, index)


def diff_blocks(diff: FileDiff, *, dimmed: bool = False) -> list[Block]:
    """Its rows are worked out when the first of them comes into view."""
    rows = cache(lambda: list(diff_rows(diff)))
    texts = [line[1:] for hunk in diff.hunks for line in ("", *hunk.lines)][1:]

    def block(part: slice) -> Block:
        return Drawn(lambda width: draw_rows(diff, rows()[part], width, dimmed=dimmed), source="\n".join(texts[part]))

    return [block(slice(start, start + ROWS_PER_BLOCK)) for start in range(0, len(texts), ROWS_PER_BLOCK)]


def row_count(diff: FileDiff) -> int:
    return sum(len(hunk.lines) + 1 for hunk in diff.hunks) - 1


def diff_counts(diff: FileDiff) -> Line:
    return signed_counts(diff.count("+"), diff.count("-"))


def signed_counts(added: int, removed: int) -> Line:
    return joined([(f"+{added}" if added else "", "success"), (f"−{removed}" if removed else "", "error")], (" ", ""))


def number_width(diff: FileDiff) -> int:
    ends = (max(hunk.old_start + hunk.old_lines, hunk.new_start + hunk.new_lines) for hunk in diff.hunks[-1:])
    return len(str(max(ends, default=0)))


def draw_rows(diff: FileDiff, rows: Sequence[Row], width: int, *, dimmed: bool = False) -> list[Line]:
    digits = number_width(diff)
    lines: list[Line] = []
    for row, code in zip(rows, coloured(diff.path, rows, marked=not dimmed), strict=True):
        if row.sign == GAP:
            lines.append([(GAP.rjust(digits + 1), "subtle")])
        else:
            lines += draw_row(row, row.old if row.sign == "-" else row.new, code, digits, width, dimmed=dimmed)
    return lines


def coloured(path: str, rows: Sequence[Row], *, marked: bool = True) -> list[Line]:
    """Each row's text in syntax colours, and with its changed part marked."""
    # Each side is lexed as the text that it is, or a changed quote would colour the rest wrongly.
    old, new = (iter(highlight("\n".join(row.text for row in rows if row.sign in (" ", sign)), path)) for sign in "-+")
    lines: list[Line] = []
    for row in rows:
        code = next(old) if row.sign in " -" else []
        code = next(new) if row.sign in " +" else code
        if row.counterpart is not None and marked:
            for start, end in changed_parts(row.text, row.counterpart):
                code = restyle(code, start, end, f"on {BACKGROUNDS[row.sign]}Word")
        lines.append(code)
    return lines


def draw_row(
    row: Row, number: int, code: Line, digits: int, width: int, *, dimmed: bool = False, shift: int | None = None
) -> list[Line]:
    """Wrapped or, with a `shift`, cut to one row that starts at that character."""
    token, room = BACKGROUNDS.get(row.sign), width - digits - 4
    parts = _wrapped(code, room) if shift is None else [fit(list(cut(code, [shift]))[1], room)]
    gutter = [(f" {number:>{digits}} {row.sign} ", SIGN_STYLES[row.sign])]
    background = f"on {token}{'Dimmed' if dimmed else ''}" if token else ""
    return [fill(line, width, background) for line in indent(parts, gutter)]


def _wrapped(code: Line, width: int) -> list[Line]:
    shown, rest = cut(code, [LONGEST_WRAPPED_LINE])
    more = sum(len(text) for text, _ in rest)
    note = wrap([(f"… {counted(more, 'more character')}", f"bold warning {GUTTER}")], width) if more else []
    return wrap(shown, width) + note


def hunk_rows(hunk: Hunk, index: int) -> Iterator[Row]:
    old, new = hunk.old_start + (not hunk.old_lines), hunk.new_start + (not hunk.new_lines)
    for _, group in groupby(hunk.lines, lambda line: line[:1] == " "):
        lines = [(line[0], line[1:]) for line in group]
        removed, added = ([text for own, text in lines if own == sign] for sign in "-+")
        pairs = paired(removed, added)
        others = {"-": map(pairs.get, count()), "+": map({b: a for a, b in pairs.items()}.get, count())}
        for sign, text in lines:
            other = next(others[sign]) if pairs else None
            yield Row(
                sign, old, new, text, index, None if other is None else (added if sign == "-" else removed)[other]
            )
            old, new = old + (sign != "+"), new + (sign != "-")

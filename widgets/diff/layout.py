"""A file's diff as a list of items: one row each, or in the split view an old row beside a new one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, zip_longest

from ...engine.data import FileDiff, counted
from .unified import GAP, Row, hunk_rows

Item = tuple[int | None, int | None]
"""The indices of its left and right rows. A unified item has the same in both places."""


def rows_with_context(diff: FileDiff, lines: Sequence[str], revealed: Mapping[int, int]) -> list[Row]:
    """`revealed` says how many lines show at each end of the gap before each hunk, and of the one after the last."""
    rows: list[Row] = []
    old_at = new_at = 1
    for index, hunk in enumerate(diff.hunks):
        old_start, new_start = hunk.old_start + (not hunk.old_lines), hunk.new_start + (not hunk.new_lines)
        shown = revealed.get(index, 0) if lines else 0
        rows += _gap(lines, range(new_at, new_start), old_at - new_at, shown * bool(index), shown)
        rows += hunk_rows(hunk, index)
        old_at, new_at = old_start + hunk.old_lines, new_start + hunk.new_lines
    if diff.hunks:
        rows += _gap(lines, range(new_at, len(lines) + 1), old_at - new_at, revealed.get(len(diff.hunks), 0), 0)
    return rows


def _gap(lines: Sequence[str], numbers: range, offset: int, head: int, tail: int) -> Iterator[Row]:
    hidden = numbers[head : max(len(numbers) - tail, 0)]
    if len(hidden) == 1 and lines:  # saying so would take as much room
        hidden = range(0)
    for number in numbers[:head] if hidden else numbers:
        yield Row(" ", number + offset, number, lines[number - 1])
    if hidden:
        yield Row(GAP, hidden.start + offset, hidden.start, counted(len(hidden), "unchanged line"))
        yield from (Row(" ", n + offset, n, lines[n - 1]) for n in range(hidden.stop, numbers.stop))


def items_of(rows: Sequence[Row], split: bool) -> list[Item]:
    if not split:
        return [(index, index) for index in range(len(rows))]
    items: list[Item] = []
    for changed, group in groupby(range(len(rows)), lambda index: rows[index].sign in "-+"):
        indices = list(group)
        sides = [[index for index in indices if not changed or rows[index].sign == sign] for sign in "-+"]
        items += zip_longest(sides[0], sides[1])
    return items


def counterpart_of(row: Row, rows: Sequence[Row]) -> Row | None:
    """The same line after the file has changed. Old line numbers are the steadier, as the old side seldom changes."""
    same = (other for other in rows if (other.sign, other.text) == (row.sign, row.text))
    return min(same, key=lambda other: (abs(other.old - row.old), abs(other.new - row.new)), default=None)

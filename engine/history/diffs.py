"""Line diffs between two versions of a text, in time and memory that grow with its length."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..data import FileDiff, Hunk, without_surrogates

LINE = re.compile(r"[^\n]*\n|[^\n]+")
"""A line with its ending."""
WINDOW_LINES = 16_000
"""The shortest diff costs the product of the two lengths, so longer texts are aligned one window at a time."""


class Change(NamedTuple):
    """`old[old_start:old_end]` becomes `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def to_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """Lines as editors and git count them; `str.splitlines` also breaks at form feeds and the like."""
    return to_lf(text).removesuffix("\n").split("\n") if text else []


def line_endings(text: str) -> str:
    """LF, CRLF, mixed, or "" for a text without any."""
    total, crlf = text.count("\n"), text.count("\r\n")
    return "" if not total else "LF" if not crlf else "CRLF" if crlf == total else "mixed"


def file_diff(path: str, old: str | None, new: str, notes: Sequence[str] = ()) -> FileDiff:
    """The change to one file. `old` is None if the file is new."""
    notes = list(notes)
    before, after = line_endings(old or ""), line_endings(new)
    if before and after and before != after:
        notes.append(f"line endings change from {before} to {after}")
    if old and new and old.endswith("\n") != new.endswith("\n"):
        notes.append("final newline added" if new.endswith("\n") else "final newline removed")
    hunks = diff_hunks(old or "", new)
    if not hunks and not notes:
        notes.append("empty file" if old is None else "no change" if old == new else "only line endings change")
    return FileDiff(without_surrogates(path), hunks, old is None, "; ".join(notes))


def diff_hunks(old: str, new: str, context: int = 3) -> tuple[Hunk, ...]:
    """Hunks numbered as in a unified diff. Line endings and the final newline are not compared."""
    old_lines, new_lines = split_lines(old), split_lines(new)
    groups: list[list[Change]] = []
    for change in changes(old_lines, new_lines):
        if groups and change.old_start - groups[-1][-1].old_end <= 2 * context:
            groups[-1].append(change)
        else:
            groups.append([change])
    return tuple(_hunk(group, old_lines, new_lines, context) for group in groups)


def _hunk(group: list[Change], old: list[str], new: list[str], context: int) -> Hunk:
    lead = min(context, group[0].old_start)
    trail = min(context, len(old) - group[-1].old_end)
    old_start, new_start = group[0].old_start - lead, group[0].new_start - lead
    lines: list[str] = []
    at = old_start
    for change in group:
        lines += [" " + line for line in old[at : change.old_start]]
        lines += ["-" + line for line in old[change.old_start : change.old_end]]
        lines += ["+" + line for line in new[change.new_start : change.new_end]]
        at = change.old_end
    lines += [" " + line for line in old[at : at + trail]]
    old_count, new_count = at + trail - old_start, group[-1].new_end + trail - new_start
    return Hunk(
        old_start + bool(old_count),
        old_count,
        new_start + bool(new_count),
        new_count,
        tuple(map(without_surrogates, lines)),
    )


def changes(old: list[str], new: list[str]) -> list[Change]:
    """The runs of lines that differ, in order."""
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    tail = next((i for i in range(shorter - head) if old[-1 - i] != new[-1 - i]), shorter - head)
    old_end, new_end = len(old) - tail, len(new) - tail

    # A line that only one side has cannot match. Without those, a rewrite or a long insertion is cheap to align.
    shared = set(new[head:new_end])
    codes = {line: code for code, line in enumerate(dict.fromkeys(old[head:old_end])) if line in shared}
    old_places = [i for i in range(head, old_end) if old[i] in codes]
    new_places = [j for j in range(head, new_end) if new[j] in codes]
    pairs = _align([codes[old[i]] for i in old_places], [codes[new[j]] for j in new_places])

    found: list[Change] = []
    old_at = new_at = head
    for i, j in [*((old_places[a], new_places[b]) for a, b in pairs), (old_end, new_end)]:
        if i > old_at or j > new_at:
            change = Change(old_at, i, new_at, j)
            while found and (joined := _join(found[-1], change, old, new)):
                change = joined
                found.pop()
            found.append(change)
        old_at, new_at = i + 1, j + 1
    return found


def _align(old: list[int], new: list[int]) -> Iterator[tuple[int, int]]:
    """The indices of a longest common subsequence, or nearly so past one window."""
    from rapidfuzz.distance import Indel

    old_at = new_at = 0
    while old_at < len(old) and new_at < len(new):
        old_left, new_left = len(old) - old_at, len(new) - new_at
        edits = Indel.editops(old[old_at : old_at + WINDOW_LINES], new[new_at : new_at + WINDOW_LINES])
        # The far half of a window is aligned without knowing what follows, so it is done again in the next.
        reach = WINDOW_LINES if max(old_left, new_left) <= WINDOW_LINES else WINDOW_LINES // 2
        blocks = edits.as_matching_blocks()
        pairs = [(old_at + a + k, new_at + b + k) for a, b, size in blocks for k in range(min(size, reach - min(a, b)))]
        yield from pairs
        if reach == WINDOW_LINES:
            return
        if pairs:
            old_at, new_at = pairs[-1][0] + 1, pairs[-1][1] + 1
        if len(pairs) < reach // 8:  # the sides are out of step: skip ahead in the longer one
            old_at, new_at = (old_at + reach, new_at) if old_left > new_left else (old_at, new_at + reach)


def _join(first: Change, second: Change, old: list[str], new: list[str]) -> Change | None:
    """One change in place of two, if the lines between them match just as well before or after both.

    Otherwise an added function would be cut in pieces by blank lines and braces that it shares with its neighbours.
    """
    gap = second.old_start - first.old_end
    old_start, old_end, new_start, new_end = first.old_start, second.old_end, first.new_start, second.new_end
    if all(old[old_start + k] == new[new_start + k] for k in range(gap)):
        return Change(old_start + gap, old_end, new_start + gap, new_end)
    if all(old[old_end - 1 - k] == new[new_end - 1 - k] for k in range(gap)):
        return Change(old_start, old_end - gap, new_start, new_end - gap)
    return None

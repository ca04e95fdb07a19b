"""A diff as it is read aloud: words in place of signs, and one line on either side of a change."""

from __future__ import annotations

from collections.abc import Iterator

from ...engine.data import FileDiff, Hunk
from .dialogue import Speech

DEEDS = {"+": "Added", "-": "Removed", " ": "Line"}


def diff_speech(diff: FileDiff) -> Iterator[Speech]:
    for number, hunk in enumerate(diff.hunks, 1):
        if len(diff.hunks) > 1:
            yield "Piton", f"Change {number} of {len(diff.hunks)}."
        yield from _hunk_speech(hunk)


def _hunk_speech(hunk: Hunk) -> Iterator[Speech]:
    old, new = hunk.old_start, hunk.new_start
    for at, line in enumerate(hunk.lines):
        sign, text = line[0], line[1:]
        is_near = any(near[0] != " " for near in hunk.lines[max(at - 1, 0) : at + 2])
        if sign != " " or (is_near and text.strip()):
            yield f"{DEEDS[sign]} {old if sign == '-' else new}", text if text.strip() else "(blank)"
        old, new = old + (sign != "+"), new + (sign != "-")

"""A three-way merge of lines. Only changes that overlap conflict; neighbouring ones do not."""

from __future__ import annotations

from ..history.diffs import LINE, Change, changes


def merge_lines(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bytes]:
    """The merge twice: with conflicts settled for `ours`, and for `theirs`. They are equal if there are none."""
    # Latin-1 is only a way to treat any bytes as text.
    old, *sides = (LINE.findall(content.decode("latin-1")) for content in (base, ours, theirs))
    edits = sorted((change, side) for side, lines in enumerate(sides) for change in changes(old, lines))
    groups: list[list[tuple[Change, int]]] = []
    end = 0
    for change, side in edits:
        both_insert = groups and groups[-1][-1][0][:2] == change[:2] == (end, end)
        if groups and (change.old_start < end or both_insert):
            groups[-1].append((change, side))
        else:
            groups.append([(change, side)])
        end = max(end, change.old_end)
    merged = [_settled(old, sides, groups, preferred) for preferred in (0, 1)]
    if any(not line.endswith("\n") for lines in merged for line in lines[:-1]):
        return ours, theirs  # one side added lines after a last line that the other left unfinished
    return "".join(merged[0]).encode("latin-1"), "".join(merged[1]).encode("latin-1")


def _settled(
    old: list[str], sides: list[list[str]], groups: list[list[tuple[Change, int]]], preferred: int
) -> list[str]:
    lines: list[str] = []
    at = 0
    for group in groups:
        winner = preferred if any(side == preferred for _, side in group) else 1 - preferred
        for change, side in group:
            if side == winner:
                lines += old[at : change.old_start] + sides[side][change.new_start : change.new_end]
                at = change.old_end
    return lines + old[at:]

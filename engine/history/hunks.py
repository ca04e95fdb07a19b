"""Taking single hunks back, and writing hunks out for the model."""

from __future__ import annotations

from collections.abc import Iterable

from ..data import FileDiff, Hunk
from ..text_codec import decode
from .diffs import LINE, file_diff, line_endings, to_lf

MOST_QUOTED_CHARACTERS = 20_000


def bytes_diff(path: str, old: bytes | None, new: bytes) -> FileDiff:
    return file_diff(path, None if old is None else decode(old).body, decode(new).body)


def without_hunks(old: bytes, new: bytes, hunks: Iterable[Hunk]) -> bytes:
    """`new`, with these hunks of the diff from `old` undone and every other byte as it is."""
    before, after = decode(old), decode(new)
    body, endings = before.body, line_endings(after.body)
    if {line_endings(body), endings} == {"LF", "CRLF"}:  # restored lines must not be the odd ones out
        body = to_lf(body).replace("\n", "\r\n" if endings == "CRLF" else "\n")
    old_lines, lines = LINE.findall(body), LINE.findall(after.body)
    for hunk in sorted(hunks, reverse=True):
        old_at, new_at = hunk.old_start - bool(hunk.old_lines), hunk.new_start - bool(hunk.new_lines)
        lines[new_at : new_at + hunk.new_lines] = old_lines[old_at : old_at + hunk.old_lines]
    return (after if new else before).encode("".join(lines))


def unified_text(hunks: Iterable[Hunk]) -> str:
    text = "\n".join(line for hunk in hunks for line in (hunk.heading, *hunk.lines))
    if len(text) <= MOST_QUOTED_CHARACTERS:
        return text
    return f"{text[:MOST_QUOTED_CHARACTERS]}\n[The rest of the diff is left out. Read the file.]"

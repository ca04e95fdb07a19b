"""Turn changes into what is shown: lines, renames, and a note for whatever lines cannot say."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..change_data import ABSENT, Change, Comparison, Version
from ..data import FileDiff, without_surrogates
from ..history.diffs import file_diff, split_lines
from ..text_codec import Text, decode
from .store import MissingSnapshot, Store

MOST_COMPARED_FILES = 1000
MOST_COMPARED_BYTES = 32 * 2**20
MOST_RENAME_PAIRS = 2500
REMEMBERED_COMPARISONS = 2000


class Comparer:
    def __init__(self) -> None:
        self._remembered: dict[tuple[Change, str | None], tuple[Comparison, int]] = {}

    def files(self, changes: Sequence[Change], store: Store) -> list[Comparison]:
        """In path order. A folder is listed only if nothing in it is."""
        parents = {os.path.dirname(change.path) for change in changes}
        holding = parents.union(*map(_folders_above, parents))
        listed = [c for c in changes if c.path not in holding or c.kinds != {"folder", "absent"}]
        renames = _renames(listed, store)
        sources = {source.path for source in renames.values()}
        files, size = [], 0
        for change in sorted(change for change in listed if change.path not in sources):
            source = renames.get(change.path)
            change = change._replace(before=source.before) if source else change
            key = (change, source and source.path)
            if len(files) >= MOST_COMPARED_FILES or size > MOST_COMPARED_BYTES:
                diff = FileDiff(without_surrogates(change.path), (), note="too many changes to show its lines")
                files.append(Comparison(change, diff, (), key[1]))
                continue
            # Put back last, so that the longest unused is first to go.
            self._remembered[key] = file, cost = self._remembered.pop(key, None) or _compare(*key, store)
            files.append(file)
            size += cost
        self._forget_oldest()
        return files

    def _forget_oldest(self) -> None:
        size = sum(cost for _, cost in self._remembered.values())
        while len(self._remembered) > REMEMBERED_COMPARISONS or size > 2 * MOST_COMPARED_BYTES:
            size -= self._remembered.pop(next(iter(self._remembered)))[1]


def _folders_above(path: str) -> list[str]:
    return [path[:at] for at, character in enumerate(path) if character == "/"]


def _compare(change: Change, renamed_from: str | None, store: Store) -> tuple[Comparison, int]:
    old, new, path = change.before, change.after, without_surrogates(change.path)

    def noted(*notes: str) -> tuple[Comparison, int]:
        return Comparison(change, FileDiff(path, (), old == ABSENT, "; ".join(notes)), (), renamed_from), 0

    if reasons := [version.digest for version in (old, new) if version.kind == "uncovered"]:
        return noted(f"not covered: {reasons[0]}")
    try:
        contents = [store.get(version.digest) if version.digest else b"" for version in (old, new)]
    except MissingSnapshot as error:
        return noted(str(error))
    notes = [f"mode {old.mode:o} → {new.mode:o}"] if old.kind == new.kind and old.mode != new.mode else []
    if {old.kind, new.kind} - {"file", "absent"} and not notes:
        sides = [_described(version, content) for version, content in zip((old, new), contents, strict=True)]
        return noted(" → ".join(filter(None, sides)))
    if old.digest == new.digest:
        return noted(*notes or ["same content"])
    before, after = map(decode, contents)
    if before.is_binary or after.is_binary:
        sizes = [f"{len(content):,}" for version, content in zip((old, new), contents, strict=True) if version.digest]
        return noted(*notes, f"binary, {' → '.join(sizes)} bytes")
    if old.kind == new.kind and before[1:] != after[1:]:
        notes.append(f"encoding {_encoding(before)} → {_encoding(after)}")
    if old == ABSENT and new.mode & 0o111:
        notes.append("executable")
    diff = file_diff(path, None if old == ABSENT else before.body, after.body, notes)
    if new == ABSENT and not diff.hunks:
        diff = diff._replace(note="empty file")
    lines = split_lines(without_surrogates(after.body))
    return Comparison(change, diff, lines, renamed_from), sum(map(len, contents))


def _described(version: Version, content: bytes) -> str:
    if version.kind == "link":
        return f"link to {without_surrogates(os.fsdecode(content))}"
    return "" if version == ABSENT else version.kind


def _encoding(text: Text) -> str:
    return text.codec.upper() + " with BOM" * (text.codec == "utf-8" and bool(text.bom))


def _renames(changes: Sequence[Change], store: Store) -> dict[str, Change]:
    """For each new file that is a deleted one under another name, that deletion."""
    added = [change for change in changes if change.before == ABSENT and change.after.kind == "file"]
    deleted: dict[str, list[Change]] = {}
    for change in changes:
        if change.after == ABSENT and change.before.kind == "file":
            deleted.setdefault(change.before.digest, []).append(change)
    renames = {change.path: same.pop(0) for change in added if (same := deleted.get(change.after.digest))}
    added, left = [c for c in added if c.path not in renames], [c for same in deleted.values() for c in same]
    if not 0 < len(added) * len(left) <= MOST_RENAME_PAIRS:
        return renames
    old_lines = {change: _line_set(change.before, store) for change in left}
    for change in added:
        lines = _line_set(change.after, store)
        likeness = {old: len(lines & theirs) / max(len(lines), len(theirs), 1) for old, theirs in old_lines.items()}
        if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= 0.5:
            renames[change.path] = best
            del old_lines[best]
    return renames


def _line_set(version: Version, store: Store) -> set[int]:
    try:
        return set(map(hash, store.get(version.digest).splitlines()))
    except MissingSnapshot:
        return set()

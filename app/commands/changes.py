"""Changed files in words, and /diff as text."""

from __future__ import annotations

from collections.abc import Sequence

from ...engine.change_data import Comparison, Source
from ...engine.data import FileDiff, PitonError, counted
from ...engine.history.hunks import unified_text
from ...engine.session import Session
from ...widgets.subjects import short_path


async def diff_text(session: Session, _: str) -> str:
    source, files = await first_changes(session)
    lines = [f"{source.label}: {counted(len(files), 'file')} changed."]
    for file in files:
        lines += [file_in_words(file, str(session.config.project.cwd)), *(unified_text([h]) for h in file.diff.hunks)]
    return "\n".join(lines) if files else "There are no changes."


async def first_changes(session: Session) -> tuple[Source, Sequence[Comparison]]:
    """The agent's in this session or, if there are none, those that are not committed."""
    own, *others = session.reviewer.sources()
    uncommitted = [source for source in others if source.kind == "uncommitted"]
    try:
        if (files := (await session.reviewer.files(own))[0]) or not uncommitted:
            return own, files
    except PitonError:  # checkpoints are off
        if not uncommitted:
            raise
    return uncommitted[0], (await session.reviewer.files(uncommitted[0]))[0]


def file_in_words(file: Comparison, cwd: str) -> str:
    before, after = file.change.before.kind, file.change.after.kind
    state = "new" if before == "absent" else "deleted" if after == "absent" else ""
    state = f"renamed from {short_path(file.renamed_from, cwd)}" if file.renamed_from else state
    facts = [state, diff_in_words(file.diff), "may be yours" * file.change.uncertain]
    return ", ".join([short_path(file.diff.path, cwd) + "/" * ("folder" in (before, after)), *filter(None, facts)])


def diff_in_words(diff: FileDiff) -> str:
    counts = {"added": diff.count("+"), "removed": diff.count("-")}
    facts = [f"{counted(number, 'line')} {deed}" for deed, number in counts.items() if number]
    return ", ".join(filter(None, [*facts, diff.note]))

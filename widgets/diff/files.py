"""How a changed file is named in a list or a heading."""

from __future__ import annotations

from ...engine.change_data import Comparison, Tally
from ...engine.data import counted
from ..lines import Line, joined
from ..subjects import short_path
from .unified import diff_counts, signed_counts

UNCERTAIN = "may be yours"


def file_label(file: Comparison, cwd: str) -> Line:
    before, after = file.change.before.kind, file.change.after.kind
    path = short_path(file.diff.path, cwd) + "/" * ("folder" in (before, after))
    if file.renamed_from:
        return [("R ", "suggestion"), (f"{short_path(file.renamed_from, cwd)} → ", "inactive"), (path, "")]
    mark = ("A ", "success") if before == "absent" else ("D ", "error") if after == "absent" else ("M ", "warning")
    return [mark, (path, "")]


def file_facts(file: Comparison) -> Line:
    facts = joined([(UNCERTAIN * file.change.uncertain, "warning"), (file.diff.note, "inactive")])
    counts = diff_counts(file.diff)
    return [*facts, ("  " * bool(facts and counts), ""), *counts]


def tally_line(tally: Tally | None) -> Line:
    if not tally or not tally.files:
        return []
    counts = signed_counts(tally.added, tally.removed)
    return [(counted(tally.files, "file") + " " * bool(counts), "inactive"), *counts]

"""What the rewind menu lists, and its preview of what restoring would do."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from ..engine.change_data import Comparison, Conflict, Preview, Target
from ..engine.data import counted
from .dialogs.dialog import paragraph
from .diff.files import UNCERTAIN, file_facts, file_label, tally_line
from .diff.unified import diff_blocks
from .lines import Line, fit, spread, width_of
from .numbers import clock_time
from .pane import Entry, fit_label
from .subjects import short_path, subject_of
from .viewport import Block, Drawn

MOST_PREVIEWED_FILES = 1000
BRANCH_NAMES = {
    "rewind": "before a rewind",
    "redo": "before a redo",
    "clear": "before /clear",
    "compact": "before a compaction",
}


def target_entry(target: Target, expanded: bool, cwd: str) -> Entry:
    if target.kind == "step":
        label = [(" " * 10 + f"{target.text} ", "bold"), (subject_of(target.arguments or {}, cwd, target.text), "")]
    elif target.kind == "prompt":
        arrow = "  " if not target.steps else "▾ " if expanded else "› "
        label = [(_when(target.timestamp), "inactive"), (arrow, "inactive"), (target.text, "")]
    else:
        name = f"↶ {BRANCH_NAMES[target.kind]}: " if target.text else f"↶ {BRANCH_NAMES[target.kind]}"
        label = [(_when(target.timestamp), "inactive"), (name, "autoAccept"), (target.text, "inactive")]
    return label, tally_line(target.tally)


def target_title(target: Target, cwd: str) -> str:
    if target.kind == "step":
        return f"to before {target.text} {subject_of(target.arguments or {}, cwd, target.text)}"
    return f"to before “{target.text[:200]}”" if target.kind == "prompt" else f"to just {BRANCH_NAMES[target.kind]}"


def file_entry(file: Comparison, included: bool, cwd: str) -> Entry:
    return [("[x] " if included else "[ ] ", "" if included else "inactive"), *file_label(file, cwd)], file_facts(file)


def preview_blocks(preview: Preview, files: Sequence[Comparison], left_out: Collection[str], cwd: str) -> list[Block]:
    """What the user must know first, then what each file would become."""
    conflicted = {conflict.path for conflict in preview.conflicts}
    uncertain = [short_path(file.diff.path, cwd) for file in preview.files if file.change.uncertain]
    warnings = [(error, "error") for error in preview.errors]
    if preview.head_moved:
        warnings.append((f"{preview.head_moved} The code is not restored unless you choose that.", "warning"))
    if uncertain:
        names = ", ".join(uncertain[:5]) + " and others" * (len(uncertain) > 5)
        warnings.append((f"Changes to {names} {UNCERTAIN}. You can leave files out.", "warning"))
    warnings += [(note, "inactive") for note in preview.notes]
    blocks = [paragraph(span, gap=False) for span in warnings]
    if not preview.files and not preview.errors:
        blocks.insert(0, paragraph(("No file would change.", ""), gap=False))
    for file in files[:MOST_PREVIEWED_FILES]:
        is_out = file.change.path in left_out
        flag = ("left out  ", "inactive") if is_out else ("conflict  " * (file.change.path in conflicted), "bold error")
        blocks.append(Drawn(partial(_file_heading, file, flag, cwd), gap=bool(blocks)))
        blocks += [] if is_out else diff_blocks(file.diff)
    if more := len(files[MOST_PREVIEWED_FILES:]):
        blocks.append(paragraph((f"And {counted(more, 'more file')}, which “chosen files only” lists.", "inactive")))
    return blocks


def conflict_blocks(conflict: Conflict, cwd: str) -> list[Block]:
    path = short_path(conflict.diff.path, cwd)
    told = f"{path} was changed again in the same place. Lines with - are there now; those with + are the checkpoint's."
    notes = [paragraph((conflict.diff.note, "warning"), gap=False)] if conflict.diff.note else []
    return [paragraph((told, ""), gap=False), *notes, Drawn(lambda _: [[]]), *diff_blocks(conflict.diff)]


def _file_heading(file: Comparison, flag: tuple[str, str], cwd: str, width: int) -> list[Line]:
    facts = fit([flag, *file_facts(file)], width // 2)
    label = [(text, f"bold {style}") for text, style in file_label(file, cwd)]
    return [spread(fit_label(label, width - width_of(facts) - 2), facts, width)]


def _when(timestamp: str) -> str:
    return f"{clock_time(timestamp):5}  "

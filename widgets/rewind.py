"""The rewind page: a list to choose from, and beside or below it what restoring would do."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import date, datetime
from functools import partial

from ..engine.change_data import Comparison, Conflict, Preview, Tally, Target
from .dialogs.dialog import paragraph
from .diff.files import UNCERTAIN, file_facts, file_label, tally_line
from .diff.unified import diff_blocks
from .lines import Line, fill, fit, spread, width_of
from .pane import Page, fit_label, list_row, window
from .subjects import short_path, subject_of
from .viewport import Block, Drawn, Viewport

SIDE_BY_SIDE_FROM = 110
BRANCH_NAMES = {"rewind": "before a rewind", "redo": "before a redo", "clear": "before /clear"}

Entry = tuple[Line, Line]


class RewindPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.tally: Tally | None = None
        self.entries: Sequence[Entry] = ()
        self.selected = 0
        self.preview = Viewport()
        self._window = range(0)
        self._list_width = 0

    def entry_at(self, x: int, y: int) -> int | None:
        return self._window[y] if 0 <= y < len(self._window) and x < self._list_width else None

    def heading(self, width: int) -> Line:
        total = tally_line(self.tally)
        return spread(fit([("Rewind  ", "bold claude"), (self.title, "")], width - width_of(total) - 2), total, width)

    def body(self, width: int, height: int) -> list[Line]:
        beside = width >= SIDE_BY_SIDE_FROM
        self._list_width = min(width * 2 // 5, 70) if beside else width
        most = height if beside else max(height * 2 // 5, min(height, 4))
        self._window = window(len(self.entries), self.selected, most, self._window.start)
        rows = [list_row(*self.entries[at], self._list_width, at == self.selected) for at in self._window]
        if not beside:
            rows.append([("┄" * width, "subtle")])
            return rows + [row for _, row in self.preview.show(width, height - len(rows))]
        right = [row for _, row in self.preview.show(width - self._list_width - 3, height)]
        rows += [[]] * (height - len(rows))
        right += [[]] * (height - len(right))
        return [[*fill(a, self._list_width), (" │ ", "subtle"), *b] for a, b in zip(rows, right, strict=True)]


def target_entry(target: Target, expanded: bool, cwd: str) -> Entry:
    if target.kind == "step":
        label = [(" " * 10 + f"{target.text} ", "bold"), (subject_of(target.arguments or {}, cwd), "")]
    elif target.kind == "prompt":
        arrow = "  " if not target.steps else "▾ " if expanded else "› "
        label = [(_when(target.timestamp), "inactive"), (arrow, "inactive"), (target.text, "")]
    else:
        name = f"↶ {BRANCH_NAMES[target.kind]}: " if target.text else f"↶ {BRANCH_NAMES[target.kind]}"
        label = [(_when(target.timestamp), "inactive"), (name, "autoAccept"), (target.text, "inactive")]
    return label, tally_line(target.tally)


def target_title(target: Target, cwd: str) -> str:
    if target.kind == "step":
        return f"to before {target.text} {subject_of(target.arguments or {}, cwd)}"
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
    for file in files:
        is_out = file.change.path in left_out
        flag = ("left out  ", "inactive") if is_out else ("conflict  " * (file.change.path in conflicted), "bold error")
        blocks.append(Drawn(partial(_file_heading, file, flag, cwd), gap=bool(blocks)))
        blocks += [] if is_out else diff_blocks(file.diff)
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
    try:
        moment = datetime.fromisoformat(timestamp).astimezone()
    except ValueError:
        return " " * 7
    return moment.strftime("%H:%M  " if moment.date() == date.today() else "%d %b %H:%M  ")

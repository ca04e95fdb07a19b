"""The pages of a review: the changed files, and one file's diff."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len

from ...engine.change_data import Change, Comparison, Source, Tally
from ..lines import Line, fit, spread, width_of, wrap
from ..pane import DOTTED, Entry, Page, fit_label, list_rows, rule, window
from .files import file_facts, file_label, tally_line
from .viewer import DiffViewer

LONGEST_TAB = 28
FEWEST_PREVIEW_ROWS = 5


class FilePage(Page):
    def __init__(self, title: Line, viewer: DiffViewer) -> None:
        super().__init__()
        self.title, self.viewer = title, viewer
        self.position = ""

    def heading(self, width: int) -> Line:
        hunks, hunk = len(self.viewer.diff.hunks), self.viewer.hunk
        place = " · ".join(filter(None, [self.position, "" if hunk is None else f"hunk {hunk + 1}/{hunks}"]))
        return spread(fit_label(self.title, width - len(place) - 2), [(place, "inactive")], width)

    def body(self, width: int, height: int) -> list[Line]:
        self.viewer.has_cursor = True
        return [row for _, row in self.viewer.show(width, height)]


class FileListPage(Page):
    def __init__(self, cwd: str) -> None:
        super().__init__()
        self.sources: Sequence[Source] = ()
        self.source = 0
        self.against = ""
        self.files: Sequence[Comparison] | None = None
        """None while they load."""
        self.problem = ""
        self.selected = 0
        self.reviewed: set[tuple[str, object]] = set()
        self.preview: DiffViewer | None = None
        self.active = True
        self.cwd = cwd
        self._window = range(0)
        self._tab_ends: list[tuple[int, int]] = []

    @staticmethod
    def review_key(change: Change) -> tuple[str, object]:
        """A mark holds until the file changes again."""
        return change.path, change.after

    def file_at(self, y: int) -> int | None:
        return self._window[y] if 0 <= y < len(self._window) else None

    def source_at(self, x: int) -> int | None:
        return next((index for index, end in self._tab_ends if x < end), None)

    def heading(self, width: int) -> Line:
        total = tally_line(Tally.of(self.files or ()))
        room = width - width_of(total) - 2
        labels = [fit([(source.label, "")], LONGEST_TAB)[0][0] + "   " for source in self.sources]
        first = 0
        while first < self.source and sum(map(cell_len, labels[first : self.source + 1])) + 2 > room:
            first += 1
        tabs: Line = [("‹ ", "inactive")] if first else []
        self._tab_ends = []
        for index in range(first, len(labels)):
            chosen = "bold underline claude" if self.active else "bold"
            tabs += [(labels[index][:-3], chosen if index == self.source else "inactive"), ("   ", "")]
            self._tab_ends.append((index, width_of(tabs)))
        return spread(fit(tabs[:-1], room), total, width)

    def body(self, width: int, height: int) -> list[Line]:
        self._window = window(len(self.files or ()), self.selected, self._list_rows(height), self._window.start)
        if not self.files:
            nothing = "Comparing…" if self.files is None else f"No changes {self.against}".strip() + "."
            return [[], *wrap([(self.problem or nothing, "warning" if self.problem else "inactive")], width)]
        rows = list_rows(
            [self._entry(self.files[at]) for at in self._window], width, self.selected - self._window.start
        )
        if self.preview and height - len(rows) > FEWEST_PREVIEW_ROWS:
            place = f"{self.selected + 1}/{len(self.files)}" if len(self._window) < len(self.files) else ""
            caption = " · ".join(filter(None, [self.against, place]))
            self.preview.has_cursor = False
            rows.append(rule(width, [(f" {caption}" * bool(caption), "inactive")], DOTTED))
            rows += [row for _, row in self.preview.show(width, height - len(rows))]
        return rows

    def _list_rows(self, height: int) -> int:
        return height if height < 3 * FEWEST_PREVIEW_ROWS else height * 3 // 5

    def _entry(self, file: Comparison) -> Entry:
        label = file_label(file, self.cwd)
        if self.review_key(file.change) in self.reviewed:
            label = [("✓ ", "success"), *((text, "inactive") for text, _ in label)]
        return label, file_facts(file)

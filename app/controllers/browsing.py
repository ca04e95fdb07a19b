"""Where the user is in /diff: which source, which of its files, and where in that file."""

from __future__ import annotations

import time
from bisect import bisect_right

from ...engine.change_data import Comparison
from ...engine.data import PitonError
from ...engine.session import Session
from ...widgets.diff.files import file_facts, file_label
from ...widgets.diff.pages import FileListPage, FilePage
from ...widgets.diff.viewer import DiffViewer, Options
from .commenting import Comments
from .viewing import search_for


class Browsing:
    def __init__(self, session: Session) -> None:
        self._session, self._options, cwd = session, Options(), str(session.config.project.cwd)
        self.listing, self.comments = FileListPage(cwd), Comments(cwd)
        self.detail: FilePage | None = None
        self.changed_under_cursor = 0.0
        self._viewed: Comparison | None = None
        self._loads = self.loading = self._shown_load = 0

    @property
    def page(self) -> FilePage | FileListPage:
        return self.detail or self.listing

    @property
    def file(self) -> Comparison | None:
        return self.listing.files[self.listing.selected] if self.listing.files else None

    def say(self, text: str, style: str = "warning") -> None:
        self.page.message = (text, style)

    async def load(self, *, follows: bool, expected: bool = False) -> None:
        """`follows` selects what has just changed. An `expected` change is the user's, and will not surprise them."""
        page, reviewer = self.listing, self._session.reviewer
        page.cwd = self.comments.cwd = str(self._session.config.project.cwd)  # a worktree changes it
        shown = page.sources[page.source].key if page.sources else None
        page.sources = reviewer.sources()
        page.source = next((index for index, source in enumerate(page.sources) if source.key == shown), 0)
        shown_source = page.sources[page.source].key
        self._loads = load = self._loads + 1
        self.loading += 1
        try:
            (files, against), problem = await reviewer.files(page.sources[page.source]), ""
        except PitonError as error:
            files, against, problem = [], "", str(error)
        self.loading -= 1
        if expected:  # also when a later load has shown it already
            self.changed_under_cursor = 0.0
        if load < self._shown_load or shown_source != page.sources[page.source].key:
            return
        self._shown_load, target = load, self._revert_target()
        known, path = {file.change for file in page.files or ()}, self.file and self.file.change.path
        if follows:
            path = next((file.change.path for file in files if file.change not in known), path)
        index = next((index for index, file in enumerate(files) if file.change.path == path), None)
        if index is None and self.detail and self.detail.field:
            return  # the comment that is being written still needs its file
        for file in files:
            if file.change not in known:
                self.comments.follow(shown_source, file)
        page.files, page.against, page.problem = files, against, problem
        if index is None:
            self.detail = None
        self.select(page.selected if index is None else index)
        if not expected and target and target != self._revert_target():
            self.changed_under_cursor = time.monotonic()

    def _revert_target(self) -> object:
        """What a revert would take back now."""
        if self.detail and (hunk := self.detail.viewer.hunk) is not None:
            return self.detail.viewer.diff.hunks[hunk].lines
        return self.file and self.file.change

    def select(self, index: int) -> None:
        page = self.listing
        page.selected = max(0, min(index, len(page.files or ()) - 1))
        old, file = self._viewed, self.file
        self._viewed = file
        if not file:
            page.preview = self.detail = None
            return
        if not (page.preview and old and old.change.path == file.change.path):
            page.preview = DiffViewer(file.diff, file.lines, self._options)
        elif old.change != file.change:
            page.preview.reload(file.diff, file.lines)
        page.preview.comments = self.comments.of(page.sources[page.source].key, file.change.path)
        if self.detail:
            self._show_detail()

    def _show_detail(self) -> None:
        if (file := self.file) and (viewer := self.listing.preview):
            self.detail = self.detail or FilePage([], viewer)
            self.detail.title = [*file_label(file, self.listing.cwd), ("  ", ""), *file_facts(file)]
            self.detail.viewer = viewer
            self.detail.position = f"file {self.listing.selected + 1}/{len(self.listing.files or ())}"

    def open_file(self) -> None:
        self._show_detail()
        if self.detail:
            self.detail.viewer.go_to_hunk(0)

    def choose_source(self, index: int) -> None:
        page = self.listing
        page.source, page.files, page.selected, page.preview = index % max(len(page.sources), 1), None, 0, None

    def toggle_split(self) -> None:
        self._options.split = not self._options.split
        if self.listing.preview:
            self.listing.preview.rebuild()

    def toggle_reviewed(self) -> None:
        if file := self.file:
            self.listing.reviewed ^= {self.listing.review_key(file.change)}

    def toggle_range(self) -> None:
        assert self.detail
        viewer = self.detail.viewer
        viewer.anchor = viewer.cursor if viewer.anchor is None else None

    def step_hunk(self, step: int) -> None:
        """On past the end of a file, into the next."""
        beyond = self.listing.selected + step
        if not self.detail:
            self.open_file()
        elif not self.detail.viewer.step_hunk(step) and 0 <= beyond < len(self.listing.files or ()):
            self.select(beyond)
            self.detail.viewer.go_to_hunk(0 if step > 0 else len(self.detail.viewer.diff.hunks) - 1)

    def search(self, text: str) -> None:
        search_for(text, self._options)
        if self.listing.preview:
            self.listing.preview.restyle()
        self.find(1)

    def find(self, step: int) -> None:
        """Through every file's hunks, and round to the start."""
        search, files = self._options.search, self.listing.files
        if not search or not files or (self.detail and self.detail.viewer.find(step)):
            return
        for distance in range(bool(self.detail), len(files) + 1):
            index = (self.listing.selected + step * distance) % len(files)
            if any(search.search(line, 1) for hunk in files[index].diff.hunks for line in hunk.lines):
                self.select(index)
                self._show_detail()
                assert self.detail
                self.detail.viewer.find(step, from_edge=True)
                return
        if not (self.detail and self.detail.viewer.find(step, from_edge=True)):
            self.say("No line matches.")

    def go_to(self, wanted: Comparison, *, opens: bool) -> None:
        """To the first hunk of a change."""
        for index, file in enumerate(self.listing.files or ()):
            if file.change.path == wanted.change.path:
                self.select(index)
                if opens:
                    self._show_detail()
                starts = [hunk.new_start for hunk in file.diff.hunks]
                if self.listing.preview and wanted.diff.hunks:
                    self.listing.preview.go_to_hunk(max(bisect_right(starts, wanted.diff.hunks[0].new_start) - 1, 0))

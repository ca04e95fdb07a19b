"""The working copy that one key changes. Its fields are replaced, never changed in place, so copies share them."""

from __future__ import annotations

from dataclasses import dataclass, field

from . import text as tx
from .model import Change, Command, Effect, Failed, Insertion, Place, Register, Search, Shape, Step

MAX_TEXT = 4_000_000
UNDO_STEPS = 200
UNDO_TEXT = 32_000_000


def check_size(size: int) -> None:
    if size > MAX_TEXT:
        raise Failed(f"That would make more than {MAX_TEXT:,} characters")


@dataclass
class Editor:
    text: str = ""
    cursor: int = 0
    column: int | None = None
    """The column that `j` and `k` aim for, if not the cursor's."""
    insertion: Insertion | None = field(default_factory=lambda: Insertion(0, resumed=True))
    suspended: Insertion | None = None
    """The insert that Ctrl+O will return to."""
    suspended_at_end_of: int | None = None
    visual: Shape | None = None
    anchor: int = 0
    last_visual: tuple[Shape, int | None] = ("char", None)
    pending: str = ""
    asking: Command | None = None
    """The command whose line is being typed."""

    registers: dict[str, Register] = field(default_factory=dict)
    marks: dict[str, Place] = field(default_factory=dict)
    undo: tuple[Step, ...] = ()
    redo: tuple[Step, ...] = ()
    step_open: bool = False

    change: Change | None = None
    find: tuple[str, str] | None = None
    search: Search | None = None
    substitution: tuple[str, str, str] | None = None
    recording: str = ""
    recorded: str = ""
    last_macro: str = ""
    queue: str = ""
    """Keys of running macros."""
    effects: tuple[Effect, ...] = ()

    def place(self, offset: int) -> Place:
        return tx.line_number(self.text, offset), tx.size(self.text[tx.line_start(self.text, offset) : offset])

    def offset(self, place: Place) -> int:
        start = tx.line_below(self.text, 0, place[0])
        return tx.snap(self.text, min(tx.bytes_on(self.text, start, place[1]), tx.line_end(self.text, start)))

    def move(self, offset: int, column: int | None = None) -> None:
        self.cursor, self.column = offset, column

    def wanted_column(self) -> int:
        if self.column is not None:
            return self.column
        first, last = tx.columns(self.text, self.cursor)
        at_tab_start = self.insertion or (self.visual and self.cursor <= self.anchor)
        return last if tx.at(self.text, self.cursor) == "\t" and not at_tab_start else first

    def set_mark(self, name: str, offset: int) -> None:
        self.marks = {**self.marks, name: self.place(offset)}

    def mark_span(self, start: int, end: int) -> None:
        self.set_mark("[", start)
        self.set_mark("]", max(start, tx.left(self.text, end)))

    def save(self, offset: int | None = None) -> None:
        """Note that the text is about to change here. Changes join one undo step until it is closed."""
        top = tx.line_number(self.text, self.cursor if offset is None else offset)
        if not self.step_open:
            kept = max(1, min(UNDO_STEPS - 1, UNDO_TEXT // (len(self.text) + 1)))
            self.undo = (*self.undo[-kept:], Step(self.text, self.place(self.cursor), self.marks, top))
            self.redo, self.step_open = (), True
        elif top < self.undo[-1].top:
            self.undo = (*self.undo[:-1], self.undo[-1]._replace(top=top))

    def rewrite(self, start: int, end: int, new: str) -> None:
        """Change text without regard to marks: for edits that keep each line a line."""
        if len(new) > end - start:
            check_size(len(self.text) - (end - start) + len(new))
        self.save(start)
        self.text = self.text[:start] + new + self.text[end:]

    def replace(self, start: int, end: int, new: str) -> None:
        removed, added = self.text.count("\n", start, end), new.count("\n")
        self.rewrite(start, end, new)
        if removed or added:
            line, column = self.place(start)
            joined = {
                name: (line, column + place[1]) for name, place in self.marks.items() if place[0] == line + removed
            }
            self.shift_marks(line + 1, removed, added)
            if removed:
                self.marks = {**self.marks, **joined}
        self.set_mark(".", start)

    def insert_lines(self, offset: int, lines: str, *, below: bool) -> int:
        """Returns where the new lines start."""
        line = tx.line_number(self.text, offset)
        start = (tx.line_end if below else tx.line_start)(self.text, offset)
        self.rewrite(start, start, f"\n{lines}" if below else f"{lines}\n")
        self.shift_marks(line + below, 0, lines.count("\n") + 1)
        self.set_mark(".", start + below)
        return start + below

    def delete_lines(self, start: int, end: int) -> int:
        """Returns the start of the line that takes their place."""
        start, end = tx.line_start(self.text, start), tx.line_end(self.text, end)
        line, count = tx.line_number(self.text, start), self.text.count("\n", start, end) + 1
        self.save(start)
        self.text = self.text[:start] + self.text[end + 1 :] if end < len(self.text) else self.text[: max(0, start - 1)]
        self.shift_marks(line, count, 0)
        return tx.line_start(self.text, min(start, len(self.text)))

    def shift_marks(self, first: int, removed: int, added: int) -> None:
        """A mark goes with its line, but the last selection only shrinks."""
        self.marks = {
            name: (line if line < first else max(line - removed, first) + added, column)
            for name, (line, column) in self.marks.items()
            if name in "<>." or not first <= line < first + removed
        }

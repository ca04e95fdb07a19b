"""A tool call in the transcript: its heading, its diff and its output."""

from __future__ import annotations

from functools import partial
from itertools import islice

from ...engine.data import USER_SHELL, ToolView, counted
from ...engine.events import Outcome
from ..diff.unified import ROWS_PER_BLOCK, diff_blocks, diff_counts, diff_rows, draw_rows, row_count
from ..lines import GUTTER, TAB_SIZE, Line, fill, fit, indent, width_of, wrap
from ..viewport import Block
from .blocks import Detail, Foldable, Rest

FOLDED_OUTPUT_LINES = 6
FOLDED_COMMAND_ROWS = 3
FOLDED_DIFF_ROWS = 16
LIVE_OUTPUT_CHARACTERS = 20_000
TASK_LIST_TOOLS = ("TaskCreate", "TaskUpdate", "TaskGet")
# The mark differs as well as the colour, for terminals without any.
OUTCOME_MARKS: dict[Outcome | None, tuple[str, str]] = {
    None: ("○ ", "inactive"),
    "done": ("● ", "success"),
    "failed": ("✗ ", "error"),
    "refused": ("⊘ ", "warning"),
    "interrupted": ("⊘ ", "inactive"),
}
MARGIN: Line = [("  ", "")]
BAR: Line = [("  │ ", "subtle")]


class ToolCall(Foldable):
    def __init__(self, detail: Detail, tool: str, subject: str, is_command: bool) -> None:
        super().__init__(detail)
        self.tool, self.subject, self.source = tool, subject, f"{tool}\n{subject}"
        self._is_command = is_command
        self._running = self._is_asked_about = False
        self.outcome: Outcome | None = None
        self.view = ToolView()

    @property
    def _starts_unfolded(self) -> bool:
        return self.tool == USER_SHELL  # the user ran it to see its output

    def await_answer(self) -> None:
        self._is_asked_about = True
        self.changed()

    def start(self) -> None:
        self._running, self._is_asked_about = True, False
        self.changed()

    def add_output(self, text: str) -> None:
        self.view = ToolView(body=(self.view.body + text)[-LIVE_OUTPUT_CHARACTERS:])
        self.changed()

    def finish(self, outcome: Outcome, view: ToolView) -> None:
        self._running, self._is_asked_about, self.outcome, self.view = False, False, outcome, view
        if outcome == "done" and self.tool in TASK_LIST_TOOLS:  # the summary names the task, and says more
            self.subject = ""
        first, *others = (view.diff and diff_blocks(view.diff, dimmed=outcome != "done")) or [Block()]
        self.source = "\n".join([self.tool, self.subject, view.body, first.source])
        if others:
            self.rest = [Rest(self, partial(_indented, block), block.source) for block in others]
            self.rest.append(Rest(self, self._ending, view.body))
        self.changed()

    def lay_out(self, width: int) -> list[Line]:
        ending = [] if self.rest and self.unfolded else self._ending(width)
        return [*self._heading(width), *indent(self._diff(width - 2), MARGIN), *ending]

    def _ending(self, width: int) -> list[Line]:
        diff, shows_body = self.view.diff, self.unfolded or self._is_command or self.outcome != "done"
        note = wrap([(diff.note, "warning")], width - 2) if diff and diff.note else []
        return indent(note, MARGIN) + (indent(self._body(width - 4), BAR, BAR) if shows_body else [])

    def _heading(self, width: int) -> list[Line]:
        mark = ("● ", "claude") if self._running else OUTCOME_MARKS.get(self.outcome, OUTCOME_MARKS[None])
        is_users = self.tool == USER_SHELL
        head = [("! ", "bold bashBorder")] if is_users else fit([mark, (f"{self.tool} ", "bold")], width // 2)
        if self._is_asked_about and self._is_command and not self.unfolded:  # the dialog shows the command
            return [fit([*head, (" waits for your answer", f"inactive {GUTTER}")], width)]
        view, done = self.view, self.outcome == "done"
        summary = diff_counts(view.diff) if view.diff and done else []
        summary = summary or [(view.summary, "inactive" if done else mark[1])]
        summary = [(text, f"{style} {GUTTER}") for text, style in summary]
        room = width - width_of(head)
        subject = self.subject.strip() if self.unfolded else self.subject.strip()[: (FOLDED_COMMAND_ROWS + 1) * width]
        rows = wrap([(subject, "")], room)
        if len(rows) > FOLDED_COMMAND_ROWS and not self.unfolded:
            rows = [*rows[: FOLDED_COMMAND_ROWS - 1], self._more("more", room)]
        if width_of(summary):
            gap = "  " if subject else " "
            fits = width_of(rows[-1]) + len(gap) + width_of(summary) <= room
            rows = [*rows[:-1], [*rows[-1], (gap, GUTTER), *summary]] if fits else [*rows, fit(summary, room)]
        rows = indent(rows, head)
        return [fill(row, width, "on bashMessageBackgroundColor") for row in rows] if is_users else rows

    def _body(self, width: int) -> list[Line]:
        if not (text := self.view.body.strip("\n").rstrip()):
            return []
        # A carriage return redraws its line, as a progress bar does.
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")]
        if self.unfolded:
            return wrap([("\n".join(lines), "inactive")], width, words=not self._is_command)
        hidden = len(lines) - FOLDED_OUTPUT_LINES
        if not (self._is_command or self._running):  # of progress, the end matters
            rows = wrap([("\n".join(lines)[: (FOLDED_OUTPUT_LINES + 1) * width], "inactive")], width)
            return (
                rows
                if len(rows) <= FOLDED_OUTPUT_LINES
                else [*rows[: FOLDED_OUTPUT_LINES - 1], self._more("more", width)]
            )
        shown = lines[hidden:] if hidden > 1 else lines
        rows = [fit([(line.expandtabs(TAB_SIZE), "inactive")], width) for line in shown]
        return [self._more(counted(hidden, "earlier line"), width), *rows] if hidden > 1 else rows

    def _diff(self, width: int) -> list[Line]:
        if not (diff := self.view.diff):
            return []
        total = row_count(diff)
        if self.unfolded:
            return draw_rows(diff, list(islice(diff_rows(diff), ROWS_PER_BLOCK)), width, dimmed=self.outcome != "done")
        rows = [
            row._replace(text=row.text[: 2 * width] + "…") if len(row.text) > 2 * width else row
            for row in islice(diff_rows(diff), FOLDED_DIFF_ROWS + (total == FOLDED_DIFF_ROWS + 1))
        ]
        lines = draw_rows(diff, rows, width, dimmed=self.outcome != "done")
        if total > len(rows):
            lines.append([(" ", GUTTER), *self._more(counted(total - len(rows), "more line"), width - 1)])
        return lines


def _indented(block: Block, width: int) -> list[Line]:
    return indent(block.lay_out(width - 2), MARGIN)

"""The kinds of block in a transcript, other than answers."""

from __future__ import annotations

from functools import partial
from itertools import islice

from ...engine.data import ToolView, counted
from ...engine.events import Level, Outcome
from ..diff.unified import diff_counts, diff_rows, draw_rows, row_count
from ..lines import Line, fill, fit, indent, joined, width_of, wrap
from ..viewport import Block, Drawn

FOLDED_THINKING_ROWS = 3
FOLDED_OUTPUT_LINES = 6
FOLDED_COMMAND_ROWS = 3
FOLDED_DIFF_ROWS = 16
UNFOLDED_DIFF_ROWS = 2000
LIVE_OUTPUT_CHARACTERS = 20_000
NOTICE_MARKS: dict[Level, tuple[str, str]] = {
    "info": ("· ", "inactive"),
    "warning": ("! ", "warning"),
    "error": ("✗ ", "error"),
}
# The mark differs as well as the colour, for terminals without any.
OUTCOME_MARKS: dict[Outcome | None, tuple[str, str]] = {
    None: ("○ ", "inactive"),
    "done": ("● ", "success"),
    "failed": ("✗ ", "error"),
    "refused": ("⊘ ", "warning"),
    "interrupted": ("⊘ ", "inactive"),
}
GUTTER: Line = [("  │ ", "subtle")]


def prompt_block(text: str) -> Block:
    def draw(width: int) -> list[Line]:
        rows = indent(wrap([(text.strip("\n"), "")], width - 3), [("› ", "bold claude")])
        return [fill(row, width, "on userMessageBackground") for row in rows]

    return Drawn(draw, gap=True)


def notice_block(text: str, level: Level) -> Block:
    mark = NOTICE_MARKS[level]
    return Drawn(lambda width: indent(wrap([(text, mark[1])], width - 2), [mark]), gap=True)


def banner_block(version: str, lines: list[str]) -> Block:
    logo = ["  ╱╲    ", " ╱  ╲╱╲ ", "╱    ╲ ╲"]
    texts: list[Line] = [[("Piton", "bold"), (f" {version}", "inactive")], *([(line, "inactive")] for line in lines)]
    rows = [[(f"  {part}  ", "claude"), *text] for part, text in zip(logo, texts, strict=True)]
    return Drawn(lambda width: list(map(partial(fit, width=width), rows)), gap=True)


class Foldable(Block):
    gap = True

    def __init__(self, unfolded: bool, unfold_hint: str) -> None:
        self._unfolded = unfolded
        self._unfold_hint = unfold_hint

    def unfold(self, unfolded: bool | None = None) -> None:
        self._unfolded = not self._unfolded if unfolded is None else unfolded
        self.changed()

    def _more(self, what: str, width: int) -> Line:
        hint = "" if self._unfolded else self._unfold_hint
        return fit(joined([(f"… {what}", "inactive"), (hint, "inactive")]), width)


class Thinking(Foldable):
    text = ""
    streaming = True

    def lay_out(self, width: int) -> list[Line]:
        if not (text := self.text.strip()):
            return []
        if not self._unfolded:
            most = 2 * (FOLDED_THINKING_ROWS + 1) * width
            text = text[text.rfind("\n", 0, -most) + 1 :] if self.streaming else text[:most]
        rows = wrap([(text, "italic inactive")], width - 2)
        if not self._unfolded:
            rows = list(filter(None, rows))
            if self.streaming:
                rows = rows[-FOLDED_THINKING_ROWS:]
            elif len(rows) > FOLDED_THINKING_ROWS + 1:
                rows = [*rows[:FOLDED_THINKING_ROWS], self._more("more thinking", width - 2)]
        return indent(rows, [("∴ ", "inactive")])


class ToolCall(Foldable):
    def __init__(self, tool: str, subject: str, is_command: bool, unfolded: bool, unfold_hint: str) -> None:
        super().__init__(unfolded, unfold_hint)
        self.tool, self._subject = tool, subject
        self._is_command = is_command
        self._running = False
        self._outcome: Outcome | None = None
        self._view = ToolView()

    def start(self) -> None:
        self._running = True
        self.changed()

    def add_output(self, text: str) -> None:
        self._view = ToolView(body=(self._view.body + text)[-LIVE_OUTPUT_CHARACTERS:])
        self.changed()

    def finish(self, outcome: Outcome, view: ToolView) -> None:
        self._running, self._outcome, self._view = False, outcome, view
        self.changed()

    def lay_out(self, width: int) -> list[Line]:
        shows_body = self._unfolded or self._is_command or self._outcome != "done"
        body = indent(self._body(width - 4), GUTTER, GUTTER) if shows_body else []
        return [*self._heading(width), *indent(self._diff(width - 2), [("  ", "")]), *body]

    def _heading(self, width: int) -> list[Line]:
        mark = ("● ", "claude") if self._running else OUTCOME_MARKS.get(self._outcome, OUTCOME_MARKS[None])
        head = fit([mark, (f"{self.tool} ", "bold")], width // 2)
        view, done = self._view, self._outcome == "done"
        summary = diff_counts(view.diff) if view.diff and done else []
        summary = summary or [(view.summary, "inactive" if done else mark[1])]
        room = width - width_of(head)
        subject = (
            self._subject.strip() if self._unfolded else self._subject.strip()[: (FOLDED_COMMAND_ROWS + 1) * width]
        )
        rows = wrap([(subject, "")], room)
        if len(rows) > FOLDED_COMMAND_ROWS and not self._unfolded:
            rows = [*rows[: FOLDED_COMMAND_ROWS - 1], self._more("more", room)]
        if width_of(summary):
            fits = width_of(rows[-1]) + width_of(summary) + 2 <= room
            rows = [*rows[:-1], [*rows[-1], ("  ", ""), *summary]] if fits else [*rows, fit(summary, room)]
        return indent(rows, head)

    def _body(self, width: int) -> list[Line]:
        if not (text := self._view.body.strip("\n").rstrip()):
            return []
        # A carriage return redraws its line, as a progress bar does.
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")]
        if self._unfolded:
            return wrap([("\n".join(lines), "inactive")], width, words=not self._is_command)
        hidden = len(lines) - FOLDED_OUTPUT_LINES
        if not self._is_command:
            rows = wrap([("\n".join(lines)[: (FOLDED_OUTPUT_LINES + 1) * width], "inactive")], width)
            return (
                rows
                if len(rows) <= FOLDED_OUTPUT_LINES
                else [*rows[: FOLDED_OUTPUT_LINES - 1], self._more("more", width)]
            )
        shown = lines[hidden:] if hidden > 1 else lines
        rows = [fit([(line.expandtabs(), "inactive")], width) for line in shown]
        return [self._more(counted(hidden, "earlier line"), width), *rows] if hidden > 1 else rows

    def _diff(self, width: int) -> list[Line]:
        if not (diff := self._view.diff):
            return []
        total = row_count(diff)
        most = UNFOLDED_DIFF_ROWS if self._unfolded else FOLDED_DIFF_ROWS
        rows = list(islice(diff_rows(diff), most + 1 if total == most + 1 else most))
        if not self._unfolded:
            rows = [
                row._replace(text=row.text[: 2 * width] + "…") if len(row.text) > 2 * width else row for row in rows
            ]
        lines = draw_rows(diff, rows, width, dimmed=self._outcome != "done")
        if total > len(rows):
            lines.append([(" ", ""), *self._more(counted(total - len(rows), "more line"), width - 1)])
        return lines + (wrap([(diff.note, "warning")], width) if diff.note else [])

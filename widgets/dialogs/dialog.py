"""A framed question above the prompt: a body that scrolls, then choices or a text field."""

from __future__ import annotations

from dataclasses import dataclass
from dataclasses import field as default

from ..lines import Line, Span, fill, fit, indent, width_of, wrap
from ..pane import hint_line
from ..panel import Panel
from ..prompt.field import Field
from ..viewport import Block, Drawn, Viewport

# The status line, a draft, and a little of the transcript stay visible.
ROWS_LEFT_FREE = 6
# In a lower terminal than this, the transcript gives way.
ROOMY_FROM, FEWEST_ROWS_FREE = 24, 3
FEWEST_BODY_ROWS = 2
MOST_FIELD_ROWS = 3


@dataclass
class Form:
    title: Line
    body: Viewport
    choices: list[str] = default(default_factory=list)
    selected: int = 0
    field: Field | None = None
    """Typed into beneath the choices."""
    caution: str = ""
    hints: str = ""
    active: bool = True
    details: list[str] = default(default_factory=list)
    """What each choice means, where it needs saying."""
    field_under: int | None = None
    """The choice that the field belongs to, if not the last."""
    border: str = "permission"
    is_cut: bool = False
    """Whether the selected choice did not fit when it was last drawn."""

    @property
    def typed(self) -> str:
        return self.field.buffer.text.strip() if self.field else ""


def paragraph(*spans: Span, gap: bool = True) -> Block:
    return Drawn(lambda width: wrap(spans, width), gap=gap)


def fact(name: str, value: str) -> Block:
    return paragraph((f"{name}: ", "inactive"), (value, ""), gap=False)


class Dialog(Panel):
    form: Form | None = None
    is_above_draft = False
    _choice_rows: tuple[int, ...] = ()
    """For each row of the choices, which it belongs to."""
    _choices_top = 0

    def choice_at(self, y: int) -> int | None:
        row = y - self._choices_top
        return self._choice_rows[row] if self.form and 0 <= row < len(self._choice_rows) else None

    def is_clickable(self, y: int) -> bool:
        return self.choice_at(y) is not None

    def open(self, form: Form | None) -> None:
        self.form = form
        self.redraw()

    def lines(self, width: int) -> list[Line]:
        if not (form := self.form):
            return []
        inner, border = max(width - 4, 1), form.border if form.active else "subtle"
        choices = self._choices(form, inner)
        foot = [*(wrap([(form.caution, "warning")], inner) if form.caution else []), *choices]
        height = self.app.size.height
        free = ROWS_LEFT_FREE if height >= ROOMY_FROM or self.is_above_draft else FEWEST_ROWS_FREE
        room = max(height - free - len(foot) - 3, FEWEST_BODY_ROWS)
        is_cramped = form.choices and FEWEST_ROWS_FREE + room + len(foot) > height
        body = [row for _, row in form.body.show(inner, 1 if is_cramped else room)]
        hint = [self._scroll_hint(form.body, inner)] if body else []
        rows, self._choices_top = [*body, *hint, *foot], 1 + len(body + hint + foot) - len(choices)
        if is_cramped:  # the screen cuts it short, so the selected choice comes first
            first = sum(index < form.selected for index in self._choice_rows)
            rows, self._choice_rows = [*body, *choices[first:], *hint], ()
        hints = hint_line(form.hints, form.field, width - 6)
        framed = ([("│ ", border), *fill(row, inner), (" │", border)] for row in rows)
        return [_edge("╭╮", form.title, width, border), *framed, _edge("╰╯", hints, width, border)]

    def _scroll_hint(self, body: Viewport, width: int) -> Line:
        if body.more_below:
            return fit(
                [("↓ more below  ", "warning"), (self.keymap.hint("scroll:pageDown", "scrolls"), "inactive")], width
            )
        if body.more_above:
            return fit(
                [("↑ more above  ", "inactive"), (self.keymap.hint("scroll:pageUp", "scrolls"), "inactive")], width
            )
        return []

    def _choices(self, form: Form, width: int) -> list[Line]:
        rows: list[Line] = []
        mark = ("  › " if form.choices else "› ", "bold claude")
        field = indent(form.field.draw(width - len(mark[0]), MOST_FIELD_ROWS), [mark]) if form.field else []
        self._choice_rows = ()
        for index in range(len(form.choices)):
            chosen = form.active and index == form.selected
            style = "bold suggestion" if chosen else "" if form.active else "inactive"
            # The dialog cannot scroll its choices, so together they must fit.
            most = max(1, (self.app.size.height - ROWS_LEFT_FREE - 6) // (2 if chosen else 2 * len(form.choices)))
            lines = _choice_lines(form, index, style, width - 2)
            form.is_cut = len(lines) > most if index == form.selected else form.is_cut
            if len(lines) > most:
                lines = [*lines[: most - 1], fit([*lines[most - 1], (" " * width, "")], width - 2)]
            rows += indent(lines, [("▸ " if chosen else "  ", style)])
            if index == form.field_under:
                rows, field = rows + field, []
            self._choice_rows += (index,) * (len(rows) - len(self._choice_rows))
        return rows + field


def _choice_lines(form: Form, index: int, style: str, width: int) -> list[Line]:
    """What the choices mean stands in a column of its own, unless they are too long for that."""
    label, detail = (form.choices[index], style), "".join(form.details[index : index + 1])
    column = max(width_of([(choice, "")]) for choice in form.choices) + 2
    if detail and column <= width // 3:
        return indent(wrap([(detail, "inactive")], width - column), fill(fit([label], column), column))
    return wrap([label, (f"  {detail}" * bool(detail), "inactive")], width)


def _edge(corners: str, label: Line, width: int, border: str) -> Line:
    label = [(" ", ""), *fit(label, width - 6), (" ", "")] if width_of(label) else []
    return [(corners[0] + "─", border), *label, ("─" * (width - 3 - width_of(label)) + corners[1], border)]

"""The kinds of block in a transcript, other than answers and calls."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from ...engine.data import counted
from ...engine.events import Level
from ..lines import GUTTER, STRETCH, Line, Span, continuing, fill, fit, indent, joined, stretches, wrap
from ..numbers import clock_time, short_count
from ..viewport import Block, Drawn

FOLDED_THINKING_ROWS = 3
FOLDED_PROMPT_ROWS = 12
NOTICE_MARKS: dict[Level, tuple[str, str]] = {
    "info": ("· ", "inactive"),
    "warning": ("! ", "warning"),
    "error": ("✗ ", "error"),
}


@dataclass
class Detail:
    """How much the blocks show. They all share one."""

    unfold_hint: Callable[[], str]
    unfolded: bool = False
    stamps: bool = False
    thinking: bool | None = None
    """Whole, as one row, or else as a few."""
    durations: bool | None = None


class Notice(Block):
    gap = True

    def __init__(self, text: str, level: Level) -> None:
        self.source, self._mark = text, NOTICE_MARKS[level]

    def lay_out(self, width: int) -> list[Line]:
        return indent(wrap([(self.source, self._mark[1])], width - 2), [self._mark])


class Stamp(Block):
    def __init__(self, detail: Detail, timestamp: str, model: str) -> None:
        self._detail, self._timestamp, self._model = detail, timestamp, model

    def lay_out(self, width: int) -> list[Line]:
        if not self._detail.stamps:
            return []
        return [fit([(f"  {clock_time(self._timestamp)} · {self._model}", f"italic inactive {GUTTER}")], width)]


def banner_block(version: str, lines: list[str]) -> Block:
    logo = ["  ╱╲    ", " ╱  ╲╱╲ ", "╱    ╲ ╲"]
    texts: list[Line] = [[("Piton", "bold"), (f" {version}", "inactive")], *([(line, "inactive")] for line in lines)]
    rows = [[(f"  {part}  ", f"claude {GUTTER}"), *text] for part, text in zip(logo, texts, strict=True)]
    return Drawn(lambda width: list(map(partial(fit, width=width), rows)), gap=True)


class Foldable(Block):
    gap = True
    toggled = False
    """Whether a click has made it differ from the others."""
    folds = True
    """Whether unfolding would show more."""

    def __init__(self, detail: Detail) -> None:
        self._detail = detail
        self.rest: list[Rest] = []
        """The blocks that follow it, if it is long."""

    @property
    def _starts_unfolded(self) -> bool:
        return False

    @property
    def unfolded(self) -> bool:
        return (self._detail.unfolded or self._starts_unfolded) != self.toggled

    def toggle(self) -> None:
        self.toggled = not self.toggled
        self.changed()

    def _more(self, what: str, width: int) -> Line:
        hint = "" if self._detail.unfolded else self._detail.unfold_hint()
        line = joined([(f"… {what}", "inactive"), (hint, "inactive")])
        return fit([(text, f"{style} {GUTTER}") for text, style in line], width)


class Rest(Block):
    """A further part of an unfolded block. On its own, it costs nothing while it is out of view."""

    def __init__(self, head: Foldable, draw: Callable[[int], list[Line]], source: str) -> None:
        self.head, self._draw, self.source = head, draw, source

    def rows(self, width: int) -> list[Line]:
        return super().rows(width) if self.head.unfolded else []

    def lay_out(self, width: int) -> list[Line]:
        return self._draw(width)


class LongText(Foldable):
    """Its `source` is the first stretch of its text, and the others are its rest."""

    text = _last_stretch = ""

    def extend(self, text: str) -> list[Rest]:
        """Returns the blocks that are new."""
        parts, known = list(stretches(self._last_stretch + text)), len(self.rest)
        last = self.rest[-1] if self.rest else self
        self.text, self._last_stretch, last.source = self.text + text, parts[-1], parts[0].removesuffix("\n")
        for before, part in pairwise(parts):
            draw = partial(self._later_rows, len(self.rest), before[-1] != "\n")
            self.rest.append(Rest(self, draw, part.removesuffix("\n")))
        last.changed()
        self.changed()
        return self.rest[known:]

    def _wrapped(self, text: str, width: int) -> list[Line]:
        raise NotImplementedError

    def _framed(self, rows: list[Line], mark: Span, width: int) -> list[Line]:
        raise NotImplementedError

    def _later_rows(self, index: int, continues: bool, width: int) -> list[Line]:
        rows = self._wrapped(self.rest[index].source, width)
        return self._framed(continuing(rows) if continues else rows, ("  ", ""), width)


class PromptBlock(LongText):
    def lay_out(self, width: int) -> list[Line]:
        most = 2 * FOLDED_PROMPT_ROWS
        rows = self._wrapped(self.source if self.unfolded else self.text[: (most + 1) * (width + 1)], width)
        self.folds = len(rows) > most or bool(self.rest)
        if self.folds and not self.unfolded:
            breaks = self.text.count("\n")
            size = counted(breaks + 1, "line") if breaks > most else counted(len(self.text), "character")
            rows = [*rows[:FOLDED_PROMPT_ROWS], self._more(f"{size} in all", width - 3)]
        return self._framed(rows, ("› ", "bold claude"), width)

    def _wrapped(self, text: str, width: int) -> list[Line]:
        return wrap([(text, "")], width - 3)

    def _framed(self, rows: list[Line], mark: Span, width: int) -> list[Line]:
        return [fill(row, width, "on userMessageBackground") for row in indent(rows, [mark])]


class Summary(Foldable):
    def __init__(self, detail: Detail, text: str, tokens_before: int) -> None:
        super().__init__(detail)
        self.source, self._size = text, f" from {short_count(tokens_before)} tokens" * bool(tokens_before)

    def lay_out(self, width: int) -> list[Line]:
        rule = fit([(f"── Compacted{self._size} ".ljust(width, "─"), f"inactive {GUTTER}")], width)
        rows = wrap([(self.source, "inactive")], width - 2) if self.unfolded else [self._more("the summary", width - 2)]
        return [rule, *indent(rows, [("  ", "")])]


class Thinking(LongText):
    streaming = True

    @property
    def _starts_unfolded(self) -> bool:
        return self._detail.thinking is True

    def lay_out(self, width: int) -> list[Line]:
        if not (text := self.text.strip()):
            return []
        if self.unfolded:
            rows = self._wrapped(self.source.lstrip() if self.rest else text, width)
        elif self._detail.thinking is False:
            rows = [self._more("thinking", width - 2)]
        else:
            rows = self._few_rows(text, width - 2)
        return self._framed(rows, ("∴ ", "inactive"), width)

    def _wrapped(self, text: str, width: int) -> list[Line]:
        return wrap([(text, "italic inactive")], width - 2)

    def _framed(self, rows: list[Line], mark: Span, width: int) -> list[Line]:
        return indent(rows, [mark])

    def _few_rows(self, text: str, width: int) -> list[Line]:
        most = 2 * (FOLDED_THINKING_ROWS + 1) * width
        # From the start of a line, so that the rows hold still.
        text = text[text.rfind("\n", 0, -most) + 1 :][-STRETCH:] if self.streaming else text[:most]
        rows = list(filter(None, wrap([(text, "italic inactive")], width)))
        if self.streaming:
            return rows[-FOLDED_THINKING_ROWS:]
        if len(rows) > FOLDED_THINKING_ROWS + 1:
            return [*rows[:FOLDED_THINKING_ROWS], self._more("more thinking", width)]
        return rows

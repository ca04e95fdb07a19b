"""An answer as it streams, cut into pieces so that only the unfinished one is ever laid out again.

The cuts are found line by line, without parsing, so a long answer costs little until it is seen.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from ..lines import Line, continuing, indent, stretches, wrap
from ..viewport import Block
from .code import draw_code

FENCE = re.compile(r"( *)(?:(`{3,})([^`]*)|(~{3,})(.*))")
LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s")
# A piece of code ends at a top-level line once it is this long, and anywhere at the second length.
CODE_LINES = (40, 100)
TABLE_RULE = re.compile(r"[|:\s]*-[|:\s-]*")
# A longer table goes on under its heading again.
TABLE_ROWS = 200
# Likewise a list is cut between its items, and then anything anywhere.
CHARACTERS = (3_000, 30_000)


class Fence(NamedTuple):
    margin: str
    marks: str
    info: str

    @classmethod
    def opened_by(cls, line: str) -> Fence | None:
        found = FENCE.fullmatch(line)
        return found and cls(found[1], found[2] or found[4], found[3] or found[5] or "")

    def is_closed_by(self, line: str) -> bool:
        return bool(re.fullmatch(f" {{0,{len(self.margin) + 3}}}{self.marks}+\\s*", line))


class Piece(Block):
    def __init__(self, fence: Fence | None, gap: bool) -> None:
        self.fence, self.gap = fence, gap
        self.lines: list[str] = []
        self.size = 0
        self.unfinished = ""

    @property
    def source(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        return "\n".join([*self.lines, self.unfinished] if self.unfinished else self.lines)

    def lay_out(self, width: int) -> list[Line]:
        if not self.lines and not self.unfinished:
            return []
        margin = "  " + (self.fence.margin if self.fence else "")[: width // 2]
        return indent(self._draw(width - len(margin)), [(margin, "")])

    def _draw(self, width: int) -> list[Line]:
        if self.fence:
            return draw_code(self.source, self.fence.info, width)
        from .markdown import draw_markdown  # the parser is slow to load, and the first paint does not need it

        return draw_markdown(self.source, width)


class Stretch(Piece):
    """Part of a very long line. Markdown cannot be parsed in such parts, so it stays as it is written."""

    def __init__(self, fence: Fence | None, gap: bool, continues: bool) -> None:
        super().__init__(fence, gap)
        self._continues = continues

    def _draw(self, width: int) -> list[Line]:
        rows = draw_code(self.source, "", width) if self.fence else wrap([(self.source, "")], width)
        return continuing(rows) if self._continues else rows


class Answer:
    def __init__(self, add_block: Callable[[Block], None]) -> None:
        self._add_block = add_block
        self._fence: Fence | None = None
        """The one that is open. One inside a list stays with its item, unless it grows long."""
        self._unfinished = ""
        self._piece = Piece(None, gap=True)
        add_block(self._piece)

    def feed(self, text: str) -> None:
        *lines, rest = (self._unfinished + text).split("\n")
        for line in lines:
            self._take_line(self._last_stretch(line.removesuffix("\r")))
        self._unfinished = rest = self._last_stretch(rest)
        # Half of a fence's own line would flash by, and half of a language's name may be another's.
        is_mark = not rest.strip(self._fence.marks[0] + " ") if self._fence else Fence.opened_by(rest)
        self._piece.unfinished = "" if is_mark else self._without_margin(rest)
        self._piece.changed()

    def _last_stretch(self, line: str) -> str:
        """Those before it become pieces."""
        *whole, last = stretches(line)
        for stretch in whole:
            if not isinstance(piece := self._piece, Stretch):
                gap = not piece.fence and not piece.lines[-1].strip() if piece.lines else piece.gap
                self._begin(Stretch(self._fence, gap, continues=False))
            self._append(stretch)
            self._begin(Stretch(self._fence, gap=False, continues=True))
        return last

    def _take_line(self, line: str) -> None:
        if isinstance(self._piece, Stretch):
            self._append(line)
            self._begin(Piece(self._fence, gap=False))
        elif not self._fence:
            self._prose_line(line)
        elif not self._fence.is_closed_by(line):
            self._code_line(line)
        else:
            self._fence = None
            if self._piece.fence:
                self._begin(Piece(None, gap=True))
            else:
                self._append(line)

    def _prose_line(self, line: str) -> None:
        piece, self._fence = self._piece, Fence.opened_by(line)
        if self._fence and not self._fence.margin:
            self._begin(Piece(self._fence, gap=True))
            return
        if piece.lines and line.strip():
            after_blank, is_inner = not piece.lines[-1].strip(), line[0].isspace()
            goes_on = is_inner or (LIST_ITEM.match(line) and LIST_ITEM.match(piece.lines[0]))
            is_row = line[0] == "|" and not after_blank
            if is_row and (len(piece.lines) > TABLE_ROWS or piece.size > CHARACTERS[1]):
                self._begin(Piece(None, gap=True))
                self._piece.lines += _table_heading(piece.lines)
            elif (after_blank and not goes_on) or piece.size > CHARACTERS[is_inner or is_row]:
                self._begin(Piece(None, gap=after_blank))
        if line.strip() or self._piece.lines:
            self._append(line)
        else:
            piece.gap = True

    def _code_line(self, line: str) -> None:
        assert self._fence
        piece, margin = self._piece, self._fence.margin
        if not piece.fence and line[: len(margin)].strip():  # the list has ended, and its fence with it
            self._prose_line(line)
            return
        at_top_level = bool(piece.lines and line.removeprefix(margin)[:1].strip() and not piece.lines[-1].strip())
        if len(piece.lines) >= CODE_LINES[not (at_top_level and piece.fence)] or piece.size > CHARACTERS[1]:
            self._begin(Piece(self._fence, gap=False))
        self._append(self._without_margin(line))

    def _without_margin(self, line: str) -> str:
        fence = None if isinstance(self._piece, Stretch) else self._piece.fence
        return line.removeprefix(fence.margin) if fence else line

    def _append(self, line: str) -> None:
        self._piece.lines.append(line)
        self._piece.size += len(line)

    def _begin(self, piece: Piece) -> None:
        self._piece.unfinished = ""
        self._piece.changed()
        self._piece = piece
        self._add_block(piece)


def _table_heading(lines: list[str]) -> tuple[str, ...]:
    return next((pair for pair in pairwise(lines) if TABLE_RULE.fullmatch(pair[1])), ())


class PastAnswer(Block):
    """A short one, which is not even cut until it is seen. A resumed session holds thousands."""

    LONGEST = 10_000

    def __init__(self, text: str) -> None:
        self.source = text

    def lay_out(self, width: int) -> list[Line]:
        pieces: list[Block] = []
        Answer(pieces.append).feed(self.source)
        return [row for piece in pieces for row in piece.rows(width)]

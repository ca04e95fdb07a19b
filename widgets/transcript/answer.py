"""An answer as it streams, cut into pieces so that only the unfinished one is ever laid out again.

The cuts are found line by line, without parsing, so a long answer costs little until it is seen.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from ..lines import Line, indent
from ..viewport import Block
from .code import draw_code

FENCE = re.compile(r"(`{3,})([^`]*)|(~{3,})(.*)")
LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s")
# A piece of code ends at a top-level line once it is this long, and anywhere at the second length.
CODE_LINES = (40, 160)
# Likewise a list is cut between its items, and then a table between its rows.
PROSE_CHARACTERS = (3_000, 30_000)


class Piece(Block):
    def __init__(self, info: str | None, gap: bool) -> None:
        self.info = info
        """What follows the opening fence, or None for prose."""
        self.gap = gap
        self.lines: list[str] = []
        self.size = 0
        self.unfinished = ""

    @property
    def source(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        return "\n".join([*self.lines, self.unfinished] if self.unfinished else self.lines)

    def lay_out(self, width: int) -> list[Line]:
        if not self.lines and not self.unfinished:
            return []
        if self.info is not None:
            return indent(draw_code(self.source, self.info, width - 2), [("  ", "")])
        from .markdown import draw_markdown  # the parser is slow to load, and the first paint does not need it

        return indent(draw_markdown(self.source, width - 2), [("  ", "")])


class Answer:
    def __init__(self, add_block: Callable[[Block], None]) -> None:
        self._add_block = add_block
        self._fence = ""
        self._unfinished = ""
        self._piece = Piece(None, gap=True)
        add_block(self._piece)

    def feed(self, text: str) -> None:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            (self._code_line if self._fence else self._prose_line)(line.removesuffix("\r"))
        may_close = self._fence and not self._unfinished.strip(self._fence[0] + " ")
        self._piece.unfinished = "" if may_close else self._unfinished
        self._piece.changed()

    def _prose_line(self, line: str) -> None:
        piece = self._piece
        if opening := FENCE.fullmatch(line):
            self._fence = opening[1] or opening[3]
            self._begin(opening[2] or opening[4] or "", gap=True)
            return
        if piece.lines and line[:1].strip():
            after_blank = not piece.lines[-1].strip()
            continues_list = LIST_ITEM.match(line) and LIST_ITEM.match(piece.lines[0])
            if (after_blank and not continues_list) or piece.size > PROSE_CHARACTERS[line.startswith("|")]:
                self._begin(None, gap=after_blank)
        if line.strip() or self._piece.lines:
            self._append(line)

    def _code_line(self, line: str) -> None:
        if re.fullmatch(f" {{0,3}}{self._fence}+\\s*", line):
            self._fence = ""
            self._begin(None, gap=True)
            return
        lines = self._piece.lines
        at_top_level = bool(lines and line[:1].strip() and not lines[-1].strip())
        if len(lines) >= CODE_LINES[not at_top_level]:
            self._begin(self._piece.info, gap=False)
        self._append(line)

    def _append(self, line: str) -> None:
        self._piece.lines.append(line)
        self._piece.size += len(line)

    def _begin(self, info: str | None, gap: bool) -> None:
        self._piece.unfinished = ""
        self._piece.changed()
        self._piece = Piece(info, gap)
        self._add_block(self._piece)


class PastAnswer(Block):
    """A short one, which is not even cut until it is seen. A resumed session holds thousands."""

    LONGEST = 10_000

    def __init__(self, text: str) -> None:
        self.source = text

    def lay_out(self, width: int) -> list[Line]:
        pieces: list[Block] = []
        Answer(pieces.append).feed(self.source)
        return [row for piece in pieces for row in piece.rows(width)]

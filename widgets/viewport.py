"""Scrolling over blocks that are laid out only when they come into view."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from .lines import Line

Position = tuple[int, int]
"""A block, and a row within it. No total height is ever needed."""


class Block:
    gap = False
    """Whether a blank row goes before it."""
    source = ""
    """The text that it draws, for search and selection."""
    _cached: tuple[int, list[Line]] | None = None

    def lay_out(self, width: int) -> list[Line]:
        raise NotImplementedError

    def rows(self, width: int) -> list[Line]:
        if self._cached is None or self._cached[0] != width:
            rows = self.lay_out(width)
            self._cached = (width, [[], *rows] if self.gap and rows else rows)
        return self._cached[1]

    def changed(self) -> None:
        self._cached = None


class Drawn(Block):
    """A block whose content never changes."""

    def __init__(self, draw: Callable[[int], list[Line]], *, gap: bool = False, source: str = "") -> None:
        self._draw, self.gap, self.source = draw, gap, source

    def lay_out(self, width: int) -> list[Line]:
        return self._draw(width)


class Viewport:
    def __init__(self, blocks: list[Block] | None = None, *, follows: bool = False) -> None:
        self.blocks = blocks or []
        self.follows = follows
        self._top: Position | None = None if follows else (0, 0)
        """None while it follows the end."""
        self._width, self._height = 80, 24

    @property
    def top(self) -> Position:
        return self._start()

    @property
    def more_above(self) -> bool:
        return self._start() > (0, 0)

    @property
    def more_below(self) -> bool:
        return self._top is not None and len(list(islice(self._rows_from(self._top), self._height + 1))) > self._height

    def show(self, width: int, height: int) -> list[tuple[Block, Line]]:
        return [(self.blocks[index], row) for (index, _), row in self.placed(width, height)]

    def placed(self, width: int, height: int) -> list[tuple[Position, Line]]:
        self._width, self._height = width, max(height, 1)
        self._settle()
        return list(islice(self._rows_from(self._start()), self._height))

    def rows_of(self, index: int) -> list[Line]:
        return self.blocks[index].rows(self._width) if index < len(self.blocks) else []

    def moved(self, position: Position, rows: int) -> Position:
        if rows < 0:
            return self._back(position, -rows)
        return [position, *(at for at, _ in islice(self._rows_from(position), rows + 1))][-1]

    def scroll(self, rows: int) -> None:
        self._top = self.moved(self._start(), rows)
        self._settle()

    def scroll_to(self, position: Position) -> None:
        self._top = position

    def centre_unless_shown(self, position: Position) -> None:
        if not self.moved(self._start(), 1) <= position <= self.moved(self._start(), self._height - 1):
            self._top = self._back(position, self._height // 2)

    def scroll_pages(self, pages: float) -> None:
        self.scroll(int(pages * max(self._height, 2)))

    def reveal(self, index: int, margin: int = 0) -> None:
        """Scroll as little as brings a block into view, with some rows around it."""
        margin = min(margin, self._height // 3)
        lowest = self._back((index, 0), margin)
        highest = self._back((index, len(self.blocks[index].rows(self._width))), self._height - margin)
        self._top = min(max(self._start(), highest), lowest)

    def put_near_top(self, index: int, margin: int) -> None:
        self._top = self._back((index, 0), min(margin, self._height // 3))

    def hold(self, index: int) -> None:
        """Keep the top row where it is while a block changes its height, or the block's start if that is above."""
        self._top = min(self._start(), (index, 0))

    def to_top(self) -> None:
        self._top = (0, 0)
        self._settle()

    def to_end(self) -> None:
        self._top = self._end()

    def _end(self) -> Position | None:
        return None if self.follows else self._last_page()

    def _settle(self) -> None:
        if self._top is None and not self.follows:
            self._top = self._last_page()
        elif self._top is not None and not self.more_below:
            self._top = self._end()

    def _start(self) -> Position:
        return self._last_page() if self._top is None else self._top

    def _last_page(self) -> Position:
        return self._back((len(self.blocks), 0), self._height)

    def _back(self, position: Position, rows: int) -> Position:
        index, row = min(position, (len(self.blocks), 0))  # blocks may have been taken away
        row -= rows
        while row < 0 and index > 0:
            index -= 1
            row += len(self.blocks[index].rows(self._width))
        return index, max(row, 0)

    def _rows_from(self, position: Position) -> Iterator[tuple[Position, Line]]:
        first, skip = position
        for index in range(first, len(self.blocks)):
            rows = self.blocks[index].rows(self._width)
            for row in range(min(skip, max(len(rows) - 1, 0)) if index == first else 0, len(rows)):
                yield (index, row), rows[row]

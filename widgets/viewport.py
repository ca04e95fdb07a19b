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

    def __init__(self, draw: Callable[[int], list[Line]], *, gap: bool = False) -> None:
        self._draw = draw
        self.gap = gap

    def lay_out(self, width: int) -> list[Line]:
        return self._draw(width)


class Viewport:
    def __init__(self, blocks: list[Block] | None = None, *, follows: bool = False) -> None:
        self.blocks = blocks or []
        self._follows = follows
        self._top: Position | None = None if follows else (0, 0)
        """None while it follows the end."""
        self._width, self._height = 80, 24

    @property
    def following(self) -> bool:
        return self._top is None

    @property
    def more_above(self) -> bool:
        return self._start() > (0, 0)

    @property
    def more_below(self) -> bool:
        return self._top is not None and len(list(islice(self._rows_from(self._top), self._height + 1))) > self._height

    def show(self, width: int, height: int) -> list[tuple[Block, Line]]:
        self._width, self._height = width, max(height, 1)
        self._settle()
        return [(self.blocks[index], row) for (index, _), row in islice(self._rows_from(self._start()), self._height)]

    def scroll(self, rows: int) -> None:
        if rows < 0:
            self._top = self._back(self._start(), -rows)
        elif ahead := list(islice(self._rows_from(self._start()), rows + 1)):
            self._top = ahead[-1][0]
        self._settle()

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

    def hold(self) -> None:
        """Keep the top row where it is while a block changes its height."""
        self._top = self._start()

    def to_top(self) -> None:
        self._top = (0, 0)
        self._settle()

    def to_end(self) -> None:
        self._top = self._end()

    def _end(self) -> Position | None:
        return None if self._follows else self._last_page()

    def _settle(self) -> None:
        if self._top is not None and not self.more_below:
            self._top = self._end()

    def _start(self) -> Position:
        return self._last_page() if self._top is None else self._top

    def _last_page(self) -> Position:
        return self._back((len(self.blocks), 0), self._height)

    def _back(self, position: Position, rows: int) -> Position:
        index, row = position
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

"""Finding text in the transcript. Only a block whose source may hold it is laid out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from ..lines import Line
from ..viewport import Position, Viewport
from .text import Point, mark_text, text_lines

WORDS = re.compile(r"[^\W_]+")


def search_pattern(text: str) -> re.Pattern[str]:
    """Literal text. Case counts only if it has a capital."""
    return re.compile(re.escape(text), 0 if text.lower() != text else re.IGNORECASE)


class Search:
    def __init__(self, text: str) -> None:
        self._pattern = search_pattern(text)
        self._words = WORDS.findall(text.lower())  # Markdown's marks may stand between them
        self.current: Point | None = None

    def step(self, viewport: Viewport, start: Point, forward: bool) -> bool:
        """Go to the nearest match past `start`. Returns whether that meant going round the end."""
        count, direction = len(viewport.blocks), 1 if forward else -1
        self.current = None
        for distance in range(count + 1):
            index = start[0] + distance * direction
            matches = list(self._matches(viewport, index % count))[::direction]
            past = (match for match in matches if distance or (match > start if forward else match < start))
            if found := next(past, None):
                self.current = found
                return not 0 <= index < count
        return False

    def marked(self, viewport: Viewport, shown: list[tuple[Position, Line]]) -> list[Line]:
        rows = dict(shown)
        for block, positions in groupby(list(rows), lambda position: position[0]):
            numbers = [number for _, number in positions]
            for line in text_lines(viewport.rows_of(block), numbers[0], numbers[-1] + 1):
                first, end = line.offset_at(numbers[0], 0), line.offset_at(numbers[-1] + 1, 0)
                reach = len(self._pattern.pattern)
                for match in self._pattern.finditer(line.text, max(first - reach, 0), end + reach):
                    places = list(line.places(*match.span()))
                    style = "warning reverse" + " bold underline claude" * ((block, *places[0][:2]) == self.current)
                    for number, start, stop in places:
                        if (block, number) in rows:
                            rows[block, number] = mark_text(rows[block, number], start, stop, style)
        return list(rows.values())

    def _matches(self, viewport: Viewport, index: int) -> Iterator[Point]:
        source = viewport.blocks[index].source.lower()
        if not source or not all(word in source for word in self._words):
            return
        for line in text_lines(viewport.rows_of(index)):
            runs, passed, size, row, start = iter(line.runs), 0, 0, 0, 0
            for match in self._pattern.finditer(line.text):
                while passed + size <= match.start():
                    passed += size
                    row, start, size = next(runs)
                yield index, row, start + match.start() - passed

"""Text with a cursor and an undo history. Pure: every text field is one of these."""

from __future__ import annotations

import re
from collections import deque

from rich.cells import split_graphemes

from ..safe_text import visible

UNDO_STEPS = 200
# Each step holds the whole text, so a very long one keeps fewer.
UNDO_CHARACTERS = 20_000_000
KEPT_CUTS = 20
# More than any character and its combining marks take.
GRAPHEME_WINDOW = 64
WORD_AHEAD = re.compile(r"[\W_]*[^\W_]*")
PATH_AHEAD = re.compile(r"\s*\S*")


class Buffer:
    def __init__(self, text: str = "") -> None:
        self.text = text
        self.cursor = len(text)
        self._undo: deque[tuple[str, int]] = deque(maxlen=UNDO_STEPS)
        self._typed_to: int | None = None
        self._cuts: deque[str] = deque(maxlen=KEPT_CUTS)
        self._yanked_at: tuple[str, int] | None = None
        self._cut_at: tuple[str, int] | None = None

    def insert(self, text: str) -> None:
        """Characters typed in a row are undone a word at a time."""
        self._replace(self.cursor, self.cursor, text, joins=self._typed_to == self.cursor and text.isalnum())
        self._typed_to = self.cursor if len(text) == 1 else None

    def set_text(self, text: str) -> None:
        self._replace(0, len(self.text), text)

    def undo(self) -> None:
        if self._undo:
            self.text, self.cursor = self._undo.pop()
            self._typed_to = None

    def move(self, position: int) -> None:
        self.cursor, self._typed_to = position, None

    def delete(self, position: int) -> bool:
        """Between the cursor and there. Returns whether there was anything."""
        start, end = sorted((self.cursor, position))
        self._replace(start, end, "")
        return start < end

    def cut(self, position: int) -> None:
        """Like `delete`, but kept for `yank`. Cuts in a row are kept as one."""
        start, end = sorted((self.cursor, position))
        if start < end:
            earlier = self._cuts.pop() if self._cut_at == (self.text, self.cursor) else ""
            taken = self.text[start:end]
            self._cuts.append(taken + earlier if position < self.cursor else earlier + taken)
            self._replace(start, end, "")
            self._cut_at = (self.text, self.cursor)

    def yank(self) -> None:
        if self._cuts:
            self._replace(self.cursor, self.cursor, self._cuts[-1])
            self._yanked_at = (self.text, self.cursor)

    def yank_older(self) -> None:
        """Right after a yank, put the cut before that one in its place."""
        if self._yanked_at == (self.text, self.cursor):
            start = self.cursor - len(self._cuts[-1])
            self._cuts.rotate()
            self._replace(start, self.cursor, self._cuts[-1])
            self._yanked_at = (self.text, self.cursor)

    def replace_before_cursor(self, start: int, text: str) -> None:
        self._replace(start, self.cursor, text)

    def left(self) -> int:
        sizes = _grapheme_sizes(self.text[max(0, self.cursor - GRAPHEME_WINDOW) : self.cursor].rpartition("\n")[2])
        return max(0, self.cursor - (sizes[-1] if sizes else 1))

    def right(self) -> int:
        sizes = _grapheme_sizes(self.text[self.cursor : self.cursor + GRAPHEME_WINDOW].partition("\n")[0])
        return min(len(self.text), self.cursor + (sizes[0] if sizes else 1))

    def word_left(self) -> int:
        return self.cursor - _reach(WORD_AHEAD, self.text[: self.cursor][::-1])

    def word_right(self) -> int:
        return self.cursor + _reach(WORD_AHEAD, self.text[self.cursor :])

    def space_left(self) -> int:
        return self.cursor - _reach(PATH_AHEAD, self.text[: self.cursor][::-1])

    def line_start(self) -> int:
        return self.text.rfind("\n", 0, self.cursor) + 1

    def line_end(self) -> int:
        end = self.text.find("\n", self.cursor)
        return len(self.text) if end < 0 else end

    def _replace(self, start: int, end: int, text: str, *, joins: bool = False) -> None:
        if self.text[start:end] != text and not joins:
            self._undo.append((self.text, self.cursor))
            while len(self._undo) > 2 and sum(len(old) for old, _ in self._undo) > UNDO_CHARACTERS:
                self._undo.popleft()
        self.text = self.text[:start] + text + self.text[end:]
        self.cursor, self._typed_to = start + len(text), None
        self._cut_at = self._yanked_at = None


def _grapheme_sizes(line: str) -> list[int]:
    return [end - start for start, end, _ in split_graphemes(visible(line))[0]]


def _reach(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0

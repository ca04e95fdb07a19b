"""Streamed Markdown, said in whole lines or sentences and without the marks that would be read aloud."""

from __future__ import annotations

import re
from collections.abc import Callable

LONG_ENOUGH = 200
FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")
SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.!?]) (?=[A-Z])|(?<=[。！？])(?=.)")
# Rules, also those under a table's head; a heading's marks; and those around code and bold text.
MARKS = re.compile(r"^[\s|:*_-]{3,}$|^#{1,6} +|`([^`]+)`|(?<![\w*])\*\*(?=\S)([^*]+)\*\*")


class Sentences:
    def __init__(self, say: Callable[[str, str], None], speaker: str) -> None:
        self._say, self._speaker = say, speaker
        self._pending = self._fence = ""

    def feed(self, text: str) -> None:
        *whole, rest = text.split("\n")
        for line in whole:
            self._say_line(self._pending + line)
            self._pending = ""
        searched = len(self._pending) - 1 if len(self._pending) > LONG_ENOUGH else 0
        self._pending += rest
        may_cut = len(self._pending) > LONG_ENOUGH and not self._fence
        if may_cut and (ends := list(SENTENCE_END.finditer(self._pending, searched))):
            self._say_line(self._pending[: ends[-1].start()])
            self._pending = self._pending[ends[-1].end() :]

    def finish(self, text: str = "") -> None:
        self.feed(f"{text}\n")
        self.drop()

    def drop(self) -> None:
        self._pending = self._fence = ""

    def _say_line(self, line: str) -> None:
        fence = FENCE.fullmatch(line)
        if fence and not self._fence:
            self._fence = fence[1]
        elif fence and fence[1].startswith(self._fence) and not fence[2].strip():
            self._fence = ""
        elif self._fence:
            self._say("Code", line)
        else:
            self._say(self._speaker, MARKS.sub(r"\1\2", line))

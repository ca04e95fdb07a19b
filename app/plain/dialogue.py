"""Asking for a line or a numbered choice, and reading long text out a part at a time."""

from __future__ import annotations

import re
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from ...engine.data import counted
from .terminal import Line, Terminal

T = TypeVar("T")
Speech = tuple[str, str]
"""A speaker, and what they say."""

PAGE_LINES, FIRST_CHOICES, LONGEST_LINE = 40, 12, 1000
# A line that is begun this soon after a question out of the blue was not meant for it.
REACTION_SECONDS = 0.35
MORE = re.compile(r"/more(?:\s+(.*))?", re.IGNORECASE)
SHORT_ANSWER = re.compile(r"[\d\s,?]*|y|n|yes|no", re.IGNORECASE)


class Dialogue:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal, self.say = terminal, terminal.say
        self.kept = deque[str]()
        """Messages that were typed while a question was open."""
        self._texts: list[list[Speech]] = []
        self._read_to: dict[int, int] = {}
        self._latest = 0
        self._is_unexpected = False

    def tell(self, text: str) -> None:
        self.say("Piton", text)

    def alert(self, *, rings: bool) -> None:
        """Before a question that the user did not open."""
        self._is_unexpected = True
        if rings:
            self.terminal.ring()

    def read_out(self, speeches: Iterable[Speech], first: int = PAGE_LINES) -> None:
        if len(lines := _lines(speeches)) > first:
            self.store(lines)
            self._read_on(first)
        else:
            for line in lines:
                self.say(*line)

    def store(self, speeches: Iterable[Speech]) -> str:
        """Returns the command that reads it."""
        self._texts.append(_lines(speeches))
        self._latest = len(self._texts)
        return f"/more {self._latest}"

    def more(self, number: str) -> None:
        """A text that has been read to its end begins again when it is named."""
        if number in map(str, range(1, len(self._texts) + 1)):
            self._latest = int(number)
        elif number or not self._latest:
            self.tell(f"There is no text {number} to read." if number else "There is no more to read.")
            return
        self._read_on(PAGE_LINES)

    async def ask(self, prompt: str, *, secret: bool = False) -> str:
        return await self._answer(prompt, await self._heard(), secret=secret)

    async def choose(self, question: str, choices: Mapping[str, T]) -> T:
        return list(choices.values())[(await self.numbers(question, list(choices)))[0]]

    async def pick(self, question: str, choices: Sequence[tuple[str, T]]) -> T | None:
        """None if the user goes back."""
        picked = await self.numbers(question, [label for label, _ in choices], optional=True)
        return choices[picked[0]][1] if picked else None

    async def numbers(
        self, question: str, labels: Sequence[str], *, optional: bool = False, several: bool = False
    ) -> list[int]:
        """Counted from 0."""
        names = {str(at + 1): at for at in range(len(labels))}
        for at, label in reversed(list(enumerate(labels))):
            if (word := label.partition(",")[0].lower()) in ("yes", "no"):
                names |= {word: at, word[0]: at}
        prompt = f"{'Numbers' if several else 'Number'}{', or Enter to go back' * optional}"
        typed, heard = "?", 0.0
        while True:
            words = typed.lower().replace(",", " ").split()
            if all(word in names for word in words) and (len(words) == 1 or (several if words else optional)):
                return sorted({names[word] for word in words})
            if typed == "?":
                self.say("Question", question)
                self.read_out(((f"Choice {at}", label) for at, label in enumerate(labels, 1)), FIRST_CHOICES)
                heard = heard or await self._heard()
            elif more := MORE.fullmatch(typed):
                self.more(more[1] or "")
            elif (len(words) > 1 or typed.startswith("/")) and not SHORT_ANSWER.fullmatch(typed):
                self._keep(self.terminal.chips.collapsed(typed), "That is not one of the choices")
            else:
                self.tell(f"Type a number from 1 to {len(labels)}, or a question mark to hear the choices.")
            typed = await self._answer(prompt, heard)

    async def _heard(self) -> float:
        await self.terminal.caught_up.wait()
        if self.terminal.draft:
            self.tell("First end the line that you were typing, or drop it with Ctrl+C.")
        delay, self._is_unexpected = REACTION_SECONDS * self._is_unexpected, False
        return time.monotonic() + delay

    async def _answer(self, prompt: str, heard: float, *, secret: bool = False) -> str:
        terminal = self.terminal
        usual, terminal.prompt, terminal.is_secret = terminal.prompt, prompt, secret
        try:
            while (line := await self._next_line()).begun < heard:
                if secret or SHORT_ANSWER.fullmatch(line.text):
                    self.tell("That was typed before the question, so it is no answer.")
                else:
                    self._keep(line.text, "That was typed before the question")
        finally:
            terminal.prompt, terminal.is_secret = usual, False
        return terminal.chips.expanded(line.text).strip()

    async def _next_line(self) -> Line:
        while not self.terminal.lines:
            self.terminal.show_prompt()
            self.terminal.has_news.clear()
            await self.terminal.has_news.wait()
        return self.terminal.lines.popleft()

    def _keep(self, text: str, why: str) -> None:
        self.kept.append(text)
        self.tell(f"{why}, so it is sent after your answer.")

    def _read_on(self, count: int) -> None:
        number, self._latest = self._latest, 0
        lines, start = self._texts[number - 1], self._read_to.pop(number, 0)
        for line in lines[start : start + count]:
            self.say(*line)
        if (left := len(lines) - start - count) > 0:
            self._latest, self._read_to[number] = number, start + count
            self.tell(f"{counted(left, 'more line')}. /more {number} reads on.")


def _lines(speeches: Iterable[Speech]) -> list[Speech]:
    return [
        (speaker, line[at : at + LONGEST_LINE])
        for speaker, text in speeches
        for line in text.split("\n")
        for at in range(0, len(line.rstrip()), LONGEST_LINE)
    ]

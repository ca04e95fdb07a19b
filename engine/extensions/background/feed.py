"""What a monitor hears, passed to its agent in batches and within limits."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable

from ...history.listing import one_line
from ...tasks import Reporter
from ...tools.shell_task import LAST_OUTPUT_CHARS

GATHER_SECONDS, BATCH_CHARACTERS = 0.2, 20_000
# Each batch can cost a request, and each line takes room in the context.
FLOOD_SECONDS, FLOOD_BATCHES, FLOOD_LINES = 60, 20, 200


class Feed:
    def __init__(self, reporter: Reporter, halt: Callable[[], object], is_halted: Callable[[], bool]) -> None:
        """`halt` stops the source."""
        self.reporter, self._halt, self._is_halted = reporter, halt, is_halted
        self._lines: list[str] = []
        self._sent: deque[tuple[float, int]] = deque()
        self._is_gathering = False
        self._cut_short = ""

    @property
    def is_over(self) -> bool:
        return bool(self._cut_short) or self._is_halted() or self.reporter.task.status != "running"

    @property
    def unsent(self) -> str:
        text = "\n".join(self._lines)
        return text[:BATCH_CHARACTERS] + "\n[Cut here. The output file has the rest.]" * (len(text) > BATCH_CHARACTERS)

    def add(self, lines: Iterable[str]) -> None:
        if self.is_over:
            return
        self._lines += filter(str.strip, lines)
        while self._sent and self._sent[0][0] < time.monotonic() - FLOOD_SECONDS:
            self._sent.popleft()
        lately = len(self._lines) + sum(count for _, count in self._sent)
        if self._lines and (lately > FLOOD_LINES or len(self._sent) >= FLOOD_BATCHES):
            self._end_for("was stopped for printing too much")
        elif self._lines and not self._is_gathering:
            self._is_gathering = True
            asyncio.get_running_loop().call_later(GATHER_SECONDS, self._send)

    def expire_in(self, seconds: float) -> None:
        asyncio.get_running_loop().call_later(seconds, self._end_for, "reached its time limit")

    def report_cut(self) -> bool:
        """Once the source has ended: if a limit ended it, finish the task and say so."""
        owner, task, _ = self.reporter
        if is_cut := bool(self._cut_short) and task.status == "running":
            owner.tasks.finish(task, "stopped")
            self.reporter.report(self._cut_short, self.unsent[:LAST_OUTPUT_CHARS], wakes=True)
        return is_cut

    def _send(self) -> None:
        self._is_gathering = False
        if not self.is_over:
            lines, told, self._lines = self._lines, self.unsent, []
            self._sent.append((time.monotonic(), len(lines)))
            more = f" (+{len(lines) - 1})" * (len(lines) > 1)
            self.reporter.owner.announce(f"{self.reporter.task.description}: {one_line(lines[0])}{more}", "info")
            self.reporter.tell("has news.", told, wakes=True)

    def _end_for(self, reason: str) -> None:
        if not self.is_over:
            self._cut_short = reason
            self._halt()

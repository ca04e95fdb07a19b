"""One job at a time: what is running, and the prompts and commands that wait for it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from .agent import Agent
from .data import Submission
from .events import QueueChanged, TurnEnded
from .job import Job
from .loop import Turn
from .tasks import stop_all


class Queued(NamedTuple):
    submission: Submission
    action: Callable[[], None] | None = None

    @property
    def is_command(self) -> bool:
        """A command waits for the end of the turn."""
        return self.action is not None or self.submission.is_shell


class Turns:
    def __init__(self, agent: Agent, clear: Callable[[], None], on_fault: Callable[[BaseException], None]) -> None:
        """`clear` begins a new conversation, and `on_fault` gets a bug in a job."""
        self._agent, self._clear, self._on_fault = agent, clear, on_fault
        self._queue: list[Queued] = []
        self._running: tuple[Job, asyncio.Task[TurnEnded]] | None = None
        self._pause = asyncio.Lock()
        self._is_closed = False
        agent.on_wake = self._advance

    @property
    def busy(self) -> bool:
        return self._running is not None

    def interrupt(self) -> None:
        if self._running:
            self._running[0].interrupt()

    def take_no_more(self) -> None:
        self._queue.clear()
        self._is_closed = True

    def take_newest(self, commands_too: bool) -> list[str]:
        commands = [index for index, entry in enumerate(self._queue) if entry.is_command]
        start = min(commands[-1] + 1, len(self._queue) - commands_too) if commands else 0
        taken, self._queue = self._queue[start:], self._queue[:start]
        self._announce()
        return [entry.submission.text for entry in taken]

    def take_all(self) -> list[str]:
        taken, self._queue = self._queue, []
        self._announce()
        return [entry.submission.text for entry in taken]

    def withdraw(self, submission: Submission) -> bool:
        if is_waiting := Queued(submission) in self._queue:
            self._queue.remove(Queued(submission))
            self._announce()
        return is_waiting

    @asynccontextmanager
    async def paused(self, stop_background: bool) -> AsyncIterator[None]:
        try:
            async with self._pause:
                if self._running:
                    self.interrupt()
                    await asyncio.wait([self._running[1]])
                if stop_background:
                    await stop_all(task for task in self._agent.tasks.running if not task.outlasts_rewind)
                    await asyncio.gather(*(shell.stop_background_work() for shell in self._agent.shells))
                yield
        finally:
            self._agent.is_woken = False
            self._advance()

    def enqueue(self, entry: Queued) -> None:
        self._queue.append(entry)
        if self.busy or self._pause.locked():
            self._announce()
        else:
            self._advance()

    def _advance(self) -> None:
        if self.busy or self._pause.locked():
            return
        while self._queue and not self.busy and (action := self._queue[0].action):
            del self._queue[0]
            self._announce()
            action()
        if self._queue and not self.busy:
            prompts = self._take_prompts() or [self._queue.pop(0).submission]
            if prompts[0].is_shell:
                self._announce()
            self.start(Turn(self._agent, prompts, self._take_prompts))
        elif self._agent.is_woken and not self.busy and not self._is_closed:
            self.start(Turn(self._agent, [], self._take_prompts))

    def start(self, job: Job) -> None:
        self._running = (job, asyncio.create_task(job.run()))
        self._running[1].add_done_callback(self._turn_ended)

    def _turn_ended(self, task: asyncio.Task[TurnEnded]) -> None:
        self._running = None
        if not task.cancelled():
            if error := task.exception():
                self._on_fault(error)
            else:
                self._agent.emit(task.result())
            if prompt := self._agent.planning.fresh_prompt:
                self._agent.planning.fresh_prompt = ""
                self._queue[:0] = [Queued(Submission("/clear"), self._clear), Queued(Submission(prompt))]
            self._advance()

    def _take_prompts(self) -> list[Submission]:
        prompts = []
        while self._queue and not self._queue[0].is_command:
            prompts.append(self._queue.pop(0).submission)
        if prompts:
            self._announce()
        return prompts

    def _announce(self) -> None:
        self._agent.emit(QueueChanged(tuple(entry.submission.text for entry in self._queue)))

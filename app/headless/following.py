"""Drive a session without a user: one prompt after another, and then the turns that background work starts."""

from __future__ import annotations

import asyncio
import signal
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from ...engine.agent_hooks import begin_unprompted
from ...engine.data import PitonError, Submission
from ...engine.environment import number
from ...engine.events import Event, QueueChanged, TasksChanged, TurnEnded, TurnStarted
from ...engine.session import Session
from ..commands.table import deliver, is_unknown
from ..launch import importing
from .command_answers import CommandAnswers
from .outputs import Output
from .process import warn
from .result import is_failure
from .text_views import view_text

CEILING = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"
DEFAULT_CEILING_MS = 600_000
EMPTY_MESSAGE = "A user message was not sent: it is empty."
NO_PROMPT = (
    "There is no prompt. Give one as an argument or on standard input. "
    "(--allowedTools takes every word after it, so put the prompt first.)"
)


class Prompt(NamedTuple):
    submission: Submission
    is_literal: bool = False
    """Whether it is text even if it looks like a command."""
    fault: str = ""
    """Why it cannot be sent. It still gets a result, as its sender waits for one."""

    @property
    def may_be_command(self) -> bool:
        return not self.is_literal and self.submission.text.startswith("/")


class Follower:
    def __init__(self, session: Session, output: Output) -> None:
        self._session, self._output = session, output
        self._waiting: deque[Prompt] = deque()
        self._joining: list[Prompt] = []
        """Those that the running turn will take after its calls, if it gets that far."""
        self.expects_more = False
        self.is_conversation = False
        """In a conversation, a prompt that cannot be sent costs only its own turn."""
        self.preparations: list[Callable[[], Awaitable[object]]] = [self._load]
        self._preparing: asyncio.Task[None] | None = None
        self._sending: asyncio.Task[None] | None = None
        self._answers = CommandAnswers(output.observe)
        self.has_refused_input = False
        self._signal = 0
        self._last: TurnEnded | None = None
        session.listeners.append(self._observe)

    def add(self, prompt: Prompt, priority: str = "later") -> None:
        if self._signal:
            return None
        if priority == "next" and self._session.busy and not (prompt.fault or prompt.may_be_command):
            self._joining.append(prompt)
            return self._session.submit(prompt.submission)
        if priority == "now":
            self._take_back()
            self._waiting.appendleft(prompt)
            self._session.interrupt()
        else:
            self._waiting.append(prompt)
        return self._look_again()

    def end_input(self) -> None:
        self.expects_more = False
        self._look_again()

    def interrupt(self, *, drops_waiting: bool) -> list[Prompt]:
        """Returns the prompts that will still be sent."""
        self._take_back()
        if drops_waiting:
            self._waiting.clear()
        self._session.interrupt()
        if self._sending:
            self._sending.cancel()
        return list(self._waiting)

    def stop(self, signal_number: int) -> None:
        """Only after SIGINT does the turn still get its result."""
        self._signal = self._signal or signal_number
        self._output.is_muted |= signal_number != signal.SIGINT
        self.interrupt(drops_waiting=True)
        self.end_input()

    async def prepare(self) -> None:
        """Once, however often it is called."""
        await asyncio.shield(self._begin_preparing())

    async def follow(self) -> int:
        """Until all is done. Returns the exit status."""
        try:
            await self._wait()
        finally:
            self._session.take_no_more()  # a turn that began now would only be interrupted
            chores = [chore for chore in (self._sending, self._preparing) if chore]
            for chore in chores:
                chore.cancel()
            await asyncio.gather(*chores, return_exceptions=True)
        await self._output.finish()
        has_failed = self.has_refused_input or bool(self._last and is_failure(self._last))
        return 128 + self._signal if self._signal else int(has_failed)

    async def _wait(self) -> None:
        session, loop = self._session, asyncio.get_running_loop()
        seconds = number(session.config.env, CEILING, DEFAULT_CEILING_MS) / 1000
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as ceiling:
                async for _ in session.events():
                    if session.has_events:
                        continue
                    if self._is_at_work() or self.expects_more:
                        ceiling.reschedule(None)
                    elif not self._awaits_tasks():
                        return
                    elif seconds and ceiling.when() is None and not self._has_a_loop():
                        ceiling.reschedule(loop.time() + seconds)
        warn(f"background work still ran after {seconds:g}s, so it was stopped. See {CEILING}.")

    def _is_at_work(self) -> bool:
        """It first takes the next prompt, if it can."""
        session = self._session
        if self._sending and self._sending.done():
            sending, self._sending = self._sending, None
            if sending.cancelled():
                self._answer(TurnEnded("aborted_streaming"))
            else:
                sending.result()
        if self._waiting and not (session.busy or self._sending):
            self._output.take((prompt := self._waiting.popleft()).submission)
            self._sending = asyncio.create_task(self._send(prompt))
            self._sending.add_done_callback(lambda _: self._look_again())
        is_at_work = session.busy or bool(self._sending)
        # A host may close its end when told of a rest, and the turns that tasks start need its callbacks.
        if not (is_at_work or self._awaits_tasks()):
            self._output.rest()
        return is_at_work

    def _awaits_tasks(self) -> bool:
        is_cut_short = self._signal or (self._last and self._last.reason != "completed")
        tasks = self._session.agent.tasks.running
        return not is_cut_short and any(task.is_awaited or task.kind == "shell" for task in tasks)

    def _has_a_loop(self) -> bool:
        """The user asked for its waits, however long."""
        return any(task.is_awaited and not task.is_work for task in self._session.agent.tasks.running)

    async def _send(self, prompt: Prompt) -> None:
        session, submission = self._session, prompt.submission
        flags = session.config.flags
        may_refuse = self.preparations[1:] or flags.agent or flags.agents  # a bad flag is no turn's result
        if self._output.describes_session or may_refuse or is_unknown(session, submission.text):
            await self.prepare()
            await session.warm_up()  # again, for the conversation that /clear began
        try:
            if prompt.fault:
                raise PitonError(prompt.fault)
            if submission.text:
                await self._run(prompt)
            elif not await begin_unprompted(session.agent):
                raise PitonError(EMPTY_MESSAGE if self.is_conversation else NO_PROMPT)
        except PitonError as error:
            if not self.is_conversation:
                raise
            self._answer(TurnEnded("model_error", str(error)))

    async def _run(self, prompt: Prompt) -> None:
        session, text = self._session, None
        with self._answers.collecting() as said:
            if prompt.is_literal:
                session.submit(prompt.submission)
            elif view := deliver(session, prompt.submission):
                self.expects_more &= view.name != "exit"
                if view.name != "exit" and (text := await view_text(session, view)) is None:
                    raise PitonError(f"/{view.name} needs the full screen. Run `piton --continue`.")
        if text is None and session.busy:
            self._begin_preparing()
            for notice in said:
                self._output.observe(notice)
            if prompt.may_be_command:
                self._answers.hold()
        else:
            self._answer(TurnEnded("completed", "\n".join(filter(None, [text, *(notice.text for notice in said)]))))

    def _answer(self, ended: TurnEnded) -> None:
        """A turn that needed no model."""
        self._observe(TurnStarted())
        self._observe(ended)

    def _observe(self, event: Event) -> None:
        match event:
            case QueueChanged(()):
                while self._joining:
                    self._output.take(self._joining.pop(0).submission)
            case TurnEnded():
                self._take_back()
                self._last = event
        self._answers.observe(event)

    def _take_back(self) -> None:
        """A prompt that misses its turn waits for one of its own."""
        missed, self._joining = self._joining, []
        for prompt in reversed(missed):
            if self._session.withdraw(prompt.submission):
                self._waiting.appendleft(prompt)
            else:
                self._output.take(prompt.submission)

    def _look_again(self) -> None:
        self._session.notify(TasksChanged())  # between turns nothing else would end the wait for an event

    def _begin_preparing(self) -> asyncio.Task[None]:
        async def prepare() -> None:
            for preparation in self.preparations:
                await preparation()

        self._preparing = self._preparing or asyncio.create_task(prepare())
        return self._preparing

    async def _load(self) -> None:
        with importing():
            await self._session.warm_up()

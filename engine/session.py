"""The engine's front door: commands in, events out."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .agent import Agent
from .asides import Asides
from .compaction import Stretch
from .config.load import Config
from .config.offers import folder_offers
from .config.telemetry_settings import wants_telemetry
from .context.briefing import Briefing
from .data import PitonError, Submission
from .environment import is_on
from .events import Answer, Emit, Event, Notice, QueueChanged, Status, StatusChanged, TurnEnded
from .history.fold import events_of, text_of
from .history.log import SessionLog
from .history.store import new_log
from .job import Compaction, Job
from .keeping import Keeper
from .loop import Turn
from .model.catalogue import Model, find_model
from .model.provider import Provider
from .model.request import Choices, Conversation, effort_for, is_thinking_off
from .model.usage import Ledger
from .permissions.modes import MODES
from .permissions.policy import Policy
from .permissions.rules import KNOWN_TOOLS
from .reports import Reports
from .review import Reviewer
from .rewind import Rewinder
from .tasks import stop_all

logger = logging.getLogger(__name__)


class Queued(NamedTuple):
    submission: Submission
    action: Callable[[], None] | None = None

    @property
    def is_command(self) -> bool:
        """A command waits for the end of the turn."""
        return self.action is not None or self.submission.is_shell


class Session:
    def __init__(
        self, config: Config, log: SessionLog | None = None, provider: Provider | None = None, *, attended: bool = True
    ) -> None:
        """`attended` says whether anyone is there to answer a question."""
        self.config = config
        self._events: asyncio.Queue[Event | BaseException] = asyncio.Queue()
        self.listeners: list[Emit] = []
        """They get each event as it happens, while the log still stands where it did then."""
        self._agent = Agent(config, log or new_log(config), self._emit, provider, attended)
        self._queue: list[Queued] = []
        self._running: tuple[Job, asyncio.Task[TurnEnded]] | None = None
        self._pause = asyncio.Lock()
        self._is_closed = False
        self.gate, self.planning, self.models = self._agent.gate, self._agent.planning, self._agent.models
        self.keeper, self.asides, self.reports = Keeper(self._agent), Asides(self._agent), Reports(self._agent)
        self.agent, self._agent.on_wake = self._agent, self._advance
        self.rewinder = Rewinder(self._agent, self._paused)
        self.reviewer = Reviewer(self._agent)
        if wants_telemetry(config.env) and not provider:  # the demo's model costs nothing
            from .telemetry.telemetry import Telemetry

            self._agent.witness = telemetry = Telemetry(self._agent)
            self.listeners.append(telemetry.observe)

    @property
    def log(self) -> SessionLog:
        return self._agent.log

    @property
    def briefing(self) -> Briefing:
        return self._agent.briefing

    @property
    def model(self) -> Model:
        return self._agent.models.model

    @property
    def ledger(self) -> Ledger:
        return self._agent.ledger

    @property
    def policy(self) -> Policy:
        return self._agent.policy

    @property
    def choices(self) -> Choices:
        return self._agent.models.choices

    @property
    def connection(self) -> str:
        """How the last request went."""
        return self._agent.models.connection

    @property
    def busy(self) -> bool:
        return self._running is not None

    @property
    def has_events(self) -> bool:
        return not self._events.empty()

    def status(self) -> Status:
        config, model, ledger = self.config, self.model, self.ledger
        return Status(
            model=model.name,
            effort=effort_for(model, config, self.choices.effort),
            mode=self.policy.mode,
            mode_label=MODES[self.policy.mode],
            context_tokens=ledger.context_tokens,
            context_window=model.context,
            cost=ledger.cost if ledger.by_model or model.listed else None,
            cost_estimated=any(find_model(used, config.env).price_estimated for used in ledger.by_model),
            folder="…" if is_on(config.env, "CLAUDE_CODE_HIDE_CWD") else config.paths.abbreviate(config.project.cwd),
            branch=config.project.branch(),
            fast=self.choices.fast and model.has_fast_mode,
            sandboxed=self.gate.is_confining,
            thinking_off=is_thinking_off(model, config, self.choices),
        )

    def past_events(self) -> list[Event]:
        """The conversation so far, for a front end that resumes it."""
        return list(events_of(self.log.rows))

    def warnings(self) -> list[Notice]:
        """What is wrong with the files that the session started from."""
        config, settings = self.config, self.config.settings
        problems = [f"{broken} Until it is mended, every call asks." for broken in settings.broken]
        problems += [*settings.problems, *self.policy.problems, *self.log.problems]
        problems += (
            f"--tools names {name}, which is no tool."
            for name in config.flags.tools or ()
            if name.lower() not in KNOWN_TOOLS
        )
        if not config.trusted:
            offers = folder_offers(config.paths, config.project, config.flags.setting_sources)
            unused = (kind for kind, _ in offers if kind.endswith((" hook", "Helper")) or kind.startswith("MCP"))
            if skipped := ", ".join(
                dict.fromkeys([*settings.withheld, *(kind for kind in unused if kind != "git hook")])
            ):
                problems.append(f"This folder is not trusted, so its settings for {skipped} are ignored. See --trust.")
        return [Notice(problem, "warning") for problem in problems]

    async def events(self) -> AsyncIterator[Event]:
        """Every event in order, for one reader. A bug in the engine is raised here."""
        while True:
            event = await self._events.get()
            if isinstance(event, BaseException):
                raise event
            yield event

    def pending_events(self) -> list[Event | BaseException]:
        """Take the events that have not been read yet, without waiting."""
        return [self._events.get_nowait() for _ in range(self._events.qsize())]

    async def warm_up(self) -> None:
        """Load what the first turn needs, so that it need not wait."""
        await self._agent.ready()

    async def check_sandbox(self) -> None:
        """Say so if it cannot start. Raises PitonError where the settings then want Piton to stop."""
        if (problem := await self.gate.sandbox_problem()) and self.gate.sandbox.must_start:
            raise PitonError(f"sandbox.failIfUnavailable is set, and the sandbox cannot start: {problem}")

    async def take_first_snapshot(self) -> None:
        """Otherwise the first command waits for it."""
        if await self.rewinder.unfinished():
            self.notify(Notice("A restore was interrupted. /rewind can finish it or undo it.", "warning"))

    def submit(self, prompt: str | Submission) -> None:
        """Start a turn. During one, a prompt waits until the running calls have ended."""
        submission = Submission(prompt) if isinstance(prompt, str) else prompt
        if submission.text.strip():
            self._agent.limits.renew_turns()
            self._enqueue(Queued(submission))

    def after_turn(self, label: str, action: Callable[[], None]) -> None:
        """Do something between turns, in its place among the queued prompts."""
        self._enqueue(Queued(Submission(label), action))

    def take_queue(self, *, commands_too: bool = True) -> list[str]:
        """Withdraw the newest entries, to edit them as one text: a command, or the prompts after the last one."""
        commands = [index for index, entry in enumerate(self._queue) if entry.is_command]
        start = min(commands[-1] + 1, len(self._queue) - commands_too) if commands else 0
        taken, self._queue = self._queue[start:], self._queue[:start]
        self._announce_queue()
        return [entry.submission.text for entry in taken]

    def withdraw(self, submission: Submission) -> bool:
        """Returns whether it still waited."""
        if is_waiting := Queued(submission) in self._queue:
            self._queue.remove(Queued(submission))
            self._announce_queue()
        return is_waiting

    def tell(self, news: str) -> None:
        """Give the model a note, without starting a turn."""
        self._agent.tell(news)

    async def suggest_prompt(self) -> str:
        return await self.asides.suggest_prompt()

    def compact(self, focus: str = "", stretch: Stretch | None = None) -> None:
        job = Compaction(self._agent, stretch or Stretch(), focus)
        self._enqueue(Queued(Submission(f"/compact {focus}".strip()), partial(self._start, job)))

    def add_folder(self, folder: Path) -> None:
        self._agent.add_folder(folder)

    def set_compact_window(self, window: str) -> None:
        self._agent.compact_window = window

    async def ask_aside(self, conversation: Conversation) -> str:
        return text_of((await self._agent.ask_aside(conversation, None, self.choices, retries=2)).content())

    def interrupt(self) -> None:
        if self._running:
            self._running[0].interrupt()

    def answer(self, question_id: str, answer: Answer | None) -> None:
        self._agent.questions.answer(question_id, answer)

    def set_model(self, name: str) -> Model:
        model = self._agent.models.choose(name)
        self._agent.emit(StatusChanged())
        return model

    def choose(self, choices: Choices) -> None:
        """The effort holds from the next request, the others from the next turn."""
        self._agent.models.choices = choices
        self._agent.emit(StatusChanged())

    def set_effort(self, level: str) -> None:
        self.choose(self.choices._replace(effort=level))

    def set_mode(self, mode: str) -> None:
        self.planning.set_mode(mode)

    def clear(self, name: str = "") -> None:
        """Begin a new conversation. The old one stays on disk, under that name. Call it between turns."""
        self._agent.clear(name)
        self._agent.is_woken = False  # that news stays with the old one

    def notify(self, event: Event) -> None:
        """Put it among the events. It is not logged."""
        self._agent.emit(event)

    async def close(self) -> None:
        self._queue.clear()
        self._is_closed = True
        async with self._paused(False):
            await self.keeper.close()
            await self._agent.close()
            await self._agent.witness.close()

    def _emit(self, event: Event) -> None:
        logger.debug(event)
        self.keeper.observe(event)
        for listener in self.listeners:
            try:
                listener(event)
            except Exception as error:  # it is the front end's, so it must not pass for a failure of the turn
                self._events.put_nowait(error)
        self._events.put_nowait(event)

    @asynccontextmanager
    async def _paused(self, stop_background: bool) -> AsyncIterator[None]:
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

    def _enqueue(self, entry: Queued) -> None:
        self._queue.append(entry)
        if self.busy or self._pause.locked():
            self._announce_queue()
        else:
            self._advance()

    def _advance(self) -> None:
        if self.busy or self._pause.locked():
            return
        while self._queue and not self.busy and (action := self._queue[0].action):
            del self._queue[0]
            self._announce_queue()
            action()
        if self._queue and not self.busy:
            prompts = self._take_prompts() or [self._queue.pop(0).submission]
            if prompts[0].is_shell:
                self._announce_queue()
            self._start(Turn(self._agent, prompts, self._take_prompts))
        elif self._agent.is_woken and not self.busy and not self._is_closed:
            self._start(Turn(self._agent, [], self._take_prompts))

    def _start(self, job: Job) -> None:
        self._running = (job, asyncio.create_task(job.run()))
        self._running[1].add_done_callback(self._turn_ended)

    def _turn_ended(self, task: asyncio.Task[TurnEnded]) -> None:
        self._running = None
        if not task.cancelled():
            if error := task.exception():
                self._events.put_nowait(error)
            else:
                self._emit(task.result())
            if prompt := self.planning.fresh_prompt:
                self.planning.fresh_prompt = ""
                self._queue[:0] = [Queued(Submission("/clear"), self.clear), Queued(Submission(prompt))]
            self._advance()

    def _take_prompts(self) -> list[Submission]:
        prompts = []
        while self._queue and not self._queue[0].is_command:
            prompts.append(self._queue.pop(0).submission)
        if prompts:
            self._announce_queue()
        return prompts

    def _announce_queue(self) -> None:
        self._agent.emit(QueueChanged(tuple(entry.submission.text for entry in self._queue)))

"""The engine's front door: commands in, events out."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path

from .agent import Agent
from .asides import Asides, ask_aside
from .compaction import Stretch
from .config.load import Config
from .config.offers import folder_offers
from .config.telemetry_settings import wants_telemetry
from .context.briefing import Briefing
from .data import PitonError, Submission
from .events import Answer, Emit, Event, Notice, Status, StatusChanged
from .history.fold import events_of, text_of
from .history.log import SessionLog
from .history.store import new_log
from .job import Compaction
from .keeping.keeper import Keeper
from .model.catalogue import Model, find_model
from .model.provider import Provider
from .model.request import Choices, Conversation, effort_for, is_thinking_off
from .model.usage import Ledger
from .permissions.modes import MODES
from .permissions.policy import Policy
from .reports import Reports
from .review import Reviewer
from .rewind import Rewinder
from .rule_checks import is_tool, policy_problems
from .turns import Queued, Turns

logger = logging.getLogger(__name__)


class Session:
    def __init__(
        self, config: Config, log: SessionLog | None = None, provider: Provider | None = None, *, attended: bool = True
    ) -> None:
        """`attended` says whether anyone is there to answer a question."""
        self.config = config
        self._events: asyncio.Queue[Event | BaseException] = asyncio.Queue()
        self.listeners: list[Emit] = []
        """They get each event as it happens, while the log still stands where it did then."""
        self.agent = Agent(config, log or new_log(config), self._emit, provider, attended)
        self.gate, self.planning, self.models = self.agent.gate, self.agent.planning, self.agent.models
        self.keeper, self.asides, self.reports = Keeper(self.agent), Asides(self.agent), Reports(self.agent)
        self._turns = Turns(self.agent, self.clear, self._events.put_nowait)
        self.rewinder = Rewinder(self.agent, self._turns.paused)
        self.reviewer = Reviewer(self.agent)
        if wants_telemetry(config.env) and not provider:  # the demo's model costs nothing
            from .telemetry.telemetry import Telemetry

            self.agent.witness = telemetry = Telemetry(self.agent)
            self.listeners.append(telemetry.observe)

    @property
    def log(self) -> SessionLog:
        return self.agent.log

    @property
    def briefing(self) -> Briefing:
        return self.agent.briefing

    @property
    def model(self) -> Model:
        return self.agent.models.model

    @property
    def ledger(self) -> Ledger:
        return self.agent.ledger

    @property
    def policy(self) -> Policy:
        return self.agent.policy

    @property
    def choices(self) -> Choices:
        return self.agent.models.choices

    @property
    def connection(self) -> str:
        """How the last request went."""
        return self.agent.models.connection

    @property
    def busy(self) -> bool:
        return self._turns.busy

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
            folder=config.shown_folder,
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
        problems += [*settings.problems, *policy_problems(self.policy), *self.log.problems]
        unknown = (name for name in config.flags.tools or () if not is_tool(name))
        problems += (f"--tools names {name}, which is no tool." for name in unknown)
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
        await self.agent.ready()

    async def check_sandbox(self) -> None:
        """Say so if it cannot start. Raises PitonError where the settings then want Piton to stop."""
        if (problem := await self.gate.sandbox_problem()) and self.gate.sandbox.must_start:
            raise PitonError(f"sandbox.failIfUnavailable is set, and the sandbox cannot start: {problem}")

    async def take_first_snapshot(self) -> None:
        """Otherwise the first command waits for it."""
        await self.keeper.mend_what_others_left()
        if await self.rewinder.unfinished():
            self.notify(Notice("A restore was interrupted. /rewind can finish it or undo it.", "warning"))

    def submit(self, prompt: str | Submission) -> None:
        """Start a turn. During one, a prompt waits until the running calls have ended."""
        submission = Submission(prompt) if isinstance(prompt, str) else prompt
        if submission.text.strip():
            self.agent.limits.renew_turns()
            self._turns.enqueue(Queued(submission))

    def after_turn(self, label: str, action: Callable[[], None]) -> None:
        """Do something between turns, in its place among the queued prompts."""
        self._turns.enqueue(Queued(Submission(label), action))

    def take_queue(self, *, commands_too: bool = True) -> list[str]:
        """Withdraw the newest entries, to edit them as one text: a command, or the prompts after the last one."""
        return self._turns.take_newest(commands_too)

    def drain_queue(self) -> list[str]:
        """Withdraw every entry, oldest first."""
        return self._turns.take_all()

    def withdraw(self, submission: Submission) -> bool:
        """Returns whether it still waited."""
        return self._turns.withdraw(submission)

    def tell(self, news: str) -> None:
        """Give the model a note, without starting a turn."""
        self.agent.tell(news)

    async def suggest_prompt(self) -> str:
        return await self.asides.suggest_prompt()

    def compact(self, focus: str = "", stretch: Stretch | None = None) -> None:
        job = Compaction(self.agent, stretch or Stretch(), focus)
        self._turns.enqueue(Queued(Submission(f"/compact {focus}".strip()), partial(self._turns.start, job)))

    def add_folder(self, folder: Path) -> None:
        self.agent.add_folder(folder)

    def set_compact_window(self, window: str) -> None:
        self.agent.compact_window = window

    async def ask_aside(self, conversation: Conversation) -> str:
        return text_of((await ask_aside(self.agent, conversation, None, self.choices, retries=2)).content())

    def interrupt(self) -> None:
        self._turns.interrupt()

    def answer(self, question_id: str, answer: Answer | None) -> None:
        self.agent.questions.answer(question_id, answer)

    def set_model(self, name: str) -> Model:
        model = self.agent.models.choose(name)
        self.agent.emit(StatusChanged())
        return model

    def choose(self, choices: Choices) -> None:
        """The effort holds from the next request, the others from the next turn."""
        self.agent.models.choices = choices
        self.agent.emit(StatusChanged())

    def set_effort(self, level: str) -> None:
        self.choose(self.choices._replace(effort=level))

    def set_mode(self, mode: str) -> None:
        self.planning.set_mode(mode)

    def clear(self, name: str = "") -> None:
        """Begin a new conversation. The old one stays on disk, under that name. Call it between turns."""
        self.agent.clear(name)
        self.agent.is_woken = False  # that news stays with the old one

    def notify(self, event: Event) -> None:
        """Put it among the events. It is not logged."""
        self.agent.emit(event)

    def take_no_more(self) -> None:
        """Drop what waits, and let news start no more turns."""
        self._turns.take_no_more()

    async def close(self) -> None:
        self.take_no_more()
        async with self._turns.paused(False):
            await self.keeper.close()
            await self.agent.close()
            await self.agent.witness.close()

    def _emit(self, event: Event) -> None:
        logger.debug(event)
        self.keeper.observe(event)
        for listener in self.listeners:
            try:
                listener(event)
            except Exception as error:  # it is the front end's, so it must not pass for a failure of the turn
                self._events.put_nowait(error)
        self._events.put_nowait(event)

"""One session: its events are told as they come, while lines and questions are taken one at a time."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine

from ...engine import events
from ...engine.background import load_in_background
from ...engine.data import PitonError, is_shell_line
from ...engine.hooks.display import displayed
from ...engine.keeping.purging import sweep
from ...engine.session import Session
from ..commands.table import View
from ..detached.job import Job
from ..detached.moves import Moves
from ..hook_cues import HookCues
from ..launch import RESTART, Launch, importing
from ..relaunch import carry_into
from ..settings_watch import follow_settings
from .commands import Commands
from .dialogue import Dialogue
from .narrator import Narrator
from .questions import put_question
from .switching import Move, Switching

Outcome = Move | Job | str
"""The next session, the background session to start, EXIT or RESTART."""

EXIT = "exit"


class Chat:
    def __init__(self, dialogue: Dialogue, session: Session, launch: Launch) -> None:
        self._dialogue, self._terminal, self._session, self._launch = dialogue, dialogue.terminal, session, launch
        self._narrator, self._switching = Narrator(dialogue, session), Switching(dialogue, session, launch, self._leave)
        self._commands = Commands(dialogue, session, self._narrator, self._switching)
        moves = Moves(session, self._leave_after_turn, lambda job: self._leave(job or EXIT))
        self._commands.views |= {
            **moves.openers,
            "exit": lambda _: moves.detach() if moves.job else self._leave(EXIT),
            "restart": lambda _: self._restart(),
        }
        if launch.demo_model:
            self._commands.views |= dict.fromkeys(("cd", "restart", "background", "fork"), _refuse_in_demo)
        self._cues = HookCues(session, lambda: self._terminal.last_key)
        self._questions: dict[str, events.Question] = {}
        self._asking = ""
        self._activity: asyncio.Task[None] | None = None
        self._outcome: Outcome = ""

    async def run(self) -> Outcome:
        self._terminal.interrupted = self.interrupt
        await self._session.check_sandbox()
        tasks = [asyncio.create_task(work) for work in (self._converse(), self._listen(), self._load())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*done)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        if isinstance(self._outcome, Move):
            self._cues.leave()
        return self._outcome

    def interrupt(self) -> None:
        """Stops the nearest thing: the line, else what the user opened, else the agent."""
        if self._terminal.drop_draft():
            self._dialogue.tell("The line is dropped.")
            self._terminal.show_prompt()
        elif self._activity and not self._asking:
            self._dialogue.tell("Cancelled.")
            self._stop_activity()
        elif self._session.busy:
            self._session.interrupt()
        elif self._asking:
            self._session.answer(self._asking, events.Answer(False))
        else:
            self._dialogue.tell("Nothing is running. Ctrl+D leaves.")
            self._terminal.show_prompt()

    async def _converse(self) -> None:
        terminal, kept = self._terminal, self._dialogue.kept
        await self._attempt(self._arrive())
        while not self._outcome:
            terminal.has_news.clear()
            if self._questions:
                await self._attempt(self._put(next(iter(self._questions.values()))))
            elif kept or terminal.lines:
                await self._attempt(self._commands.send(kept.popleft() if kept else terminal.lines.popleft().text))
            else:
                status = self._session.status()
                terminal.prompt = "You" if status.mode == "default" else f"You, in {status.mode_label} mode"
                if not (self._session.busy or self._session.has_events):
                    terminal.show_prompt()
                await terminal.has_news.wait()

    async def _attempt(self, work: Coroutine[None, None, None]) -> None:
        self._activity = asyncio.create_task(work)
        try:
            await self._activity
        except PitonError as error:
            self._dialogue.say("Warning", str(error))
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
        finally:
            self._activity, self._asking = None, ""

    def _stop_activity(self) -> None:
        if self._activity:
            self._activity.cancel()

    async def _arrive(self) -> None:
        session, launch = self._session, self._launch
        self._dialogue.say("Warning", launch.notice)
        self._dialogue.tell("\n".join(session.config.settings.get("companyAnnouncements")[:1]))
        for warning in session.warnings():
            self._narrator.tell(warning)
        if launch.carried:
            carry_into(session, launch.carried)
        if not (launch.carried and launch.carried.model):
            self._narrator.sum_up(session.past_events())
        if launch.opens:
            await self._commands.open(View(*launch.opens))
        if launch.draft and not self._outcome:
            self._dialogue.say("Warning", "This draft came from a link." * launch.is_from_link)
            self._commands.offer(launch.draft)
        if prompt := launch.prompt.strip():  # never as a shell command, since it may quote anyone
            await self._commands.send(" " * is_shell_line(prompt) + prompt)

    async def _put(self, question: events.Question) -> None:
        self._asking, session = question.question_id, self._session
        self._dialogue.alert(rings=session.config.settings.get("preferredNotifChannel") != "notifications_disabled")
        answer = await put_question(self._dialogue, session, question)
        del self._questions[question.question_id]
        session.answer(question.question_id, answer)

    async def _listen(self) -> None:
        session = self._session
        async for event in displayed(session.events(), session.agent.hooks, lambda: session.has_events):
            self._cues.handle(event)
            self._narrator.tell(event)
            match event:
                case events.Question(question_id=name):
                    if self._activity and not self._questions:
                        self._dialogue.tell("The agent has a question, which follows when you are done here.")
                    self._questions[name] = event
                case events.QuestionClosed(question_id=name):
                    if self._questions.pop(name, None) and name == self._asking:
                        self._dialogue.tell("That question is closed.")
                        self._stop_activity()
                case events.ConversationChanged(past=past):
                    self._dialogue.tell("The conversation is empty." * (not past))
                case _:
                    pass
            self._terminal.has_news.set()

    async def _load(self) -> None:
        session = self._session
        with importing():
            await session.warm_up()
        await asyncio.gather(
            load_in_background(lambda: sweep(session.config)),
            session.take_first_snapshot(),
            follow_settings(session.config, session.agent.hooks, lambda why: self._dialogue.say("Warning", why)),
        )

    def _restart(self) -> None:
        self._switching.check()
        self._leave(RESTART)

    def _leave_after_turn(self, label: str, leave: Callable[[], None]) -> None:
        def act() -> None:
            try:
                self._switching.check()
            except PitonError as error:
                return self._dialogue.say("Warning", str(error))
            self._dialogue.say("Not sent", "\n".join(self._session.drain_queue()))
            return leave()

        self._session.after_turn(label, act)

    def _leave(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._terminal.has_news.set()


def _refuse_in_demo(_: str) -> None:
    raise PitonError("The demo has no such command.")

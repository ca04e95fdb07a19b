"""One session that an editor hosts. Its events are passed on at all times, since a turn can start without a prompt."""

from __future__ import annotations

import asyncio
import logging
from typing import Any

from acp import RequestError, schema

from ...engine import events
from ...engine.data import PitonError
from ...engine.extensions.chores import Chores
from ...engine.session import Session
from ..commands.table import learn_commands
from . import commands
from .asking import NO, ask
from .controls import set_option, state_of, usage_of
from .editor import Editor, fenced
from .opening import AUTH_REQUIRED, settle_trust
from .prompts import submission_of
from .transcript import Transcript

# An editor drops updates for a session until it has read the answer that names it.
GREETING_DELAY_SECONDS = 0.1
NO_PLAN = schema.AgentPlanUpdate(entries=[])
CHANGE_THE_CONTROLS = (events.StatusChanged, events.ToolFinished, events.TurnEnded)

logger = logging.getLogger(__name__)


class Hosted:
    def __init__(self, editor: Editor, session: Session) -> None:
        self._editor, self._transcript = editor, Transcript(editor)
        self._chores = Chores()
        self._prompting: set[asyncio.Task[Any]] = set()
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._waiting: list[asyncio.Future[events.TurnEnded | None]] = []
        self._beginning: asyncio.Task[bool] | None = None
        self._chosen: dict[str, str | bool] = {}
        self._shown: dict[type, Any] = {}
        self.session, self._following = session, asyncio.create_task(self._follow(session))
        self._chores.start(self._greet())

    async def replay(self) -> None:
        for event in self.session.past_events():
            await self._transcript.show(event, self.session.config, is_replay=True)
        self._shown.clear()
        await self._show_controls()

    def choose(self, option: str, value: str | bool) -> None:
        set_option(self.session, option, value)
        self._chosen[option] = value

    async def prompt(self, blocks: list[Any]) -> schema.PromptResponse:
        """It is answered once the session is idle and the editor has all that happened."""
        task = asyncio.current_task()
        assert task
        self._prompting.add(task)
        try:
            reason = _stop_reason(await self._settled()) if await self._send(blocks) else "cancelled"
        except asyncio.CancelledError:
            self._prompting.discard(task)
            task.uncancel()
            self._interrupt()
            await self._settled()
            reason = "cancelled"
        finally:
            self._prompting.discard(task)
        return schema.PromptResponse(stop_reason=reason, usage=usage_of(self.session))

    def cancel(self) -> None:
        self._interrupt()
        for task in self._prompting:
            task.cancel()

    async def close(self) -> None:
        self.cancel()
        self._chores.cancel()
        await asyncio.gather(*self._chores.running, return_exceptions=True)
        await self.session.close()
        await self._settled()
        self._following.cancel()

    async def _send(self, blocks: list[Any]) -> bool:
        begun = self._beginning
        if not begun or (begun.done() and (begun.exception() or not begun.result())):
            begun = self._beginning = self._chores.start(self._begin())
        if not await asyncio.shield(begun):
            return False
        for problem in self.session.config.reload_settings().broken:
            await self._editor.say(f"{problem} The settings stay as they were.")
        if text := await commands.send(self.session, await asyncio.to_thread(submission_of, blocks, self.session)):
            await self._editor.say(fenced(text))
        return True

    async def _begin(self) -> bool:
        """Trust is asked for with the first prompt, since a request must name a session that the editor knows."""
        if not (old := self.session).config.trusted:
            if not (config := await settle_trust(self._editor, old.config)):
                return False
            if config is not old.config:
                await old.close()
                self._go_on_in(Session(config, old.log))
            self._chores.start(self._learn_commands())
        await self.session.check_sandbox()
        for warning in self.session.warnings():
            self.session.notify(warning)
        return True

    def _go_on_in(self, session: Session) -> None:
        self._following.cancel()
        self.session, self._following = session, asyncio.create_task(self._follow(session))
        session.notify(events.StatusChanged())
        for option, value in self._chosen.items():
            try:
                set_option(session, option, value)
            except PitonError as error:
                session.notify(events.Notice(f"This folder's settings rule out {value}. {error}", "warning"))

    async def _greet(self) -> None:
        await asyncio.sleep(GREETING_DELAY_SECONDS)
        await self._show_controls()
        if self.session.config.trusted:  # otherwise no server or hook starts until the question is answered
            await self._learn_commands()

    async def _learn_commands(self) -> None:
        await learn_commands(self.session)
        await self._show_controls()

    def _interrupt(self) -> None:
        self.session.drain_queue()
        self.session.interrupt()

    async def _settled(self) -> events.TurnEnded | None:
        self._waiting.append(waiting := asyncio.get_running_loop().create_future())
        self.session.notify(events.StatusChanged())  # without a turn, nothing else would end the wait
        return await waiting

    async def _follow(self, session: Session) -> None:
        stream, last = session.events(), None
        while True:
            try:
                await self._take(event := await anext(stream))
                last = event if isinstance(event, events.TurnEnded) else last
            except Exception as error:  # it costs this turn, and not the editor's other sessions
                logger.exception("crashed")
                last = events.TurnEnded("model_error", f"Piton failed ({type(error).__name__}: {error}).")
                stream = session.events()
            if not (session.busy or session.has_events):
                for waiting in self._waiting:
                    if not waiting.done():
                        waiting.set_result(last)
                self._waiting, last = [], None

    async def _take(self, event: events.Event) -> None:
        if isinstance(event, events.Question):
            self._asking[event.question_id] = self._chores.start(self._ask(event))
        elif isinstance(event, events.QuestionClosed):
            self._asking.pop(event.question_id).cancel()
        elif not (isinstance(event, events.Notice) and event.level == "error" and self._prompting):  # that is its error
            await self._transcript.show(event, self.session.config)
        if isinstance(event, CHANGE_THE_CONTROLS):
            await self._show_controls()

    async def _ask(self, question: events.Question) -> None:
        answer, has_card = NO, question.call_id in self._transcript.open_calls
        try:
            answer = await ask(self._editor, question, self.session.config.project.cwd, has_card=has_card)
        finally:
            self.session.answer(question.question_id, answer)

    async def _show_controls(self) -> None:
        for update in state_of(self.session):
            if update != self._shown.get(type(update), NO_PLAN):
                self._shown[type(update)] = update
                await self._editor.update(update)


def _stop_reason(ended: events.TurnEnded | None) -> Any:
    """A rejected call ends a turn too, but only the editor cancels one."""
    if not ended or ended.reason in ("completed", "aborted_tools", "aborted_streaming"):
        return "end_turn"
    if ended.reason == "max_turns":
        return "max_turn_requests"
    raise RequestError(AUTH_REQUIRED, ended.text) if ended.api_status == 401 else PitonError(ended.text)

"""What hooks have to do with the screen: showing those that are awaited, and Notification."""

from __future__ import annotations

import asyncio

from ...engine import events
from ...engine.agent_hooks import follow_session
from ...engine.hooks.runs import HookAwaited, TerminalSequence
from ...engine.session import Session
from .stage import Stage

QUESTION_SECONDS, IDLE_SECONDS = 6, 60
UNTIL_REPLACED_SECONDS = 10**6


class HookSigns:
    def __init__(self, stage: Stage, session: Session) -> None:
        self._stage, self._agent = stage, session.agent
        self._timers: dict[str, asyncio.TimerHandle] = {}
        """By question, and under the empty name for the idle prompt."""

    def handle(self, event: events.Event) -> None:
        match event:
            case HookAwaited(text=text):
                self._stage.views.working.flash(text, UNTIL_REPLACED_SECONDS, "inactive")
            case TerminalSequence(sequence=sequence):
                self._stage.write(sequence)
            case events.ConversationChanged() if self._agent.extensions:
                follow_session(self._agent)
            case events.Question(question_id=name, tool=tool) if not isinstance(event, events.ServerAsked):
                self._notify_later(
                    name, QUESTION_SECONDS, "permission_prompt", f"Piton needs your permission to use {tool}"
                )
            case events.QuestionClosed(question_id=name):
                self._cancel(name)
            case events.TurnStarted(agent="main"):
                self._cancel("")
            case events.TurnEnded(agent="main"):
                self._notify_later("", IDLE_SECONDS, "idle_prompt", "Piton is waiting for your input")
            case _:
                pass

    def leave(self) -> None:
        """For another session."""
        self._agent.hooks.end_reason = "resume"
        for name in list(self._timers):
            self._cancel(name)

    def _notify_later(self, name: str, seconds: float, kind: str, message: str) -> None:
        last_key = self._stage.last_key

        def notify() -> None:
            if name or self._stage.last_key == last_key:
                self._agent.hooks.announce("Notification", notification_type=kind, message=message, title="Piton")

        self._cancel(name)
        self._timers[name] = asyncio.get_running_loop().call_later(seconds, notify)

    def _cancel(self, name: str) -> None:
        if timer := self._timers.pop(name, None):
            timer.cancel()

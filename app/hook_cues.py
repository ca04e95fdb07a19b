"""The hooks that only a front end with a user can set off: Notification, and those of a changed conversation."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from ..engine import events
from ..engine.agent_hooks import follow_session
from ..engine.session import Session

QUESTION_SECONDS, IDLE_SECONDS = 6, 60


class HookCues:
    def __init__(self, session: Session, last_key: Callable[[], float]) -> None:
        self._agent, self._last_key = session.agent, last_key
        self._timers: dict[str, asyncio.TimerHandle] = {}
        """By question, and under the empty name for the idle prompt."""

    def handle(self, event: events.Event) -> None:
        match event:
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
        last_key = self._last_key()

        def notify() -> None:
            if name or self._last_key() == last_key:
                self._agent.hooks.announce("Notification", notification_type=kind, message=message, title="Piton")

        self._cancel(name)
        self._timers[name] = asyncio.get_running_loop().call_later(seconds, notify)

    def _cancel(self, name: str) -> None:
        if timer := self._timers.pop(name, None):
            timer.cancel()

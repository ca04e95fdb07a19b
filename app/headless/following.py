"""Follow a session without a user until its prompt, and the turns that background work starts, are done."""

from __future__ import annotations

import asyncio
import sys
from contextlib import suppress

from ...engine.environment import number
from ...engine.events import Event, Notice, Retrying, TasksChanged, TurnEnded
from ...engine.session import Session
from ..launch import say

CEILING = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"
DEFAULT_CEILING_MS = 600_000


class Follower:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._is_interrupted = False
        self._last: TurnEnded | None = None

    def interrupt(self) -> None:
        self._is_interrupted = True
        self._session.interrupt()
        self._session.notify(TasksChanged())  # between turns nothing else would end the wait

    async def last_turn(self) -> TurnEnded:
        session, loop = self._session, asyncio.get_running_loop()
        seconds = number(session.config.env, CEILING, DEFAULT_CEILING_MS) / 1000
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as ceiling:
                async for event in session.events():
                    self._take(event)
                    if self._last and self._last.reason != "completed":
                        return self._last
                    if session.busy or session.has_events or not self._last:
                        ceiling.reschedule(None if session.busy else ceiling.when())
                    elif self._is_interrupted or not any(task.is_awaited for task in session.agent.tasks.running):
                        return self._last
                    elif seconds and ceiling.when() is None and not self._has_a_loop():
                        ceiling.reschedule(loop.time() + seconds)
        say(f"piton: background work still ran after {seconds:g}s, so it was stopped. See {CEILING}.", sys.stderr)
        assert self._last
        return self._last

    def _has_a_loop(self) -> bool:
        """The user asked for its waits, however long."""
        return any(task.is_awaited and not task.is_work for task in self._session.agent.tasks.running)

    def _take(self, event: Event) -> None:
        if isinstance(event, TurnEnded) and event.agent == "main":
            event.denials[:0] = self._last.denials if self._last else []
            self._last = event
        elif isinstance(event, Retrying):
            wait = f"Retrying in {event.delay:.1f}s ({event.attempt}/{event.max_retries})."
            say(f"piton: {event.cause.rstrip('.')}. {wait}", sys.stderr)
        elif isinstance(event, Notice) and event.level != "error":  # an error becomes the result
            say(f"piton: {event.text}", sys.stderr)

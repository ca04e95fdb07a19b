"""`awaySummaryEnabled`: a recap for someone who has left a finished turn alone."""

from __future__ import annotations

import asyncio
import time

from ...engine import events
from ...engine.session import Session
from ..commands.reports import recap_text
from .stage import Stage

AWAY_SECONDS = 180  # less than the prompt cache lives, so that the request is cheap


class Away:
    def __init__(self, stage: Stage, session: Session) -> None:
        self._stage, self._session = stage, session
        self._timer: asyncio.TimerHandle | None = None

    def handle(self, event: events.Event) -> None:
        if isinstance(event, events.TurnStarted | events.ConversationChanged):
            self.leave()
        elif isinstance(event, events.TurnEnded) and event.reason == "completed" and event.requests:
            self._timer = asyncio.get_running_loop().call_later(AWAY_SECONDS, self._check, time.monotonic())

    def leave(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _check(self, since: float) -> None:
        stage = self._stage
        if self._session.config.settings.get("awaySummaryEnabled") and stage.last_key < since and not stage.has_focus:
            stage.run(self._tell(), lambda why: None, holds_keys=False)

    async def _tell(self) -> None:
        recap = await recap_text(self._session)
        if not self._session.busy:
            self._session.notify(events.Notice(recap))

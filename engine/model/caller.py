"""Get one whole reply, retrying what waiting can cure."""

from __future__ import annotations

import asyncio
import itertools
import random
import time
from contextlib import aclosing

from ..data import Json
from ..events import Emit, Notice, ReplyDiscarded, RequestStarted, Retrying
from .provider import ModelError, Provider
from .reply import Reply

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 32
LONGEST_ASKED_DELAY_SECONDS = 3600


class ModelCall:
    def __init__(self, provider: Provider, emit: Emit, max_retries: int) -> None:
        self._provider = provider
        self._emit = emit
        self._max_retries = max_retries
        self.reply = Reply()
        """As far as it has come, for a caller that is interrupted."""
        self.seconds = 0.0

    async def run(self, request: Json) -> Reply:
        for attempt in itertools.count(1):
            try:
                await self._receive(request)
                break
            except ModelError as error:
                delay = _delay(error, attempt, self.reply.started)
                self.reply = Reply()
                self._emit(ReplyDiscarded())
                if "speed" in request and error.status in (429, 529):  # fast mode has limits of its own
                    request = {key: value for key, value in request.items() if key != "speed"}
                    self._emit(Notice("Fast mode is at its limit, so this reply comes at the usual speed and price."))
                    continue
                if not error.retryable or attempt > self._max_retries or delay > LONGEST_ASKED_DELAY_SECONDS:
                    raise
                self._emit(Retrying(attempt, self._max_retries, delay, error.cause))
                await asyncio.sleep(delay)
        return self.reply

    async def _receive(self, request: Json) -> None:
        self._emit(RequestStarted())
        started = time.monotonic()
        try:
            async with aclosing(self._provider.stream(request)) as events:
                async for event in events:
                    if shown := self.reply.take(event):
                        self._emit(shown)
        finally:
            self.seconds += time.monotonic() - started
        if not self.reply.complete:
            raise ModelError("The reply ended early", retryable=True)


def _delay(error: ModelError, attempt: int, reply_started: bool) -> float:
    if error.retry_after is not None:
        return error.retry_after
    if error.connection_lost and attempt == 1 and not reply_started:
        return 0  # most likely a kept-alive connection that the server had closed
    return min(FIRST_DELAY_SECONDS * 2 ** min(attempt - 1, 10), LONGEST_DELAY_SECONDS) * random.uniform(0.8, 1)

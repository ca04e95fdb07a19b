"""Get one whole reply, retrying what waiting can cure and turning to another model for what it cannot."""

from __future__ import annotations

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from ..data import Json
from ..events import Emit, Notice, ReplyDiscarded, RequestStarted, Retrying, StreamRelayed
from .batching import in_batches
from .catalogue import Model
from .learning import Learning
from .provider import ModelError, Provider
from .reply import Reply

logger = logging.getLogger(__name__)

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 32
LONGEST_ASKED_DELAY_SECONDS = 3600
# Another model has no cached prompt, so a short overload is worth sitting out.
RETRIES_BEFORE_FALLBACK = 2
LONGEST_DELAY_BEFORE_FALLBACK = 10

StandIn = Callable[[Model, ModelError | Reply], Awaitable[Model | None]]
"""Names the model that takes over from one that failed or refused, if any does."""


class ModelCall:
    def __init__(
        self,
        provider: Provider,
        model: Model,
        build: Callable[[Model], Json],
        emit: Emit,
        max_retries: int,
        learning: Learning,
        stand_in: StandIn | None,
    ) -> None:
        self._provider, self._build, self._emit, self._max_retries = provider, build, emit, max_retries
        self._learning, self._stand_in = learning, stand_in
        self.reply = Reply()
        """As far as it has come, for a caller that is interrupted."""
        self.seconds, self.attempts = 0.0, 0
        self.relays_stream = False
        self._turn_to(model)

    async def run(self) -> Reply:
        """Afterwards `model` and `request` are those of the last attempt."""
        while True:
            try:
                await self._receive()
            except ModelError as error:
                logger.debug("%s failed: status %s, retryable %s", self.model.id, error.status, error.retryable)
                await self._recover(error)
                continue
            if self.reply.stop_reason != "refusal" or not await self._hand_over(self.reply):
                await self._learning.review(self.model, self.request, self.reply.usage)
                return self.reply
            self._discard()

    async def _receive(self) -> None:
        self._learning.check_fit(self.model, self.request)
        self._emit(RequestStarted())
        self.attempts += 1
        started = time.monotonic()
        try:
            async with aclosing(self._provider.stream(self.request)) as stream, aclosing(in_batches(stream)) as events:
                async for event in events:
                    if self.relays_stream:
                        self._emit(StreamRelayed(event))
                    if shown := self.reply.take(event):
                        self._emit(shown)
        except ModelError:
            if not self.reply.complete:  # a connection that drops after the last event has cost nothing
                raise
        finally:
            self.seconds += time.monotonic() - started
        if not self.reply.complete:
            raise ModelError("The reply ended early", retryable=True)
        logger.debug("%s stopped with %s after %.2f s", self.model.id, self.reply.stop_reason, self.seconds)

    async def _recover(self, error: ModelError) -> None:
        """Get ready for another attempt, or raise the error."""
        self._failures += 1
        delay = _delay(error, self._failures, self.reply.started)
        self._discard()
        if "speed" in self.request and error.status in (429, 529):  # fast mode has limits of its own
            self.request = {key: value for key, value in self.request.items() if key != "speed"}
            return self._emit(Notice("Fast mode is at its limit, so this reply comes at the usual speed and price."))
        if plainer := self._learning.without_rejected(self.model, error):
            return self._turn_to(plainer)
        may_retry = error.retryable and self._failures <= self._max_retries
        is_brief = may_retry and self._failures <= RETRIES_BEFORE_FALLBACK and delay <= LONGEST_DELAY_BEFORE_FALLBACK
        if error.unavailable and not is_brief and await self._hand_over(error):
            return None
        if may_retry and delay > LONGEST_ASKED_DELAY_SECONDS:
            error.advice = f"The server asks for a wait of {delay / 3600:.1f} hours."
        if not may_retry or delay > LONGEST_ASKED_DELAY_SECONDS:
            self._learning.doubt(self.model)
            raise error
        logger.debug("retry %d of %d in %.1f s", self._failures, self._max_retries, delay)
        self._emit(Retrying(self._failures, self._max_retries, delay, error.cause, error.status))
        return await asyncio.sleep(delay)

    async def _hand_over(self, outcome: ModelError | Reply) -> bool:
        if other := self._stand_in and await self._stand_in(self.model, outcome):
            self._turn_to(other)
        return bool(other)

    def _turn_to(self, model: Model) -> None:
        self.model, self.request, self._failures = model, self._build(model), 0

    def _discard(self) -> None:
        self.reply = Reply()
        self._emit(ReplyDiscarded())


def _delay(error: ModelError, attempt: int, reply_started: bool) -> float:
    if error.retry_after is not None:
        return error.retry_after
    if error.connection_lost and attempt == 1 and not reply_started:
        return 0  # most likely a kept-alive connection that the server had closed
    return min(FIRST_DELAY_SECONDS * 2 ** min(attempt - 1, 10), LONGEST_DELAY_SECONDS) * random.uniform(0.8, 1)

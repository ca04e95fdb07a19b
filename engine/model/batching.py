"""Waking for each delta of a fast stream costs more than reading it, so a long reply is read in batches."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator

from ..data import Json

# Neither a reply that is over sooner, nor one with fewer deltas than batches, is held up.
START_SECONDS = 0.5
BATCH_SECONDS = 1 / 60
# An event that took longer than this to come was not in the last batch.
WAITED_SECONDS = 0.001


async def in_batches(events: AsyncIterator[Json]) -> AsyncGenerator[Json]:
    asked, due = time.monotonic(), 0.0
    async for event in events:
        now = time.monotonic()
        if not due:
            due = now + START_SECONDS
        elif now - asked > WAITED_SECONDS and now > due - BATCH_SECONDS and event.get("type") == "content_block_delta":
            await asyncio.sleep(due - now)
            due = max(due, now) + BATCH_SECONDS
        yield event
        asked = time.monotonic()

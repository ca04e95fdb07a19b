"""Subagents take turns at reading their replies.

A key needs several rounds of the event loop to be painted, and each round would otherwise serve every stream.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from ...data import Json
from ...model.provider import Provider


class Paced:
    """All that share `turn` take one event between them in each round."""

    def __init__(self, provider: Provider, turn: asyncio.Lock) -> None:
        self._provider, self._turn = provider, turn

    async def stream(self, request: Json) -> AsyncGenerator[Json]:
        async with aclosing(self._provider.stream(request)) as events:
            async for event in events:
                yield event
                async with self._turn:
                    await asyncio.sleep(0)

    async def describe(self, model_id: str) -> Json | None:
        return await self._provider.describe(model_id)

    async def close(self) -> None:
        """The provider is the main agent's."""

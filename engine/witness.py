"""Where telemetry is shown what a session and its subagents do. Without telemetry, nothing comes of it."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agent import Agent
    from .model.caller import ModelCall
    from .tools.call import Call


class Witness:
    def request(self, agent: Agent, call: ModelCall, *, is_aside: bool = False) -> AbstractContextManager[None]:
        """Around its run."""
        return nullcontext()

    def tool_call(self, agent: Agent, call: Call) -> None:
        """Once it has its result."""

    async def close(self) -> None:
        pass

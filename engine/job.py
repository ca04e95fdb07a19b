"""Something that a session does between TurnStarted and TurnEnded, and that Esc can stop."""

from __future__ import annotations

import asyncio
import time

from .agent import Agent
from .agent_hooks import connect
from .compaction import Stretch, compact
from .data import PitonError
from .events import TurnEnded, TurnStarted
from .hooks.deferral import Deferred
from .hooks.hooks import Halted
from .limits import LimitReached
from .model.provider import ModelError


class Job:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._result = TurnEnded("completed")
        self._interrupted = False
        self._task: asyncio.Task[object] | None = None

    def interrupt(self) -> None:
        if not self._interrupted and self._task:
            self._task.cancel()
        self._interrupted = True

    async def run(self) -> TurnEnded:
        agent, result, started = self._agent, self._result, time.monotonic()
        self._task = asyncio.current_task()
        agent.emit(TurnStarted())
        agent.in_turn = True
        connect(agent)
        agent.log_notes()
        self._begin()
        try:
            if self._interrupted:
                raise asyncio.CancelledError
            await self._work()
        except asyncio.CancelledError:
            if not self._interrupted:
                raise
            result.reason = "aborted_streaming"
            self._stopped()
        except Deferred as deferred:
            result.reason, result.stop_reason, result.deferred = "tool_deferred", "tool_deferred", deferred.call
        except Halted as halt:
            result.text = str(halt)
            agent.announce(f"A hook ended the turn: {halt}", "warning")
        except PitonError as error:
            result.reason, result.text = error.reason if isinstance(error, LimitReached) else "model_error", str(error)
            if isinstance(error, ModelError):
                agent.models.connection = f"the last request failed: {error.cause}"
                result.reason, result.api_status = "prompt_too_long" if error.too_long else "api_error", error.status
            agent.announce(result.text, "error")
        self._task, agent.in_turn, agent.last_ending = None, False, result.reason
        agent.is_woken &= result.reason == "completed"  # after Esc or a fault, news waits for the next prompt
        for extension in agent.extensions:
            extension.end_turn(agent)
        agent.models.drop_stand_ins()
        agent.log_notes()
        result.seconds = time.monotonic() - started
        return result

    def _begin(self) -> None:
        """What must be logged even if the job is stopped before it starts."""

    async def _work(self) -> None:
        raise NotImplementedError

    def _stopped(self) -> None:
        self._agent.announce("Interrupted.", "info")


class Compaction(Job):
    def __init__(self, agent: Agent, stretch: Stretch, focus: str) -> None:
        super().__init__(agent)
        self._stretch, self._focus = stretch, focus

    async def _work(self) -> None:
        await compact(self._agent, self._stretch, "manual", self._focus)

"""The witness of one session, with its subagents."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from uuid import uuid4

from .. import events
from ..agent import Agent
from ..agent_hooks import prompts_wait
from ..environment import is_on
from ..history.fold import last_model
from ..model.caller import ModelCall
from ..model.provider import ModelError
from ..witness import Witness
from .model_requests import REDACTED, ModelRequest
from .outlet import Outlet
from .tool_calls import report_call

if TYPE_CHECKING:
    from ..tools.call import Call


class Telemetry(Witness):
    def __init__(self, main: Agent) -> None:
        self._main, self._outlet = main, Outlet(main)
        self._mode = main.policy.mode
        self._counted: set[str] = set()
        self._compacting_since = 0.0

    def observe(self, event: events.Event) -> None:
        main, outlet = self._main, self._outlet
        match event:
            case events.TurnStarted() if main.log.session_id not in self._counted:
                self._counted.add(main.log.session_id)
                outlet.count("session.count", 1, {"start_type": "resume" if last_model(main.log.rows) else "fresh"})
            case events.PromptAdded(text):
                outlet.prompt_id = main.hooks.prompt_id if prompts_wait(main) else str(uuid4())
                is_shown = is_on(main.config.env, "OTEL_LOG_USER_PROMPTS")
                outlet.log("user_prompt", {"prompt_length": len(text), "prompt": text if is_shown else REDACTED})
            case events.TurnEnded():
                outlet.count("active_time.total", event.seconds, {"type": "cli"})
            case events.StatusChanged() if main.policy.mode != self._mode:
                outlet.log("permission_mode_changed", {"from_mode": self._mode, "to_mode": main.policy.mode})
                self._mode = main.policy.mode
            case events.Compacting() if not self._compacting_since:  # it comes again with each of its requests
                self._compacting_since = time.monotonic()
            case events.TurnStarted() | events.RequestStarted():
                self._compacting_since = 0.0
            case events.Compacted():
                took = round((time.monotonic() - self._compacting_since) * 1000)
                facts = {"trigger": main.log.rows[-1]["compactMetadata"]["trigger"], "pre_tokens": event.tokens_before}
                outlet.log("compaction", facts | {"success": "true", "duration_ms": took})
                self._compacting_since = 0.0

    @contextmanager
    def request(self, agent: Agent, call: ModelCall, *, is_aside: bool = False) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        except ModelError as error:
            ModelRequest(self._outlet, agent, call, is_aside).failed(error, time.monotonic() - started)
            raise
        finally:
            if call.reply.started:
                ModelRequest(self._outlet, agent, call, is_aside).answered()

    def tool_call(self, agent: Agent, call: Call) -> None:
        report_call(self._outlet, agent, call)

    async def close(self) -> None:
        await self._outlet.close()

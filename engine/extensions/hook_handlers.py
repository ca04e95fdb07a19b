"""The hooks that follow a session's life, and the kinds that need a model, a subagent or an MCP server."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from pathlib import Path

from ..agent import Agent
from ..agent_hooks import connect, follow_session
from ..extension import Extension
from ..hooks.watcher import Watcher
from ..plugins.active import active_plugins
from . import hook_evaluators


class HookHandlers(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self._watcher = Watcher(self.config, main.hooks)
        connect(main)
        main.hooks.runner.handlers |= hook_evaluators.HANDLERS

    async def start(self) -> None:
        await asyncio.to_thread(active_plugins, self.config)
        follow_session(self.main)
        self._watcher.follow()
        if self.config.flags.setup:  # the session may be closed as soon as it is ready
            await self.main.hooks.released()

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        for fields in agent.briefing.take_loaded():
            agent.hooks.announce("InstructionsLoaded", **fields)
        if agent is self.main:
            await self._watcher.follow_folder(agent.hooks.facts()["cwd"])
            self._watcher.follow()

    async def close(self) -> None:
        hooks = self.main.hooks
        await hooks.runner.close()
        reason = hooks.end_reason or ("prompt_input_exit" if self.main.attended else "other")
        await hooks.fire("SessionEnd", reason=reason)
        await hooks.runner.close()

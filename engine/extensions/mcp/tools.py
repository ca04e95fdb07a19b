"""A server's tool as one of Piton's."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import cached_property
from uuid import uuid4

from pydantic import ConfigDict

from ...agent import Agent
from ...data import Json, PitonError, ToolView, defused
from ...environment import number
from ...tasks import Task
from ...tools.base import RunningTool, ToolContext, ToolError, ToolInput, ToolResult
from ...tools.registry import definition
from .calling import call_tool
from .output import Output
from .schemas import Offer
from .server import Server

BACKGROUND_AFTER_MS = 120_000


class Arguments(ToolInput):
    # The server checks them against its own schema.
    model_config = ConfigDict(extra="allow")


class ServerTool(RunningTool[Arguments]):
    input_model = Arguments

    def __init__(self, agent: Agent, server: Server, offer: Offer, defers: bool) -> None:
        self._agent, self._server, self._offer = agent, server, offer
        self.name, self.description, self.schema = offer.name, offer.description, offer.schema
        self.kind = "confirm" if offer.meta.get("anthropic/requiresUserInteraction") is True else "use"
        self.is_deferred = defers and not (server.entry.spec.alwaysLoad or offer.meta.get("anthropic/alwaysLoad"))

    @cached_property
    def definition(self) -> Json:
        return definition(self)

    @property
    def changes_files(self) -> bool:
        return not self._offer.is_read_only

    @property
    def is_parallel(self) -> bool:
        return self._offer.is_read_only

    def target(self, args: Arguments, context: ToolContext) -> str:
        return self.name

    async def run(self, args: Arguments, context: ToolContext) -> ToolResult:
        def report(text: str) -> None:
            if is_waited_for:
                context.report_output(text)

        agent, is_waited_for = self._agent, True
        patience = number(agent.config.env, "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS", BACKGROUND_AFTER_MS) / 1000
        patience = patience if patience and agent.attended and agent.id == "main" else None
        work = asyncio.ensure_future(self._call(args.model_dump(), context, report))
        try:
            await asyncio.wait([work], timeout=patience)
            while not work.done() and self._server.dialogs:
                await asyncio.wait([work], timeout=patience)
        except asyncio.CancelledError:
            work.cancel()
            raise
        if work.done():
            return work.result()
        is_waited_for = False
        said = f"This is taking long, so it goes on as the task {self._to_background(work)}. You will get its result."
        return ToolResult(said, said, ToolView("goes on in the background"))

    async def _call(self, arguments: Json, context: ToolContext, report: Callable[[str], None]) -> ToolResult:
        try:
            reply = await call_tool(self._server, self._offer.own_name, arguments, report)
        except PitonError as error:
            raise ToolError(defused(str(error))) from error
        own_limit = self._offer.meta.get("anthropic/maxResultSizeChars")
        return await asyncio.to_thread(Output(self._agent.config, context.scratch).result, reply, own_limit)

    def _to_background(self, work: asyncio.Future[ToolResult]) -> str:
        async def stop(by_user: bool) -> None:
            work.cancel()
            await asyncio.wait([work])

        def ended(_: object) -> None:
            if work.cancelled():
                return agent.tasks.finish(task, "stopped")
            error = work.exception()
            agent.tasks.finish(task, "failed" if error or work.result().is_error else "completed")
            said = error or work.result().output
            return agent.wake(f"The task {task.id} ({self.name}) has {task.status}. The server's words:\n{said}")

        agent = self._agent
        agent.tasks.add(task := Task(f"m{uuid4().hex[:8]}", "tool", self.name, agent.id, stop))
        work.add_done_callback(ended)
        return task.id

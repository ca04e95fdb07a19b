"""A command or a WebSocket whose every line or frame is news for the agent."""

from __future__ import annotations

import asyncio
import importlib

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from ...agent import Agent
from ...data import Access, ToolView
from ...tools.base import RunningTool, ToolContext, ToolInput, ToolResult
from ...tools.shell_output import plain
from ...tools.shell_run import Run
from ...tools.shell_task import LAST_OUTPUT_CHARS, ShellTask, launch
from .feed import Feed

DEFAULT_MS, LONGEST_MS, LONGEST_UNATTENDED_MS = 300_000, 1_800_000, 600_000
LINE_BYTES = 500


class Socket(ToolInput):
    url: str
    protocols: list[str] | None = None


class MonitorInput(ToolInput):
    command: str | None = None
    ws: Socket | None = None
    description: str
    timeout_ms: int = Field(DEFAULT_MS, gt=0)
    allowed_domains: SkipJsonSchema[list[str] | None] = None

    @model_validator(mode="after")
    def _has_one_source(self) -> MonitorInput:
        if (self.command is None) == (self.ws is None):
            raise ValueError("give either command or ws")
        return self


class Monitor(RunningTool[MonitorInput]):
    name = "Monitor"
    kind = "run"
    description = """\
Watch something in the background for up to 30 minutes: each stdout line of the shell command, or each frame of the \
WebSocket, is sent to you, even after your turn. Print only what you would act on, unbuffered \
(grep --line-buffered); a flood ends it. For one result, use Bash's run_in_background."""
    input_model = MonitorInput

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def target(self, args: MonitorInput, context: ToolContext) -> str:
        return args.ws.url if args.ws else args.command or ""

    def access(self, args: MonitorInput, context: ToolContext) -> Access:
        return Access("confirm" if args.ws else "run", self.target(args, context))

    async def run(self, args: MonitorInput, context: ToolContext) -> ToolResult:
        agent = self._agent
        limit = min(args.timeout_ms, LONGEST_MS if agent.attended else LONGEST_UNATTENDED_MS)
        if args.ws:
            sockets = await asyncio.to_thread(importlib.import_module, ".sockets", __package__)
            feed: Feed = await sockets.watch(agent, args.ws.url, args.ws.protocols, args.description, context)
        else:
            feed = (await Watch.begin(agent, args.command or "", args.description, context)).feed
        feed.expire_in(limit / 1000)
        task_id = feed.reporter.task.id
        text = f"Watching as {task_id} for {limit / 1000:g}s. {feed.reporter.outlook}"
        return ToolResult(text, {"taskId": task_id, "timeoutMs": limit}, ToolView("watching"))


class Watch(ShellTask):
    noun = "Monitor"

    def __init__(self, agent: Agent, run: Run, command: str, description: str) -> None:
        super().__init__(agent, run, command, description)
        self.task.kind = "monitor"
        self.feed = Feed(self.reporter, run.job.stop, lambda: run.job.was_stopped)
        self._open_line = b""

    @classmethod
    async def begin(cls, agent: Agent, command: str, description: str, context: ToolContext) -> Watch:
        early: list[bytes] = []  # a sandboxed command can print before its start is confirmed
        listen = early.append
        run = await launch(command, context, agent, LAST_OUTPUT_CHARS, lambda data: listen(data))
        watch = cls(agent, run, command, description)
        watch.task.call_id = context.call_id
        watch.follow(context.shell)
        listen = watch._hear
        listen(b"".join(early))
        return watch

    def _hear(self, data: bytes) -> None:
        *lines, rest = (self._open_line + data).split(b"\n")
        self._open_line = rest[:LINE_BYTES]
        self.feed.add(plain(line[:LINE_BYTES].decode(errors="replace")) for line in lines)

    def _ended(self, code: int) -> None:
        self._hear(b"\n")
        if not self.feed.report_cut():
            super()._ended(code)

    def _last_words(self) -> str:
        """What is not sent yet or, after a failure, also what went to standard error."""
        unsent = self.feed.unsent
        has_failed = self.task.status == "failed" and len(unsent) < LAST_OUTPUT_CHARS
        return super()._last_words() if has_failed else unsent

"""A command whose every line of standard output is news for the agent."""

from __future__ import annotations

import asyncio
import time
from collections import deque

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ...agent import Agent
from ...data import ToolView
from ...tools.base import RunningTool, ToolContext, ToolInput, ToolResult
from ...tools.shell_output import plain
from ...tools.shell_run import Run
from ...tools.shell_task import LAST_OUTPUT_CHARS, ShellTask, launch

DEFAULT_MS, LONGEST_MS, LONGEST_UNATTENDED_MS = 300_000, 1_800_000, 600_000
GATHER_SECONDS = 0.2
LINE_BYTES = 500
# Each batch can cost a request, and each line takes room in the context.
FLOOD_SECONDS, FLOOD_BATCHES, FLOOD_LINES = 60, 20, 200


class MonitorInput(ToolInput):
    command: str
    description: str
    timeout_ms: int = Field(DEFAULT_MS, gt=0)
    allowed_domains: SkipJsonSchema[list[str] | None] = None


class Monitor(RunningTool[MonitorInput]):
    name = "Monitor"
    kind = "run"
    description = """\
Watch something in the background for up to 30 minutes: each stdout line of the shell command is sent to you, even \
after your turn. Print only what you would act on, unbuffered (grep --line-buffered); a flood ends it. \
For one result, use Bash's run_in_background."""
    input_model = MonitorInput

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def target(self, args: MonitorInput, context: ToolContext) -> str:
        return args.command

    async def run(self, args: MonitorInput, context: ToolContext) -> ToolResult:
        limit = min(args.timeout_ms, LONGEST_MS if self._agent.attended else LONGEST_UNATTENDED_MS)
        watch = await Watch.begin(self._agent, args.command, args.description, context)
        watch.expire_in(limit / 1000)
        text = f"Watching as {watch.task.id} for {limit / 1000:g}s. {watch.outlook}"
        return ToolResult(text, {"taskId": watch.task.id, "timeoutMs": limit}, ToolView("watching"))


class Watch(ShellTask):
    noun = "Monitor"

    def __init__(self, agent: Agent, run: Run, command: str, description: str) -> None:
        super().__init__(agent, run, command, description)
        self.task.kind = "monitor"
        self._open_line, self._lines = b"", list[str]()
        self._sent: deque[tuple[float, int]] = deque()
        self._is_gathering = False
        self._cut_short = ""

    @classmethod
    async def begin(cls, agent: Agent, command: str, description: str, context: ToolContext) -> Watch:
        early: list[bytes] = []  # a sandboxed command can print before its start is confirmed
        listen = early.append
        run = await launch(command, context, agent, LAST_OUTPUT_CHARS, lambda data: listen(data))
        watch = cls(agent, run, command, description)
        watch.follow(context.shell)
        listen = watch._feed
        listen(b"".join(early))
        return watch

    def expire_in(self, seconds: float) -> None:
        asyncio.get_running_loop().call_later(seconds, self._end_for, "reached its time limit")

    @property
    def _is_over(self) -> bool:
        return bool(self._cut_short) or self._run.job.was_stopped or self.task.status != "running"

    def _feed(self, data: bytes) -> None:
        if self._is_over:
            return
        *lines, rest = (self._open_line + data).split(b"\n")
        self._open_line = rest[:LINE_BYTES]
        self._lines += filter(str.strip, (plain(line[:LINE_BYTES].decode(errors="replace")) for line in lines))
        while self._sent and self._sent[0][0] < time.monotonic() - FLOOD_SECONDS:
            self._sent.popleft()
        lately = len(self._lines) + sum(count for _, count in self._sent)
        if self._lines and (lately > FLOOD_LINES or len(self._sent) >= FLOOD_BATCHES):
            self._end_for("was stopped for printing too much")
        elif self._lines and not self._is_gathering:
            self._is_gathering = True
            asyncio.get_running_loop().call_later(GATHER_SECONDS, self._send)

    def _send(self) -> None:
        self._is_gathering = False
        if not self._is_over:
            lines, self._lines = self._lines, []
            self._sent.append((time.monotonic(), len(lines)))
            more = f" (+{len(lines) - 1})" * (len(lines) > 1)
            self._owner.announce(f"{self.task.description}: {lines[0]}{more}", "info")
            self._tell("has news.", "\n".join(lines), wakes=True)

    def _end_for(self, reason: str) -> None:
        if not self._is_over:
            self._cut_short = reason
            self._run.job.stop()

    def _ended(self, code: int) -> None:
        self._feed(b"\n")
        if self._cut_short and self.task.status == "running":
            self._owner.tasks.finish(self.task, "stopped")
            self._report(self._cut_short, "\n".join(self._lines)[:LAST_OUTPUT_CHARS], wakes=True)
        else:
            super()._ended(code)

    def _last_words(self) -> str:
        """What is not sent yet or, after a failure, also what went to standard error."""
        unsent = "\n".join(self._lines)
        has_failed = self.task.status == "failed" and len(unsent) < LAST_OUTPUT_CHARS
        return super()._last_words() if has_failed else unsent

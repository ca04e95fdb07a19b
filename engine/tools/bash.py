"""The Bash tool: its input, its time limits, and when a command moves to the background."""

from __future__ import annotations

import asyncio
from contextlib import nullcontext, suppress

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ..data import Json
from ..environment import is_on, number
from ..tasks import Owner, allows_background
from .base import RunningTool, ToolContext, ToolError, ToolInput, ToolResult
from .bash_result import duration, ended, in_background, sizes
from .printed_files import note_printed_file
from .shell_run import Run
from .shell_task import ShellTask, launch

DEFAULT_TIMEOUT_MS = 120_000
MAX_TIMEOUT_MS = 600_000
UNATTENDED_MS, LONGEST_UNATTENDED_MS = 1_800_000, 7_200_000
SANDBOX_FIELDS: Json = {
    "dangerouslyDisableSandbox": {
        "type": "boolean",
        "description": "Run outside the sandbox, which needs approval. Only after the sandbox has blocked the command.",
    },
    "allowed_domains": {
        "type": "array",
        "items": {"type": "string"},
        "description": "Hosts that the command needs and the sandbox does not list yet.",
    },
}


class BashInput(ToolInput):
    command: str
    timeout: int | None = Field(None, gt=0, description="In milliseconds. Usually 120000 by default, 600000 at most.")
    description: str | None = Field(None, description="What it does, in a few plain words for the user.")
    run_in_background: bool = Field(False, description="Return at once. You are told when it ends.")
    # Offered, as SANDBOX_FIELDS, only while the sandbox is on.
    dangerouslyDisableSandbox: SkipJsonSchema[bool | None] = None
    allowed_domains: SkipJsonSchema[list[str] | None] = None


class Bash(RunningTool[BashInput]):
    name = "Bash"
    kind = "run"
    description = """\
Run a shell command and get its output, stdout and stderr together. Use it for tests, builds, git and other programs.
- For files use Read, Edit, Write, Grep and Glob, not cat, sed, echo, grep or find: they need fewer approvals, and \
the user sees a diff.
- Read-only commands run unasked, and so do pipes and && chains whose every part is allowed. Keep them plain.
- The directory carries over between calls, so do not start with `cd`. Variables do not carry over.
- There is no stdin or terminal, so prompts and editors fail. Pass flags such as -y or -m.
- Quote paths with spaces, and patterns. Single quotes keep $ and backticks literal.
- Long output is saved to a file and you get its start and end, so do not pipe to head or tail.
- At its timeout a command moves to the background. Start servers and watchers with run_in_background, not `&`."""
    input_model = BashInput

    def __init__(self, owner: Owner | None = None, *, wakes: bool = True) -> None:
        """Without an owner, a command is nobody's task: none hears of its end, and its timeout kills it."""
        self._owner, self._wakes = owner, wakes

    def target(self, args: BashInput, context: ToolContext) -> str:
        return args.command

    async def run(self, args: BashInput, context: ToolContext) -> ToolResult:
        if args.run_in_background and is_on(context.env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"):
            raise ToolError("Background commands are turned off here. Run it without run_in_background.")
        owner = self._owner
        run = await launch(args.command, context, owner, sizes(context)[1])
        task = ShellTask(owner, run, args.command, args.description, wakes=self._wakes) if owner else None
        if task:
            task.task.call_id = context.call_id
        if not args.run_in_background:
            return await _wait(args, context, run, task if owner and allows_background(owner.config) else None)
        if task:
            task.task.is_awaited = False
        return _detached("Running in the background", args, context, run, task)


async def _wait(args: BashInput, context: ToolContext, run: Run, task: ShellTask | None) -> ToolResult:
    """`task` is given if it may move to the background."""
    default = number(context.env, "BASH_DEFAULT_TIMEOUT_MS") or DEFAULT_TIMEOUT_MS
    ceiling = max(number(context.env, "BASH_MAX_TIMEOUT_MS") or MAX_TIMEOUT_MS, default)
    timeout, code = min(args.timeout or default, ceiling), None
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout / 1000) as deadline:
                with task.in_foreground(deadline) if task else nullcontext():
                    code = await run.job.wait()
        if code is None and task and task.is_sent_back:
            return _detached("The user moved it to the background", args, context, run, task, backgroundedByUser=True)
        if code is None and task and args.command.split()[0] != "sleep":
            lead = f"Not done after {duration(timeout)}, so it goes on in the background"
            return _detached(lead, args, context, run, task, timedOutAfterMs=timeout)
        folder = context.shell.cwd
        result = ended(args.command, context, run.output, await context.shell.finish(run, code), timeout, ceiling)
    except asyncio.CancelledError:
        try:
            await run.job.stop()
        finally:
            run.release()
        raise
    run.release()
    await asyncio.to_thread(note_printed_file, args.command, folder, str(result.content), context)
    return result


def _detached(
    lead: str, args: BashInput, context: ToolContext, run: Run, task: ShellTask | None, **fields: object
) -> ToolResult:
    if task:
        task.follow(context.shell)
        if not task.reporter.owner.attended:
            task.end_after(min(max(args.timeout or 0, UNATTENDED_MS), LONGEST_UNATTENDED_MS) / 1000)
    else:
        context.shell.detach(run)
    return in_background(lead, run, task.reporter.outlook if task else "", context, **fields)

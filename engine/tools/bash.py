"""The Bash tool: its input, its limits, and how a result is put to the model."""

from __future__ import annotations

import asyncio
import re
from contextlib import nullcontext, suppress

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ..data import Json, ToolView
from ..environment import is_on, number
from ..tasks import Owner, allows_background
from .base import RunningTool, ToolContext, ToolError, ToolInput, ToolResult
from .printed_files import note_printed_file
from .shell import Ending
from .shell_output import Output
from .shell_run import Run
from .shell_status import meaning_of_exit_one
from .shell_task import ShellTask, launch

DEFAULT_TIMEOUT_MS = 120_000
MAX_TIMEOUT_MS = 600_000
UNATTENDED_MS, LONGEST_UNATTENDED_MS = 1_800_000, 7_200_000
INLINE_CHARS = 30_000
MAX_INLINE_CHARS = 128_000
MAX_WINDOW_CHARS = 150_000
FAILURE_CHARS = 10_000
PREVIEW_CHARS = 2_000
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
SANDBOX_SIGNS = re.compile(
    r"read-only file system|permission denied|operation not permitted|resource busy|cross-device link"
    r"|network is unreachable|could not resolve|name resolution|connection refused|(?:failed to|couldn't) connect"
    r"|\bE(?:ROFS|ACCES|PERM|BUSY|NETUNREACH|AI_AGAIN|CONNREFUSED)\b",
    re.IGNORECASE,
)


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
        run = await launch(args.command, context, owner, _sizes(context)[1])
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
            lead = f"Not done after {_duration(timeout)}, so it goes on in the background"
            return _detached(lead, args, context, run, task, timedOutAfterMs=timeout)
        folder = context.shell.cwd
        result = _result(args, context, run.output, await context.shell.finish(run, code), timeout, ceiling)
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
    output = run.output
    if task:
        task.follow(context.shell)
        if not task.reporter.owner.attended:
            task.end_after(min(max(args.timeout or 0, UNATTENDED_MS), LONGEST_UNATTENDED_MS) / 1000)
    else:
        context.shell.detach(run)
    so_far = output.excerpt(PREVIEW_CHARS)
    lines = [
        f"{lead} as {output.path.stem}. Read {output.path} for its output. "
        f"To stop it, use TaskStop or run: {run.stop_command}",
        task.reporter.outlook if task else "",
        "Other commands may not reach its ports. To try a server, start it and its client in one command."
        * bool(context.sandbox),
        f"That file could not be written: {output.save_problem}." * bool(output.save_problem),
        f"Its output so far:\n{so_far}" * bool(so_far),
    ]
    structured = _structured(so_far, backgroundTaskId=output.path.stem, **fields)
    return ToolResult("\n".join(filter(None, lines)), structured, ToolView("in the background", so_far))


def _result(
    args: BashInput, context: ToolContext, output: Output, ending: Ending, timeout: int, ceiling: int
) -> ToolResult:
    inline, window = _sizes(context)
    output.finish()
    body = output.excerpt(window)
    meaning = meaning_of_exit_one(args.command, body) if ending.code == 1 else None
    summary, verdict = ("", f"{meaning} (exit code 1)") if meaning else _verdict(ending, timeout, ceiling)
    failed = bool(summary)
    blocked = "\n".join(ending.refusals)
    advice = _sandbox_advice(context) if blocked or (failed and SANDBOX_SIGNS.search(body)) else ""
    limit = min(inline, FAILURE_CHARS) if failed else inline
    structured = _structured(body, stderr=ending.note, interrupted=ending.timed_out or ending.flooded)
    shown, saved = body, ""
    if output.length > limit:
        output.save()
        shown = output.excerpt(limit if failed else min(limit, PREVIEW_CHARS))
        saved = _saved_note(output)
        if output.saved_bytes:
            structured |= {"persistedOutputPath": str(output.path), "persistedOutputSize": output.saved_bytes}
    if meaning:
        structured["returnCodeInterpretation"] = meaning
    if ending.timed_out:
        structured["timedOutAfterMs"] = timeout
    text = "\n".join(filter(str.strip, (verdict, shown, saved, blocked, advice, ending.note))) or "(no output)"
    return ToolResult(
        text, structured, ToolView(summary, "\n".join(filter(None, (body, blocked, ending.note)))), failed
    )


def _verdict(ending: Ending, timeout: int, ceiling: int) -> tuple[str, str]:
    """What went wrong, for the user and for the model."""
    if ending.flooded:
        return "too much output", f"Exit code {ending.code}. The command was killed for printing more than 5 GB."
    if ending.timed_out:
        summary = f"timed out after {_duration(timeout)}"
        advice = f"If it needs longer, raise `timeout` (at most {ceiling} ms) or use `run_in_background`."
        return summary, f"The command {summary} and was killed. {advice}"
    return (f"exit {ending.code}", f"Exit code {ending.code}") if ending.code else ("", "")


def _sandbox_advice(context: ToolContext) -> str:
    if not context.sandbox:
        return ""
    way_out = (
        "If it must run outside, run it again with `dangerouslyDisableSandbox`."
        if context.sandbox.allows_escape
        else "It cannot run outside. If it needs more, tell the user, who can change the sandbox settings."
    )
    return (
        "The command ran in the sandbox, which may be the cause: it can write only the working directories and "
        f"$TMPDIR, less their config files, and cannot reach denied files, Unix sockets or unlisted hosts. {way_out}"
    )


def _saved_note(output: Output) -> str:
    if not output.saved_bytes:
        return f"The whole output could not be saved to {output.path}: {output.save_problem}."
    caveat = f" ({output.save_problem})" if output.save_problem else ""
    return f"The output has {output.length:,} characters. Read or Grep the rest in {output.path}{caveat}"


def _sizes(context: ToolContext) -> tuple[int, int]:
    """How many characters the model gets inline, and how many the screen and scripts get."""
    setting = context.shell.inline_limit
    if setting and setting > 0:
        inline = min(setting, MAX_INLINE_CHARS)
        return inline, max(inline, INLINE_CHARS)
    return INLINE_CHARS, min(max(number(context.env, "BASH_MAX_OUTPUT_LENGTH"), INLINE_CHARS), MAX_WINDOW_CHARS)


def _structured(stdout: str, **fields: object) -> Json:
    return {"stdout": stdout, "stderr": "", "interrupted": False, "isImage": False, **fields}


def _duration(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return " ".join(part for part, size in ((f"{minutes}m", minutes), (f"{rest / 1000:g}s", rest)) if size)

"""The Bash tool: its input, its limits, and how a result is put to the model."""

from __future__ import annotations

import re
from contextlib import closing
from uuid import uuid4

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ..data import Json, ToolView
from ..environment import is_on, number
from .base import RunningTool, ToolContext, ToolError, ToolInput, ToolResult
from .shell import Ending, ShellError
from .shell_output import Output
from .shell_status import meaning_of_exit_one

DEFAULT_TIMEOUT_MS = 120_000
MAX_TIMEOUT_MS = 600_000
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
    run_in_background: bool = Field(False, description="Return at once; output goes to a file that you can Read.")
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
- A command is killed at its timeout. Start servers and watchers with run_in_background, not `&`."""
    input_model = BashInput

    def target(self, args: BashInput, context: ToolContext) -> str:
        return args.command

    async def run(self, args: BashInput, context: ToolContext) -> ToolResult:
        if "\0" in args.command:
            raise ToolError("The command holds a NUL character, which no shell accepts. Use printf '\\0' to make one.")
        if not args.command.strip():
            raise ToolError("The command is empty. Send the text to run in `command`.")
        try:
            return await (_start if args.run_in_background else _run)(args, context)
        except ShellError as error:
            raise ToolError(str(error)) from error


async def _start(args: BashInput, context: ToolContext) -> ToolResult:
    if is_on(context.env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"):
        raise ToolError("Background commands are turned off here. Run it without run_in_background.")
    task = f"b{uuid4().hex[:8]}"
    output = Output(context.scratch / f"{task}.output", INLINE_CHARS)
    stop = await context.shell.run_in_background(args.command, output, context.sandbox)
    text = (
        f"Running in the background as {task}. Read {output.path} for its output; the exit code is added there when "
        f"it ends, and you get no other notice. To stop it, run: {stop}"
    )
    if context.sandbox:
        text += "\nOther commands may not reach its ports. To try a server, start it and its client in one command."
    if output.save_problem:
        text += f"\nThat file could not be written: {output.save_problem}."
    return ToolResult(text, _structured("", backgroundTaskId=task), ToolView("in the background"))


async def _run(args: BashInput, context: ToolContext) -> ToolResult:
    default = number(context.env, "BASH_DEFAULT_TIMEOUT_MS") or DEFAULT_TIMEOUT_MS
    ceiling = max(number(context.env, "BASH_MAX_TIMEOUT_MS") or MAX_TIMEOUT_MS, default)
    timeout = min(args.timeout or default, ceiling)
    inline, window = _sizes(context)
    with closing(Output(context.scratch / f"bash-{uuid4().hex[:8]}.output", window, context.report_output)) as output:
        ending = await context.shell.run(args.command, output, timeout / 1000, context.sandbox)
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

"""How a command's output and its end are put to the model, to scripts and to the user."""

from __future__ import annotations

import re

from ..data import Json, ToolView
from ..environment import number
from .base import ToolContext, ToolResult
from .shell import Ending
from .shell_output import Output
from .shell_run import Run
from .shell_status import meaning_of_exit_one

INLINE_CHARS = 30_000
MAX_INLINE_CHARS = 128_000
MAX_WINDOW_CHARS = 150_000
FAILURE_CHARS = 10_000
PREVIEW_CHARS = 2_000
SANDBOX_SIGNS = re.compile(
    r"read-only file system|permission denied|operation not permitted|resource busy|cross-device link"
    r"|network is unreachable|could not resolve|name resolution|connection refused|(?:failed to|couldn't) connect"
    r"|\bE(?:ROFS|ACCES|PERM|BUSY|NETUNREACH|AI_AGAIN|CONNREFUSED)\b",
    re.IGNORECASE,
)


def in_background(lead: str, run: Run, outlook: str, context: ToolContext, **fields: object) -> ToolResult:
    output = run.output
    so_far = output.excerpt(PREVIEW_CHARS)
    lines = [
        f"{lead} as {output.path.stem}. Read {output.path} for its output. "
        f"To stop it, use TaskStop or run: {run.stop_command}",
        outlook,
        "Other commands may not reach its ports. To try a server, start it and its client in one command."
        * bool(context.sandbox),
        f"That file could not be written: {output.save_problem}." * bool(output.save_problem),
        f"Its output so far:\n{so_far}" * bool(so_far),
    ]
    structured = _structured(so_far, backgroundTaskId=output.path.stem, **fields)
    return ToolResult("\n".join(filter(None, lines)), structured, ToolView("in the background", so_far))


def ended(command: str, context: ToolContext, output: Output, ending: Ending, timeout: int, ceiling: int) -> ToolResult:
    inline, window = sizes(context)
    output.finish()
    body = output.excerpt(window)
    meaning = meaning_of_exit_one(command, body) if ending.code == 1 else None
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
        summary = f"timed out after {duration(timeout)}"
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


def sizes(context: ToolContext) -> tuple[int, int]:
    """How many characters the model gets inline, and how many the screen and scripts get."""
    setting = context.shell.inline_limit
    if setting and setting > 0:
        inline = min(setting, MAX_INLINE_CHARS)
        return inline, max(inline, INLINE_CHARS)
    return INLINE_CHARS, min(max(number(context.env, "BASH_MAX_OUTPUT_LENGTH"), INLINE_CHARS), MAX_WINDOW_CHARS)


def _structured(stdout: str, **fields: object) -> Json:
    return {"stdout": stdout, "stderr": "", "interrupted": False, "isImage": False, **fields}


def duration(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return " ".join(part for part, size in ((f"{minutes}m", minutes), (f"{rest / 1000:g}s", rest)) if size)

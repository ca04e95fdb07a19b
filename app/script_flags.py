"""The flags that scripts and the Agent SDK use."""

from __future__ import annotations

import argparse
import math
import os
from typing import Any

from ..engine.config.json_files import parse_object
from ..engine.data import Json, PitonError

TASK_BUDGET_BETA = "task-budgets-2026-03-13"
LARGEST_PROMPT_BYTES = 10_000_000
PRINT, STREAM_OUT, STREAM_IN = "-p", "--output-format stream-json", "--input-format stream-json"
NEEDS = {
    "output-format": PRINT,
    "input-format": PRINT,
    "no-session-persistence": PRINT,
    "json-schema": PRINT,
    "permission-prompt-tool": PRINT,
    "permission-prompts": PRINT,
    "resume-session-at": PRINT,
    "resume-drops-turn": "--resume-session-at",
    "include-partial-messages": STREAM_OUT,
    "include-hook-events": STREAM_OUT,
    "forward-subagent-text": STREAM_OUT,
    "prompt-suggestions": STREAM_OUT,
    "session-mirror": STREAM_OUT,
    "replay-user-messages": STREAM_IN,
}


def add_script_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("scripts").add_argument
    add("-p", "--print", action="store_true", help="run without the screen, and print the answer")
    add("--output-format", choices=("text", "json", "stream-json"), help="the answer, one result, or every message")
    add("--input-format", choices=("text", "stream-json"), help="one prompt, or messages and control requests")
    add("--json-schema", type=_schema, metavar="JSON", help="answer with an object that fits it")
    add("--no-session-persistence", action="store_true", help="store no session")
    add("--permission-prompt-tool", metavar="TOOL", help="the MCP tool that answers permission prompts, or stdio")
    add("--permission-prompts", choices=("host", "none"), help="with none, they are all refused")
    add("--include-partial-messages", action="store_true", help="also send the API's events as they stream")
    add("--include-hook-events", action="store_true", help="also send the start and end of every hook")
    add("--forward-subagent-text", action="store_true", help="also send what subagents say and think")
    add("--prompt-suggestions", action="store_true", help="also send a likely next prompt after each turn")
    add("--replay-user-messages", action="store_true", help="also send each user message back")
    add("--session-mirror", action="store_true", help="also send each line of the transcript")
    add("--resume-session-at", metavar="UUID", help="resume only as far as that message")
    add("--resume-drops-turn", metavar="UUID", help="and refuse if more than that prompt's turn follows")

    add = parser.add_argument_group("limits").add_argument
    add("--max-turns", type=_count, metavar="N", help="the most requests that one message may lead to")
    add("--max-budget-usd", type=_dollars, metavar="DOLLARS", help="stop once this much is spent")
    add("--task-budget", type=_count, metavar="TOKENS", help="how much the model is told that it may use")
    add("--thinking", choices=("adaptive", "enabled", "disabled"), help="whether the model thinks")
    add("--max-thinking-tokens", type=_whole_number, metavar="N", help="its budget, on models that take one")
    add("--thinking-display", choices=("summarized", "omitted"), help="whether its thinking is sent")

    group = parser.add_argument_group("system prompt")
    for name, purpose in (("system-prompt", "replace it"), ("append-system-prompt", "add to it")):
        add, field = group.add_mutually_exclusive_group().add_argument, name.replace("-", "_")
        add(f"--{name}", metavar="TEXT", help=purpose)
        add(f"--{name}-file", dest=field, type=_file_text, metavar="FILE", help="the same, from a file")
    add = group.add_argument
    add("--append-subagent-system-prompt", metavar="TEXT", help="add to every subagent's")
    add("--exclude-dynamic-system-prompt-sections", action="store_true", help="keep it the same on every machine")


def why_unusable(arguments: argparse.Namespace, headless: bool) -> str | None:
    """What is wrong with a flag that would have no effect."""
    has = {
        PRINT: headless,
        STREAM_OUT: arguments.output_format == "stream-json",
        STREAM_IN: arguments.input_format == "stream-json",
        "--resume-session-at": arguments.resume_session_at,
    }
    for flag, need in NEEDS.items():
        if getattr(arguments, flag.replace("-", "_")) not in (None, False) and not has[need]:
            return f"--{flag} needs {need}"
    faults = {
        "--init-only starts no conversation, so it takes no prompt": arguments.init_only and arguments.prompt,
        f"{STREAM_IN} needs {STREAM_OUT}": has[STREAM_IN] and not has[STREAM_OUT],
        f"--permission-prompt-tool stdio needs {STREAM_IN}": arguments.permission_prompt_tool == "stdio"
        and not has[STREAM_IN],
        "--resume-session-at needs --resume": arguments.resume_session_at
        and not (arguments.resume or arguments.latest),
        "--exclude-dynamic-system-prompt-sections is for Piton's own system prompt": arguments.system_prompt is not None
        and arguments.exclude_dynamic_system_prompt_sections,
    }
    return next((fault for fault, is_so in faults.items() if is_so), None)


def script_fields(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those of `Flags`."""
    return {
        "system_prompt": arguments.system_prompt,
        "prompt_end": arguments.append_system_prompt or "",
        "subagent_prompt_end": arguments.append_subagent_system_prompt or "",
        "is_prompt_static": arguments.exclude_dynamic_system_prompt_sections,
        "output_schema": arguments.json_schema,
        "max_turns": arguments.max_turns,
        "max_budget": arguments.max_budget_usd,
        "task_budget": arguments.task_budget,
        "thinks": arguments.thinking and arguments.thinking != "disabled",
        "thinking_tokens": arguments.max_thinking_tokens,
        "thinking_display": arguments.thinking_display,
        "relays_stream": arguments.include_partial_messages,
        "persists": not arguments.no_session_persistence,
    }


def _whole_number(text: str, least: int = 0) -> int:
    if not text.strip().isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least {least}")
    return int(text)


def _count(text: str) -> int:
    return _whole_number(text, 1)


def _dollars(text: str) -> float:
    try:
        dollars = float(text)
    except ValueError:
        dollars = math.nan
    if not 0 < dollars < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount above 0, such as 2.50")
    return dollars


def _schema(text: str) -> Json:
    from ..engine.config.output_schema import validator_of  # few runs need its library

    if not text.lstrip("\ufeff \t\r\n").startswith("{"):
        raise PitonError('--json-schema takes the schema itself. For one in a file, write "$(cat FILE)".')
    validator_of(schema := parse_object(text.lstrip("\ufeff"), "--json-schema"))
    return schema


def _file_text(name: str) -> str:
    try:
        with open(os.path.expanduser(name), encoding="utf-8-sig") as file:
            text = file.read(LARGEST_PROMPT_BYTES + 1)
    except OSError as error:
        raise argparse.ArgumentTypeError(f"{name} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise argparse.ArgumentTypeError(f"{name} is not saved as UTF-8") from None
    if len(text) > LARGEST_PROMPT_BYTES:
        raise argparse.ArgumentTypeError(f"{name} is over 10 MB")
    return text

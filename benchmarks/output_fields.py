"""Play the same turns on `piton` and `claude`, and compare their stream-json field by field.

    python -m benchmarks.output_fields [CASE ...]

It prints each program's order of messages, then the fields that only one has, and those whose values differ
(each in the first case where it does).
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from benchmarks.isolation import leave_the_network
from tests.rig.scripted_api import Reply, ScriptedApi, text, thinking, tool
from tests.rig.workspace import Workspace

PROGRAMS = ("piton", "claude")
SCHEMA = json.dumps({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]})
SUBAGENT = tool("Agent", description="Look", prompt="case-inner", subagent_type="Explore", run_in_background=False)
READ, DONE = tool("Read", file_path="README.md"), [text("Done.")]
# The values of other fields are ids, times, paths, sizes or a program's own words.
COMPARED = (
    *("is_error", "num_turns", "stop_reason", "terminal_reason", "api_error_status", "permissionMode", "model", "n"),
    *("role", "type", "tool_name", "attempt", "error_status", "error", "status", "task_type", "isReplay", "stdout"),
    *("output_tokens", "outputTokens", "contextWindow", "hook_event", "outcome", "trigger", "output_style"),
)


class Case(NamedTuple):
    script: list[Reply]
    flags: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ("case-a",)


HOOK = json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo seen"}]}]}})
CASES = {
    "answer": Case([[thinking("Hm."), text("Hello.")]], ("--replay-user-messages",)),
    "partial": Case([DONE], ("--include-partial-messages",)),
    "tools": Case([[text("Looking."), READ], [tool("Bash", command="echo hi")], DONE]),
    "edit": Case(
        [[READ], [tool("Edit", file_path="README.md", old_string="sample", new_string="small")], DONE],
        ("--permission-mode", "acceptEdits"),
    ),
    "denied": Case([[tool("Bash", command="touch a")], DONE]),
    "retry": Case([{"status": 529, "retry_after": 0}, DONE]),
    "failure": Case([{"status": 400, "message": "No."}] * 5),
    "turns": Case([[READ], [READ], DONE], ("--max-turns", "1")),
    "budget": Case([[READ], [READ], DONE], ("--max-budget-usd", "0.00001")),
    "schema": Case([[tool("StructuredOutput", n=1)], DONE], ("--json-schema", SCHEMA)),
    "subagent": Case([[SUBAGENT], DONE]),
    "hook": Case([[READ], DONE], ("--include-hook-events", "--settings", HOOK)),
    "commands": Case([DONE], (), ("case-a", "/compact", "/context", "/clear")),
}


def output_of(program: str, case: Case) -> list[dict[str, Any]]:
    streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    mode = () if "--permission-mode" in case.flags else ("--permission-mode", "default")
    command = [program, "-p", *streams, "--model", "claude-haiku-4-5", *mode, *case.flags]
    messages, pipes = [], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        Workspace() as space,
        ScriptedApi({"a": list(case.script), "inner": [[READ], [text("Seen.")]]}) as api,
        subprocess.Popen(command, env=space.env(api.url), cwd=space.project, **pipes) as process,
    ):
        for prompt in case.prompts:
            line = {"type": "user", "message": {"role": "user", "content": prompt}, "parent_tool_use_id": None}
            print(json.dumps(line), file=process.stdin, flush=True)
            for message in map(json.loads, process.stdout):
                messages.append(message)
                if message["type"] == "result":
                    break
        return [*messages, *map(json.loads, process.communicate()[0].splitlines())]


def kind_of(message: dict[str, Any]) -> str:
    return "/".join(message[key] for key in ("type", "subtype") if key in message)


def leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from leaves(inner, f"{path}.{key}")
    elif isinstance(value, list) and value and all(isinstance(inner, dict) for inner in value):
        for inner in value:
            yield from leaves(inner, f"{path}[]")
    else:
        yield path, value


def fields_of(messages: list[dict[str, Any]]) -> dict[str, list[Any]]:
    fields: dict[str, list[Any]] = {}
    for message in messages:
        for path, value in leaves(message, "result" if message["type"] == "result" else kind_of(message)):
            fields.setdefault(path, []).append(value)
    return fields


def main() -> None:
    leave_the_network()
    fields: list[set[str]] = [set(), set()]
    differing: set[str] = set()
    for name in sys.argv[1:] or CASES:
        outputs = [output_of(program, CASES[name]) for program in PROGRAMS]
        orders = [" ".join(kind for kind, _ in groupby(map(kind_of, output))) for output in outputs]
        print(f"{name}: {'the same order' if orders[0] == orders[1] else 'another order'}")
        for program, order in zip(PROGRAMS, orders, strict=True) if orders[0] != orders[1] else ():
            print(f"  {program}: {order}")
        ours, theirs = map(fields_of, outputs)
        for path in sorted(ours.keys() & theirs.keys() - differing):
            if path.rpartition(".")[2] in COMPARED and ours[path] != theirs[path]:
                differing.add(path)
                print(f"  {path}: {ours[path]} against {theirs[path]}")
        fields = [fields[0] | ours.keys(), fields[1] | theirs.keys()]
    print(f"{len(fields[0] & fields[1])} fields in both.")
    for program, own in zip(PROGRAMS, (fields[0] - fields[1], fields[1] - fields[0]), strict=True):
        print(f"{len(own)} only in {program}: {' '.join(sorted(own))}")


if __name__ == "__main__":
    main()

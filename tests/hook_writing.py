"""Short ways to declare hooks."""

import json
import shlex


def on(*commands, matcher="", **fields):
    """A group. A string is a command."""
    entries = [({"type": "command", "command": c} if isinstance(c, str) else c) | fields for c in commands]
    return [{"matcher": matcher, "hooks": entries}]


def hooked(**events):
    return json.dumps({"hooks": events})


def prints(**answer):
    return f"printf %s {shlex.quote(json.dumps(answer))}"


def says(**specific):
    return prints(hookSpecificOutput=specific)


def records(space):
    """A command that keeps its input, and what reads all that was kept."""
    file = space.project.parent / "heard.jsonl"
    file.touch()
    return f"cat >> {file}", lambda: list(map(json.loads, file.read_text().splitlines()))

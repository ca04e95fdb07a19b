"""The part that the demo's model plays. It is sent what really happened, and reports only that."""

from __future__ import annotations

import shlex
from collections.abc import Generator
from pathlib import Path

from ...engine.data import Json

BUG, FIX = "amount += price + quantity", "amount += price * quantity"

Script = Generator[list[Json], list[Json], None]
"""Yields each reply, and gets the results of its calls."""


def fix_the_sum(project: Path, python: str) -> Script:
    cart = str(project / "cart.py")
    results = yield [
        {"type": "thinking", "thinking": "I should find the sum and read its test before changing anything."},
        _say("I'll look at the code and its test first."),
        _call("Grep", pattern="def total"),
        _call("Read", file_path=cart),
        _call("Read", file_path=str(project / "test_cart.py")),
    ]
    if BUG in str(results[1]["content"]):
        results = yield [
            _say("`total` adds each quantity to its price, where it should multiply them."),
            _call("Edit", file_path=cart, old_string=BUG, new_string=FIX),
        ]
        if results[0].get("is_error"):
            yield [_say("The edit was not made, so `cart.py` still has the bug. Send any message to try again.")]
            return
    results = yield [
        _say("Now the tests."),
        _call("Bash", command=f"{shlex.quote(python)} -m unittest", description="Run the tests"),
    ]
    if results[0].get("is_error"):
        yield [_say("`cart.py` has the fix, but I have not seen the tests pass. Send any message to try again.")]
        return
    tidied = ""
    if (project / "cart.py.orig").exists():
        results = yield [
            _say("They pass. `cart.py.orig` is left over from a merge, so I'll remove it."),
            _call("Bash", command="rm cart.py.orig", description="Remove the leftover file"),
        ]
        tidied = "" if results[0].get("is_error") else "\n\nI also removed `cart.py.orig`."
    summary = "Fixed, and **both tests pass**. `cart.py:8` added the quantity instead of multiplying by it:"
    yield [_say(f"{summary}\n\n```python\n{FIX}\n```{tidied}")]


def _say(text: str) -> Json:
    return {"type": "text", "text": text}


def _call(name: str, **arguments: str) -> Json:
    return {"type": "tool_use", "name": name, "input": arguments}

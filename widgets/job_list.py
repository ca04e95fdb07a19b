"""How a background session looks in the list, and in the peek beside it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..themes.foreign import coloured_lines
from .lines import Line, wrap
from .session_list import session_entry
from .viewport import Block, Drawn

# The mark differs as well as the colour.
STATES = {
    "waiting": ("!", "bold warning"),
    "working": ("●", "claude"),
    "starting": ("◌", "inactive"),
    "looping": ("↻", "claude"),
    "failed": ("✗", "error"),
    "done": ("✓", "success"),
    "idle": ("○", "inactive"),
    "stopped": ("■", "inactive"),
}
NO_JOBS: Line = [("Start the first background session", "inactive")]
PEEKED_LINES = 200
FRAME = re.compile("[─┄│╭╮╰╯]+")
GAP = re.compile(" {8,}")


def job_entry(state: str, name: str, folder: str, age: float) -> tuple[Line, Line]:
    mark, style = STATES.get(state, STATES["idle"])
    left = [(f"{mark} {state:8}  ", style), (name, "") if name else ("no prompt yet", "inactive")]
    return left, session_entry(name, age, folder, is_foreign=False)[1]


def tally(states: Sequence[str]) -> str:
    return " · ".join(f"{states.count(state)} {state}" for state in STATES if state in states)


def peek_block(printed: str) -> Block:
    """Another screen's text. Its frames and gaps were drawn for another size, and are left out."""
    end = "\n".join(printed.split("\n")[-PEEKED_LINES:])
    lines = [line for line in coloured_lines(GAP.sub("  ", FRAME.sub("", end))) if any(t.strip() for t, _ in line)]
    return Drawn(lambda width: [row for line in lines for row in wrap(line, width)])

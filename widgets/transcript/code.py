"""A block of code."""

from __future__ import annotations

from ..lines import GUTTER, Line, fill, wrap
from ..syntax import highlight


def draw_code(code: str, info: str, width: int) -> list[Line]:
    """`info` is what follows the opening fence."""
    rows = (
        row for line in highlight(code, info.strip().partition(" ")[0]) for row in wrap(line, width - 2, words=False)
    )
    return [fill([(" ", GUTTER), *row], width, "on codeBackground") for row in rows]

"""The command tables as Markdown, for the manual."""

from __future__ import annotations

from . import keys
from .commands import ACTIONS, IN_VISUAL, ON_SELECTED_LINES, ON_SELECTION, SHORTHANDS
from .motions import MOTIONS, OBJECTS
from .operators import OPERATORS


def _code(key: str) -> str:
    name = keys.NAMES.get(key) or "".join(f" {keys.NAMES[char]}" if char < " " else char for char in key)
    return "`` ` ``" if key == "`" else "`{}`".format(name.replace("|", "\\|"))


def _table(heading: str, rows: dict[str, str]) -> str:
    grouped: dict[str, list[str]] = {}
    for key, does in rows.items():
        if key not in (keys.ENTER, "\n"):  # these keep their jobs in a text field
            grouped.setdefault(does, []).append(_code(key))
    lines = (f"| {' '.join(names)} | {does} |\n" for does, names in grouped.items())
    return f"| {heading} | Meaning |\n| --- | --- |\n{''.join(lines)}"


def markdown() -> str:
    tables = {
        "Motion": {key: row.does for key, row in MOTIONS.items()},
        "Operator": {key: does for key, (_, does) in OPERATORS.items()},
        "Object, after `i` or `a`": {key: row.does for key, row in OBJECTS.items()},
        "Normal mode": {
            **{key: f"`{operator}{motion}`" for key, (operator, motion) in SHORTHANDS.items()},
            **{key: row.does for key, row in ACTIONS.items()},
        },
        "Visual mode": {
            **{key: does for key, (_, does) in ON_SELECTION.items()},
            **dict.fromkeys(ON_SELECTED_LINES, "Delete, yank or change whole lines; in a block, as in Vim"),
            **{key: row.does for key, row in IN_VISUAL.items() if row != ACTIONS.get(key)},
        },
    }
    return "\n".join(_table(heading, rows) for heading, rows in tables.items())

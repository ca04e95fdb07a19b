"""The help page: the commands, and the keys as they are bound now."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from rich.cells import cell_len

from ...keybindings.actions import ACTIONS
from ...keybindings.keymap import Keymap
from ..lines import Line, fill, indent, wrap
from ..viewport import Block, Drawn, Viewport
from .dialog import Form, paragraph

NARROWEST_COLUMN = 20
Sections = Mapping[str, Sequence[str]]
"""Each heading, and the contexts whose keys go under it."""


def help_form(
    commands: Sequence[tuple[str, str]], sections: Sections, keymap: Keymap, only: Collection[str] | None = None
) -> Form:
    tables = {"Commands": list(commands)}
    for heading, contexts in sections.items():
        bound = (
            (keymap.keys(action, context), what)
            for context in contexts
            for action, what in ACTIONS.items()
            if only is None or action in only
        )
        tables[heading] = [(", ".join(keys[:2]), what) for keys, what in bound if keys]
    return table_form("Help", tables, keymap)


def table_form(title: str, tables: Mapping[str, list[tuple[str, str]]], keymap: Keymap) -> Form:
    column = max(cell_len(name) for table in tables.values() for name, _ in table) + 2 if any(tables.values()) else 0
    blocks: list[Block] = []
    for heading, table in tables.items():
        if table and heading:
            blocks.append(paragraph((heading, "bold"), gap=bool(blocks)))
        blocks += (Drawn(partial(_entry, name, what, column)) for name, what in table)
    return Form([(title, "bold")], Viewport(blocks), hints=keymap.hint("help:dismiss", "closes"))


def _entry(name: str, what: str, column: int, width: int) -> list[Line]:
    column = min(column, max(width // 3, NARROWEST_COLUMN))
    if width < 2 * column or cell_len(name) >= column:
        return wrap([(name, "suggestion"), (f"  {what}", "")], width)
    return indent(wrap([(what, "")], width - column), fill([(name, "suggestion")], column))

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

NARROWEST_COLUMN, WIDEST_COLUMN = 20, 28
KEYS_COLUMN = 22
Table = Sequence[tuple[str, str]]
Sections = Mapping[str, Sequence[str]]
"""Each heading, and the contexts whose keys go under it."""


def key_names(keys: Sequence[str]) -> str:
    """The first two, if they fit their column."""
    return both if len(both := ", ".join(keys[:2])) <= KEYS_COLUMN - 2 else keys[0]


def key_tables(sections: Sections, keymap: Keymap, only: Collection[str] | None = None) -> dict[str, Table]:
    tables: dict[str, Table] = {}
    for heading, contexts in sections.items():
        bound = (
            (keymap.keys(action, context), what)
            for context in contexts
            for action, what in ACTIONS.items()
            if only is None or action in only
        )
        tables[heading] = [(key_names(keys), what) for keys, what in bound if keys]
    return tables


def table_form(title: str, tables: Mapping[str, Table], keymap: Keymap) -> Form:
    blocks: list[Block] = []
    for heading, table in tables.items():
        if table and heading:
            blocks.append(paragraph((heading, "bold"), gap=bool(blocks)))
        column = min(max((cell_len(name) for name, _ in table), default=0) + 2, WIDEST_COLUMN)
        blocks += (Drawn(partial(_entry, name, what, column)) for name, what in table)
    return Form([(title, "bold")], Viewport(blocks), hints=keymap.hint("help:dismiss", "closes"))


def _entry(name: str, what: str, column: int, width: int) -> list[Line]:
    column = min(column, max(width // 3, NARROWEST_COLUMN))
    if width < 2 * column or cell_len(name) >= column:
        return wrap([(name, "suggestion"), (f"  {what}", "")], width)
    return indent(wrap([(what, "")], width - column), fill([(name, "suggestion")], column))

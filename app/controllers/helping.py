"""The help dialog, over whatever has the keys."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from ...keybindings.router import Layer
from ...widgets.dialogs.dialog import Form
from ...widgets.dialogs.help import Sections, help_form, table_form
from ..commands.table import COMMANDS, Command
from .layers import observed, scrolling_layer
from .stage import Stage

CHAT_KEYS: Sections = {"Keys": ("Chat", "Global"), "Scrolling": ("Scroll",), "Editing": ("TextField",)}
PREFIXES = [
    ("@", "Attach a file or a folder"),
    ("!", "Run a shell command"),
    ("!!", "Run one that needs the terminal"),
]


class Helping:
    def __init__(self, stage: Stage, left: Callable[[], None]) -> None:
        self._stage, self._left = stage, left
        self.form: Form | None = None
        self.commands: Callable[[], Sequence[Command]] = lambda: COMMANDS

    def open(self) -> None:
        commands = [(command.short_usage, command.description) for command in self.commands()]
        self.show(help_form([*PREFIXES, *commands], CHAT_KEYS, self._stage.keymap))

    def show_keys(self, sections: Sections, only: Collection[str] | None) -> None:
        self.show(help_form([], sections, self._stage.keymap, only))

    def show_table(self, title: str, rows: Sequence[tuple[str, str]]) -> None:
        self.show(table_form(title, {"": list(rows)}, self._stage.keymap))

    def close(self) -> None:
        self.show(None)
        self._left()

    def key_layers(self) -> list[Layer]:
        if not self.form:
            return []
        scrolling = observed(scrolling_layer(self.form.body), self._stage.views.dialog.redraw)
        return [Layer("Help", {"help:dismiss": self.close, **scrolling.handlers}, self._type_past), scrolling]

    def show(self, form: Form | None) -> None:
        self.form = form
        self._stage.arrange()

    def _type_past(self, text: str) -> None:
        self.close()
        self._stage.router.paste(text)

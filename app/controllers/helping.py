"""The help dialog, over whatever has the keys."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from ...keybindings.actions import ACTIONS
from ...keybindings.router import Layer
from ...widgets.dialogs.dialog import Form
from ...widgets.dialogs.help import Sections, Table, key_tables, table_form
from ..commands.table import COMMANDS, Command
from .layers import observed, scrolling_layer
from .stage import Stage

CHAT = ("Chat", "Global")
OTHER_KEYS: Sections = {"More keys": CHAT, "Scrolling": ("Scroll",), "Editing": ("TextField",)}
# With the prefixes, these fill the first page of a small terminal.
FIRST_ACTIONS = {
    *("chat:submit", "chat:newline", "chat:cancel", "chat:cycleMode", "history:search"),
    *("app:interrupt", "app:toggleTranscript", "app:toggleDiff", "app:palette"),
}
PREFIXES = [
    ("/", "Run a command"),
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
        keymap = self._stage.keymap
        first = [*PREFIXES, *key_tables({"": CHAT}, keymap, FIRST_ACTIONS)[""]]
        others = key_tables(OTHER_KEYS, keymap, ACTIONS.keys() - FIRST_ACTIONS)
        self.show(table_form("Help", {"": first, "Commands": commands, **others}, keymap))

    def show_keys(self, sections: Sections, only: Collection[str] | None) -> None:
        self.show(table_form("Help", key_tables(sections, self._stage.keymap, only), self._stage.keymap))

    def show_table(self, title: str, rows: Table) -> None:
        self.show(table_form(title, {"": rows}, self._stage.keymap))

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

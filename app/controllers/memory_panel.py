"""/memory and /output-style"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...engine.config.import_answers import save_import_answer
from ...engine.context.memory_files import Memory
from ...engine.context.styles import find_styles
from ...engine.data import PitonError
from ...engine.history.memory_folder import memory_folder
from ...engine.session import Session
from ...widgets.dialogs.dialog import paragraph
from ..commands.config import change_setting
from ..commands.listings.memory import memory_files
from ..commands.memory import switch_style
from .picking import Option, Picker, Picking
from .stage import Stage


def memory_panel(stage: Stage, session: Session, picking: Picking) -> None:
    stage.run(_MemoryPanel(stage, session, picking).open())


def style_picker(stage: Stage, session: Session, picking: Picking) -> None:
    async def open_picker() -> None:
        styles = await asyncio.to_thread(find_styles, session.config, session.policy, lambda problem: None)
        chosen = session.config.settings.get("outputStyle").strip().lower()
        current = next((style.name for style in styles if style.name.lower() == chosen), styles[0].name)
        options = [
            Option(
                [(f"{name:12} ", "bold" * (name == current)), (" ".join(description.split()), "inactive")],
                [("now" * (name == current), "inactive")],
                name,
            )
            for name, description, *_ in styles
        ]
        actions = {"select:accept": partial(switch_style, session)}
        picking.open(Picker("Output style", lambda: options, actions, [("select:accept", "use")], selected=current))

    stage.run(open_picker())


class _MemoryPanel:
    """Each row's value is its key, to which an action belongs."""

    def __init__(self, stage: Stage, session: Session, picking: Picking) -> None:
        self._stage, self._session, self._picking, self._config = stage, session, picking, session.config
        self._actions: dict[str, Callable[[], None]] = {}

    async def open(self, selected: str = "", said: str = "") -> None:
        memory = await self._session.briefing.survey()
        options = await asyncio.to_thread(self._options, memory)
        picker = Picker(
            "Memory",
            lambda: options,
            {"select:accept": lambda key: self._actions[key]()},
            [("select:accept", "edit or switch")],
            selected=selected,
            preview=[paragraph((problem, "warning"), gap=False) for problem in memory.problems],
            is_preview_short=True,
        )
        self._picking.open(picker)
        if said:
            self._picking.say(said, "success")

    def _options(self, memory: Memory) -> list[Option]:
        files = memory_files(self._config, memory)
        name = self._config.short_name
        options = [self._row(name(path), *what, partial(self._edit, path)) for path, what in files.items()]
        for path, is_allowed in memory.outside.items():
            state = "allowed" if is_allowed else "not allowed"
            options.append(self._row(f"Import {name(path)}", "", state, partial(self._allow, path, not is_allowed)))
        return [*options, self._row("Auto memory", "", "on" if memory_folder(self._config) else "off", self._toggle)]

    def _row(self, name: str, scope: str, state: str, action: Callable[[], None]) -> Option:
        self._actions[name] = action
        shown = f"memory/{name.rpartition('/memory/')[2]}" if scope == "auto" and "/memory/" in name else name
        return Option([(f"{scope:8}", "inactive"), (shown, "")], [(state, "inactive")], name)

    def _edit(self, path: Path) -> None:
        """The editor creates the file, so that leaving it unsaved leaves nothing behind."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise PitonError(f"{path.parent} cannot be made: {error.strerror}.") from error
        self._stage.run(self._stage.edit(path, 1))

    def _allow(self, path: Path, is_allowed: bool) -> None:
        save_import_answer(self._config, [path], is_allowed)
        self._stage.run(self.open(f"Import {self._config.short_name(path)}"))

    def _toggle(self) -> None:
        was_on = bool(memory_folder(self._config))
        said, _ = change_setting(self._config, "autoMemoryEnabled", not was_on)
        if bool(memory_folder(self._config)) == was_on and self._config.settings.get("autoMemoryEnabled") != was_on:
            said += " A flag or a variable overrules it in this session."
        self._stage.run(self.open("Auto memory", said))

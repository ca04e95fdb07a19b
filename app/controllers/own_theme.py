"""Choosing the theme: the setting, the user's theme files, the terminal's background, and /theme."""

from __future__ import annotations

import json
from collections.abc import Callable
from itertools import count
from pathlib import Path

from ...engine.config.json_files import read_object, save_setting
from ...engine.config.load import Config
from ...engine.data import PitonError
from ...engine.files import write_private
from ...engine.history.diffs import file_diff
from ...themes.palettes import BUILT_IN, Palette, built_in, from_file
from ...widgets.diff.unified import diff_blocks
from ..commands.config import change_setting
from ..driver import BACKGROUND_QUERY
from .picking import Option, Picker, Stay
from .stage import Stage

CUSTOM = "custom:"
SAMPLE = '''def total(items: list[Item]) -> float:
    """The price of a cart."""
    amount = 0  # in euros
    for item in items:
        amount += item.price {} item.quantity
    return {}
'''


class OwnTheme:
    def __init__(self, stage: Stage, config: Config) -> None:
        self._stage, self._config, self._paths = stage, config, config.paths
        self._folders = [config.paths.claude_dir / "themes", config.paths.piton_home / "themes"]
        self._configured = self._chosen = self._shown = config.theme.strip()
        self._terminal_is_light: bool | None = None
        self._last_good: dict[Path, Palette] = {}
        self._problems: list[str] = []

    @property
    def files(self) -> list[Path]:
        """Those that a change to would show, whether they exist or not."""
        slug = self._shown.removeprefix(CUSTOM)
        if not self._shown.startswith(CUSTOM):
            return []
        if ":" in slug and (of_plugin := self._of_plugins().get(slug)):
            return [of_plugin]
        return [folder / f"{slug}.json" for folder in self._folders]

    def load(self) -> None:
        if (configured := self._config.theme.strip()) != self._configured:
            self._configured = self._chosen = self._shown = configured
        problems: list[str] = []
        palette = self._palette(problems)
        for problem in problems:
            if problem not in self._problems:
                self._stage.warn(problem)
        self._problems = problems
        self._stage.views.prompt.theme.use(palette, plain_code=self._config.settings.get("syntaxHighlightingDisabled"))
        for view in self._stage.views:
            view.refresh()

    def set_terminal_background(self, is_light: bool) -> None:
        self._terminal_is_light = is_light
        self.load()

    def choose(self, name: str) -> None:
        names = {known.lower().removeprefix(CUSTOM): known for known in reversed(self._names())} | {
            n.lower(): n for n in self._names()
        }
        if name.lower() not in names:
            raise PitonError(f"There is no theme {name}. /theme lists them.")
        self._chosen = names[name.lower()]
        self._show(self._chosen)
        save_setting(self._paths, "theme", self._chosen)

    def picker(self, edit: Callable[[Path], None]) -> Picker:
        def start_file(name: str) -> None:
            if not name.startswith(CUSTOM) or name.removeprefix(CUSTOM) in self._of_plugins():
                self._show(name)
                self.choose(self._copy_shown_theme())
            else:
                self.choose(name)
            edit(next(file for file in reversed(self.files) if file.exists()))

        def toggle_highlighting(_: object) -> Stay:
            is_plain = self._config.settings.get("syntaxHighlightingDisabled")
            said, _ = change_setting(self._config, "syntaxHighlightingDisabled", not is_plain)
            self.load()
            return Stay((said, "success"))

        options = [
            Option([(f"{name:17} ", ""), (self._describe(name), "inactive")], [], name) for name in self._names()
        ]
        sample = file_diff("cart.py", SAMPLE.format("+", "amount"), SAMPLE.format("*", "round(amount, 2)"))
        return Picker(
            "Theme",
            lambda: options,
            {
                "select:accept": self.choose,
                "theme:editCustom": start_file,
                "theme:toggleSyntaxHighlighting": toggle_highlighting,
            },
            [
                ("select:accept", "use"),
                ("theme:editCustom", "edit a copy"),
                ("theme:toggleSyntaxHighlighting", "syntax colours"),
            ],
            "ThemePicker",
            selected=self._chosen,
            moved=self._show,
            cancelled=lambda: self._show(self._chosen),
            preview=diff_blocks(sample),
            is_preview_short=True,
        )

    def _show(self, name: str) -> None:
        self._shown = name
        self.load()

    def _names(self) -> list[str]:
        own = sorted({file.stem for folder in self._folders for file in folder.glob("*.json")})
        return ["auto", *BUILT_IN, *(CUSTOM + slug for slug in (*own, *self._of_plugins()))]

    def _of_plugins(self) -> dict[str, Path]:
        from ...engine.plugins.active import active_plugins  # the first paint needs it only for a plugin's theme

        return {f"{plugin.name}:{file.stem}": file for plugin in active_plugins(self._config) for file in plugin.themes}

    def _describe(self, name: str) -> str:
        if name == "auto":
            return "By the terminal's background"
        title = built_in(name).name if name in BUILT_IN else ""
        return "" if title.lower() == name else title

    def _palette(self, problems: list[str]) -> Palette:
        name = "dark" if self._config.is_safe_mode and self._shown.startswith(CUSTOM) else self._shown
        if name.startswith(CUSTOM):
            if file := next((file for file in reversed(self.files) if file.exists()), None):
                try:
                    self._last_good[file] = palette = from_file(file.stem, read_object(file))
                    problems += [f"{self._paths.abbreviate(file)}: {why}." for why in palette.refused]
                except PitonError as error:
                    problems.append(str(error))
                return self._last_good.get(file) or built_in("dark")
        elif name.lower() == "auto":
            if self._terminal_is_light is None:
                self._stage.write(BACKGROUND_QUERY)
            name = "light" if self._terminal_is_light else "dark"
        if name.lower() not in BUILT_IN:
            problems.append(f"There is no theme {name}, so the dark one is used. /theme lists them.")
            name = "dark"
        palette = built_in(name.lower())
        if self._stage.app.console.color_system == "standard":  # tints would turn into glaring blocks
            return built_in("light-ansi" if palette.is_light else "dark-ansi")
        return palette

    def _copy_shown_theme(self) -> str:
        palette, names = self._stage.views.prompt.theme.palette, self._names()
        slug = next(slug for number in count(1) if CUSTOM + (slug := f"mine-{number}") not in names)
        content = {"name": slug, "base": "light" if palette.is_light else "dark", "overrides": dict(palette.written)}
        try:
            write_private(self._folders[-1] / f"{slug}.json", (json.dumps(content, indent=2) + "\n").encode())
        except OSError as error:
            raise PitonError(f"{self._folders[-1]} cannot be written: {error.strerror}.") from error
        return CUSTOM + slug

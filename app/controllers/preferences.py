"""The user's keys, theme and editor mode: loaded at the start, and again whenever their files change."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ...engine.config.load import Config
from ...engine.config.watching import changes
from .own_keys import OwnKeys
from .own_theme import OwnTheme
from .stage import Stage


class Preferences:
    def __init__(self, stage: Stage, config: Config) -> None:
        self._stage, self._paths = stage, config.paths
        self.unsaid: list[str] = []
        self.warn: Callable[[str], None] = self.unsaid.append
        self.keys = OwnKeys(stage, config, lambda problem: self.warn(problem))
        self.theme = OwnTheme(stage, config, lambda problem: self.warn(problem))
        remaps = config.settings.get("vimInsertModeRemaps")
        stage.vim_escapes = [pair for pair, target in remaps.items() if len(pair) == 2 and target.lower() == "<esc>"]
        stage.vim_is_on = config.editor_mode == "vim"

    def load(self) -> None:
        self.keys.load()
        self.theme.load()

    async def watch(self) -> None:
        async for _ in changes(self._files):
            self.load()
            self._stage.arrange()

    def _files(self) -> list[Path]:
        # A name in each themes folder keeps it watched while a built-in theme is in use.
        folders = (self._paths.claude_dir, self._paths.piton_home)
        return [*self.keys.files, *self.theme.files, *(folder / "themes/any" for folder in folders)]

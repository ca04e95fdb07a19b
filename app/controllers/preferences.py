"""The user's keys, theme and display settings: loaded at the start, and again whenever their files change."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from .own_keys import OwnKeys
from .own_theme import OwnTheme
from .stage import Stage

if TYPE_CHECKING:
    from ...engine.hooks.hooks import Hooks

# Defaults that vim takes, or reads as two keys. Hints name another key where there is one.
VIM_KEYS = ("ctrl+o", "ctrl+r", "ctrl+x", "ctrl+v", "alt+p", "alt+o", "alt+t")


class Preferences:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._config, self._paths = stage, stage.config, stage.config.paths
        self.keys, self.theme = OwnKeys(stage, stage.config), OwnTheme(stage, stage.config)
        self.applied: Callable[[], None] = lambda: None
        self._editor_mode = ""

    def apply(self) -> None:
        stage, settings, working = self._stage, self._config.settings, self._stage.views.working
        remaps = settings.get("vimInsertModeRemaps")
        stage.vim_escapes[:] = [pair for pair, target in remaps.items() if len(pair) == 2 and target.lower() == "<esc>"]
        if self._config.editor_mode != self._editor_mode:  # else /vim may have overruled it for this session
            self._editor_mode = self._config.editor_mode
            stage.vim_is_on = self._editor_mode == "vim"
        stage.keymap.shadowed = VIM_KEYS if stage.vim_is_on else ()
        stage.views.prompt.shows_vim_mode = not settings.get("statusLine.hideVimModeIndicator")
        working.is_still = settings.get("prefersReducedMotion")
        working.verbs = settings.get("spinnerVerbs.verbs") + [""] * (settings.get("spinnerVerbs.mode") == "append")
        working.tips = settings.get("spinnerTipsOverride.tips") if settings.get("spinnerTipsEnabled") else []
        self.keys.load()
        self.theme.load()
        self.applied()
        stage.arrange()

    async def watch(self, hooks: Hooks | None = None) -> None:
        from ..settings_watch import follow_settings

        await follow_settings(self._config, hooks, lambda why: self._stage.warn(why), self._files, self.apply)

    def _files(self) -> list[Path]:
        # A name in each themes folder keeps it watched while a built-in theme is in use.
        folders = (self._paths.claude_dir, self._paths.piton_home)
        return [*self.keys.files, *self.theme.files, *(folder / "themes/any" for folder in folders)]

"""The screen while the engine and the chat's controllers load, which would otherwise delay the first paint."""

from __future__ import annotations

import importlib

from ...engine import VERSION
from ...engine.background import load_in_background
from ...engine.history.prompts import save_prompt
from ...keybindings.router import Layer
from ...widgets.prompt.field import Field
from ...widgets.prompt.view import PLACEHOLDER
from ...widgets.transcript.blocks import banner_block
from ...widgets.viewport import Block
from ..launch import Launch, importing
from .stage import Stage


def is_blank(launch: Launch) -> bool:
    """Whether it opens on an empty prompt. Any other screen would be seen to change."""
    return not (launch.prompt or launch.draft or launch.opens or launch.carried or (launch.log and launch.log.rows))


def chat_banner(stage: Stage) -> Block:
    tips = " · ".join(filter(None, ["/ for commands", stage.keymap.hint("app:help", "for help")]))
    return banner_block(VERSION, [stage.config.shown_folder, tips])


class Starting:
    """Typing shows at once. Every key is also held for the chat, so that each means what it always does."""

    def __init__(self, stage: Stage, launch: Launch) -> None:
        self._prompt, self._is_typing = stage.views.prompt, True
        self._config, self._typed = launch.config, launch.draft
        self.release_keys = stage.router.hold()
        self._prompt.field, self._prompt.has_keys = Field(placeholder=PLACEHOLDER), True
        self._prompt.field.insert(launch.draft)
        stage.views.transcript.begin(chat_banner(stage), "")
        stage.redraw()

    async def load(self) -> None:
        with importing():
            await load_in_background(lambda: importlib.import_module(".chat", __package__))
        self._prompt.field = Field()

    def key_layers(self) -> list[Layer]:
        return []

    def keep_draft(self) -> None:
        """Piton is ending before the keys had their turn. Up will bring back the text among them."""
        config, text = self._config, self._typed.replace("\r\n", "\n").replace("\r", "\n")
        if text.strip() and config.flags.persists:
            save_prompt(config.paths, config.project.cwd, "", text, ())

    def show(self, text: str | None, *, is_paste: bool) -> None:
        """After a paste or a key that is not text, only the chat can tell where the rest goes."""
        self._typed += text or ""
        self._is_typing &= bool(text) and not is_paste
        if self._is_typing and text:
            self._prompt.field.insert(text)
            self._prompt.redraw()

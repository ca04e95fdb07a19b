"""What a paste becomes in the draft: text, or a chip for a long text or an image."""

from __future__ import annotations

import asyncio
import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from ...engine.data import PitonError
from .sending import as_text
from .stage import Stage

CHIP_FROM_CHARACTERS = 801
CHIP_FROM_LINES = 4
LARGEST_PASTE = 10_000_000
IMAGE_NAME = re.compile(r"""['"]?(?:/|~/|file:///).*\.(?:png|jpe?g|gif|webp)['"]?\s?""", re.IGNORECASE)


class Pasting:
    def __init__(self, stage: Stage, changed: Callable[[], None]) -> None:
        self._stage, self._field, self._changed = stage, stage.views.prompt.field, changed

    def insert(self, text: str) -> None:
        """A typed character, or a paste."""
        field, buffer = self._field, self._field.buffer
        if len(text) > LARGEST_PASTE:
            self._stage.warn("That paste is over 10 million characters. Save it to a file, and name the file.")
        elif len(text) == 1 or (field.vim and field.vim.state.mode == "command"):
            field.insert(text)
        elif not buffer.text.startswith("!") and (images := self._dropped_images(text)):
            self._stage.run(self._add_files(images, text))
        elif len(text) < CHIP_FROM_CHARACTERS and text.rstrip("\n").count("\n") + 1 < CHIP_FROM_LINES:
            field.insert(text)
        elif buffer.text.endswith(chip := field.chips.add(text), 0, buffer.cursor):
            buffer.replace_before_cursor(buffer.cursor - 1, as_text(text) if buffer.cursor == 1 else text)
        else:
            field.insert(chip)
            self._stage.views.working.flash("Paste it again to see its text.")

    def from_clipboard(self) -> None:
        async def paste() -> None:
            if image := await self._stage.clipboard.image():
                await self._add_image("The clipboard", image)
            elif text := await self._stage.clipboard.text():
                self.insert(text)
                self._changed()
            else:
                self._stage.views.working.flash("No image could be read from the clipboard. Name its file with @.", 4)

        self._stage.run(paste())

    def _dropped_images(self, text: str) -> list[Path]:
        """A terminal pastes the paths of files that are dropped on it, quoted as for a shell."""
        if len(text) > 4096 or not IMAGE_NAME.fullmatch(text):
            return []
        try:
            readings = [[text.strip()], shlex.split(text)]
        except ValueError:
            readings = [[text.strip()]]
        home = str(self._stage.config.paths.home)
        for names in readings:
            paths = [
                unquote(name[7:]) if name.startswith("file://") else re.sub("^~", lambda _: home, name)
                for name in names
            ]
            if all(IMAGE_NAME.fullmatch(path) and os.path.isfile(path) for path in paths):
                return list(map(Path, paths))
        return []

    async def _add_files(self, paths: list[Path], pasted: str) -> None:
        try:
            for path in paths:
                await self._add_image(path.name, path)
        except PitonError:
            self._field.insert(pasted)
            raise

    async def _add_image(self, name: str, image: bytes | Path) -> None:
        def encode() -> tuple[str, str]:
            from ...engine.tools.base import ToolError
            from ...engine.tools.disk import load
            from ...engine.tools.media import fit_image

            try:
                source = fit_image(name, load(image) or b"" if isinstance(image, Path) else image).block()["source"]
            except ToolError as error:
                raise PitonError(str(error)) from None
            return source["data"], source["media_type"]

        self._field.insert(self._field.chips.add(*await asyncio.to_thread(encode)) + " ")
        self._changed()

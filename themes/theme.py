"""A theme turns a style written in tokens, such as "bold error on diffRemoved", into colours."""

from __future__ import annotations

from rich.style import Style

from . import foreign
from .colours import parse_colour
from .palettes import Palette
from .tokens import SYNTAX_TOKENS

ATTRIBUTES = ("bold", "italic", "underline", "strike", "reverse")


class Theme:
    """One is shared by all widgets, so a new palette reaches everything, the scrolled-back transcript included."""

    def __init__(self, palette: Palette) -> None:
        self.use(palette)

    def use(self, palette: Palette, *, plain_code: bool = False) -> None:
        self.palette = palette
        self.colours = {token: parse_colour(colour) or "default" for token, colour in palette.written.items()}
        if plain_code:
            self.colours |= dict.fromkeys(SYNTAX_TOKENS, self.colours["text"])
        self.has_tints = self.colours["selectionBg"] != "default"
        """Without them, selected text is drawn in reverse."""
        self._styles: dict[str, Style] = {}

    def style(self, written: str) -> Style:
        """A later word overrides an earlier one, so styles are combined by joining them."""
        if (style := self._styles.get(written)) is None:
            style = self._styles[written] = self._resolve(written)
        return style

    def _resolve(self, written: str) -> Style:
        colour, background, attributes, raw = "text", "screenBackground", [], []
        words = iter(written.split())
        for word in words:
            if word == "on":
                background = next(words)
            elif word == "selected":
                background = "selectionBg"
                attributes += [] if self.has_tints else ["reverse"]
            elif word in ATTRIBUTES:
                attributes.append(word)
            elif word.startswith(foreign.PREFIX):
                raw.append(foreign.parse(word))
            elif not word.startswith("~"):  # a mark for whoever reads the line, not a look
                colour = word
        if background.endswith("Word") and self.colours[background] == "default":
            attributes.append("underline")  # sixteen colours have no tint to mark a changed word with
        return sum(raw, Style.parse(" ".join([*attributes, self.colours[colour], "on", self.colours[background]])))

"""A theme turns a style written in tokens, such as "bold error on diffRemoved", into colours."""

from __future__ import annotations

from rich.style import Style

from .colours import parse_colour
from .palettes import Palette

ATTRIBUTES = ("bold", "italic", "underline", "strike", "reverse")


class Theme:
    """One is shared by all widgets, so a new palette reaches everything, the scrolled-back transcript included."""

    def __init__(self, palette: Palette) -> None:
        self.use(palette)

    def use(self, palette: Palette) -> None:
        self.palette = palette
        self.colours = {token: parse_colour(colour) or "default" for token, colour in palette.written.items()}
        self._styles: dict[str, Style] = {}

    def style(self, written: str) -> Style:
        """A later word overrides an earlier one, so styles are combined by joining them."""
        if (style := self._styles.get(written)) is None:
            colour, background, attributes = "text", "screenBackground", []
            words = iter(written.split())
            for word in words:
                if word == "on":
                    background = next(words)
                elif word in ATTRIBUTES:
                    attributes.append(word)
                else:
                    colour = word
            if background.endswith("Word") and self.colours[background] == "default":
                attributes.append("underline")  # sixteen colours have no tint to mark a changed word with
            style = Style.parse(" ".join([*attributes, self.colours[colour], "on", self.colours[background]]))
            self._styles[written] = style
        return style

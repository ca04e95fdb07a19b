"""A theme turns a style written in tokens, such as "bold error on diffRemoved", into colours."""

from __future__ import annotations

import json
from pathlib import Path

from rich.style import Style

ATTRIBUTES = ("bold", "italic", "underline", "strike", "reverse")


class Theme:
    def __init__(self, colours: dict[str, str]) -> None:
        self.colours = colours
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
            style = Style.parse(" ".join([*attributes, self.colours[colour], "on", self.colours[background]]))
            self._styles[written] = style
        return style


def load_theme(name: str) -> Theme:
    """The light theme for any name of the light family, and otherwise the dark one."""
    base = "light" if name.strip().lower().startswith("light") else "dark"
    return Theme(json.loads(Path(__file__).with_name(f"{base}.json").read_bytes()))

"""The ways that a theme file writes a colour."""

from __future__ import annotations

import re

ANSI_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
FORMS = "#rgb, #rrggbb, rgb(r,g,b), ansi256(n), ansi:NAME or default"


def parse_colour(written: object) -> str | None:
    """As Rich writes it, or None if it is not a colour."""
    text = re.sub(r"\s", "", written).lower() if isinstance(written, str) else ""
    if text == "default" or re.fullmatch(r"#[0-9a-f]{6}", text):
        return text
    if re.fullmatch(r"#[0-9a-f]{3}", text):
        return "#" + "".join(digit * 2 for digit in text[1:])
    if found := re.fullmatch(r"rgb\(([0-9]{1,3}),([0-9]{1,3}),([0-9]{1,3})\)|ansi256\(([0-9]{1,3})\)", text):
        numbers = [int(number) for number in found.groups() if number]
        if max(numbers) <= 255:
            return f"color({numbers[0]})" if len(numbers) == 1 else "#" + bytes(numbers).hex()
    if found := re.fullmatch(rf"ansi:({'|'.join(ANSI_NAMES)})(bright)?", re.sub("gr[ae]y$", "blackbright", text)):
        return f"color({ANSI_NAMES.index(found[1]) + 8 * bool(found[2])})"
    return None

"""Inside the machine a key is one character, as in Vim, so that a macro is text in a register."""

from __future__ import annotations

from string import ascii_lowercase


def ctrl(letter: str) -> str:
    return chr(ord(letter) & 0x1F)


ESCAPE, ENTER, BACKSPACE, DELETE = "\x1b", "\r", "\x08", "\x7f"
# Unicode reserves these for a program's own use.
LEFT, RIGHT, UP, DOWN, HOME, END, UNKNOWN = map(chr, range(0xFDD0, 0xFDD7))
SPECIAL = r"\x00-\x08\x0b-\x1f\x7f\ufdd0-\ufdd6"
"""A regular expression's set of the keys that are not text."""
CODES = {
    **{f"ctrl+{letter}": ctrl(letter) for letter in ascii_lowercase},
    "ctrl+[": ESCAPE,
    "escape": ESCAPE,
    "enter": ENTER,
    "backspace": BACKSPACE,
    "delete": DELETE,
    "tab": "\t",
    "space": " ",
    "left": LEFT,
    "right": RIGHT,
    "up": UP,
    "down": DOWN,
    "home": HOME,
    "end": END,
}
NAMES = {code: name for name, code in CODES.items()}


def encode(key: str) -> str:
    return key if len(key) == 1 else CODES.get(key, UNKNOWN)


def is_text(key: str) -> bool:
    return key in "\t\n" or (key >= " " and key != DELETE and not LEFT <= key <= UNKNOWN)


def shown(keys: str) -> str:
    return "".join(f"^{chr(ord(key) + 64)}" if key < " " else key for key in keys)

"""The syntax of keystrokes. Every spelling of a key has one canonical form, such as `ctrl+shift+k`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import get_close_matches

MODIFIERS = {
    **dict.fromkeys(("ctrl", "control"), "ctrl"),
    **dict.fromkeys(("alt", "opt", "option", "meta"), "alt"),
    "shift": "shift",
    **dict.fromkeys(("cmd", "command", "super", "win"), "cmd"),
}
NAMED_KEYS = (
    *("escape", "enter", "tab", "space", "backspace", "delete", "insert"),
    *("up", "down", "left", "right", "pageup", "pagedown", "home", "end", "wheelup", "wheeldown"),
    *(f"f{number}" for number in range(1, 13)),
)
KEY_ALIASES = {"esc": "escape", "return": "enter", " ": "space"}
LABELS = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→", "pageup": "pgup", "pagedown": "pgdn"}

Chord = tuple[str, ...]


def parse_keystroke(written: str) -> str:
    """Raises ValueError for an unknown modifier or key."""
    head, _, last = written[:-1].rpartition("+")  # the key itself may be "+"
    key = (last + written[-1:]).lower()
    key = KEY_ALIASES.get(key, key)
    if len(key) != 1 and key not in NAMED_KEYS:
        raise ValueError(f"{written!r} names no key{nearest(key, NAMED_KEYS)}")
    held = set()
    for name in filter(None, head.lower().split("+")):
        if name not in MODIFIERS:
            raise ValueError(f"{name!r} in {written!r} is not a modifier{nearest(name, MODIFIERS)}")
        held.add(MODIFIERS[name])
    return "+".join([*(name for name in dict.fromkeys(MODIFIERS.values()) if name in held), key])


def parse_chord(written: str) -> Chord:
    return tuple(map(parse_keystroke, written.split()))


def label(chord: Chord) -> str:
    strokes = (re.sub(r"^shift\+([a-z])$", lambda found: found[1].upper(), stroke) for stroke in chord)
    return " ".join("+".join(LABELS.get(part, part) for part in stroke.split("+")) for stroke in strokes)


def nearest(written: str, names: Iterable[str]) -> str:
    return "".join(f"; the nearest is {name}" for name in get_close_matches(written, list(names), 1, 0.4))

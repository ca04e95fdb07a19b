"""The permission modes, in the order that they are cycled."""

from __future__ import annotations

MODES = {"default": "manual", "acceptEdits": "accept edits"}
"""Each mode's id, and its label on screen."""


def find_mode(name: str) -> str | None:
    wanted = name.strip().lower()
    return next((mode for mode, label in MODES.items() if wanted in (mode.lower(), label)), None)


def next_mode(mode: str) -> str:
    modes = list(MODES)
    return modes[(modes.index(mode) + 1) % len(modes)]

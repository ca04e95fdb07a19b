"""Which action each key stands for, in each context."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .keystroke import Chord, label, parse_chord


class Keymap:
    def __init__(self) -> None:
        self.contexts: dict[str, dict[Chord, str]] = {}

    @classmethod
    def default(cls) -> Keymap:
        keymap = cls()
        keymap.overlay(json.loads(Path(__file__).with_name("defaults.json").read_bytes())["bindings"])
        return keymap

    def overlay(self, blocks: Iterable[Mapping[str, Any]]) -> None:
        """Apply blocks in the format of keybindings.json, where null unbinds."""
        for block in blocks:
            bindings = self.contexts.setdefault(block["context"], {})
            for written, action in block["bindings"].items():
                if action is None:
                    bindings.pop(parse_chord(written), None)
                else:
                    bindings[parse_chord(written)] = action

    def action(self, context: str, chord: Chord) -> str | None:
        return self.contexts.get(context, {}).get(chord)

    def continues(self, context: str, chord: Chord) -> bool:
        """Whether a longer chord starts with this one."""
        return any(len(bound) > len(chord) and bound[: len(chord)] == chord for bound in self.contexts.get(context, ()))

    def keys(self, action: str, context: str | None = None) -> list[str]:
        """Labels of the keys that are bound to an action now."""
        searched = [self.contexts.get(context, {})] if context else self.contexts.values()
        return [label(chord) for bindings in searched for chord, bound in bindings.items() if bound == action]

    def hint(self, action: str, what: str, contexts: Iterable[str] = ()) -> str:
        """Such as "esc interrupts", or nothing when the action has no key. `contexts` are looked in first."""
        keys = [key for context in (*contexts, None) for key in self.keys(action, context)]
        return f"{keys[0]} {what}" if keys else ""

    def hints(self, *pairs: tuple[str, str], contexts: Iterable[str] = ()) -> str:
        return " · ".join(filter(None, (self.hint(action, what, contexts) for action, what in pairs)))

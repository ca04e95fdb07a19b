"""Which action each key stands for, in each context."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .actions import ACTIONS
from .keystroke import Chord, label, parse_chord


class Keymap:
    def __init__(self) -> None:
        self.contexts: dict[str, dict[Chord, str | None]] = {}
        """None unbinds a key, also for the contexts beneath."""
        self.own: set[tuple[str, Chord]] = set()
        """What the user has bound differently from the defaults."""
        self.shadowed: Collection[str] = ()
        """Keystrokes whose default may not be reached now."""

    @classmethod
    def default(cls) -> Keymap:
        keymap = cls()
        keymap.overlay(json.loads(Path(__file__).with_name("defaults.json").read_bytes())["bindings"])
        return keymap

    def overlay(self, blocks: Iterable[Mapping[str, Any]]) -> None:
        """Apply blocks in the format of keybindings.json, unchecked."""
        for block in blocks:
            bindings = self.contexts.setdefault(block["context"], {})
            bindings |= {parse_chord(written): action for written, action in block["bindings"].items()}

    def bind_own(self, context: str, chord: Chord, action: str | None) -> None:
        bindings = self.contexts[context]
        if chord not in bindings or bindings[chord] != action:
            self.own.add((context, chord))
            bindings.pop(chord, None)
            self.contexts[context] = {chord: action} | bindings  # first, so that hints show it

    def action(self, context: str, chord: Chord) -> str | None:
        return self.contexts.get(context, {}).get(chord)

    def unbinds(self, context: str, chord: Chord) -> bool:
        return self.contexts.get(context, {}).get(chord, "") is None

    def starts_own(self, context: str, keystroke: str) -> bool:
        return any(
            where == context and chord[0] == keystroke and self.action(where, chord) for where, chord in self.own
        )

    def continuations(self, context: str, chord: Chord) -> list[tuple[Chord, str]]:
        """The rest of each longer chord that starts with this one, and its action."""
        bindings = self.contexts.get(context, {}).items()
        return [
            (bound[len(chord) :], action)
            for bound, action in bindings
            if action and bound[: len(chord)] == chord != bound
        ]

    def clashes(self) -> Iterator[tuple[str, Chord, str]]:
        """The user's bindings that hide another, or are hidden, each with what it meets."""
        for context, chord in sorted(self.own):
            # These are active together.
            beside = ("Chat", "TextField", "Scroll", "Global")
            for other in beside if context in beside else (context, "Global"):
                for bound, action in self.contexts.get(other, {}).items():
                    size = min(len(bound), len(chord))
                    differs = action and self.action(context, chord) not in (None, action)
                    if differs and bound[:size] == chord[:size]:
                        yield context, chord, f"{label(bound)} is {action} in {other}"

    def keys(self, action: str, context: str | None = None) -> list[str]:
        """Labels of the keys that are bound to an action now."""
        bound = [
            (chord[0] in self.shadowed and (name, chord) not in self.own, label(chord))
            for name in ([context] if context else self.contexts)
            for chord, bound_action in self.contexts.get(name, {}).items()
            if bound_action == action
        ]
        return [name for _, name in sorted(bound, key=lambda pair: pair[0])]

    def hint(self, action: str, what: str, contexts: Iterable[str] = ()) -> str:
        """Such as "esc interrupts", or nothing when the action has no key. `contexts` are looked in first."""
        keys = [key for context in (*contexts, None) for key in self.keys(action, context)]
        return f"{keys[0]} {what}" if keys else ""

    def hints(self, *pairs: tuple[str, str], contexts: Iterable[str] = ()) -> str:
        return " · ".join(filter(None, (self.hint(action, what, contexts) for action, what in pairs)))


def default_places() -> list[tuple[str, str | None]]:
    """Each action with the contexts that it belongs to. One without a default key is Global."""
    places = [(context, action) for context, keys in Keymap.default().contexts.items() for action in keys.values()]
    bound = {action for _, action in places}
    return places + [("Global", action) for action in ACTIONS if action not in bound]

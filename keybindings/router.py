"""Send each key to whoever handles its action.

The layers are asked for anew at every key, so a key that opens a dialog changes where the very next one goes.
A key is offered to the user's own bindings, then to vim, then to the defaults, and is otherwise typed.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from .keymap import Keymap
from .keystroke import Chord

CHORD_SECONDS = 3

Handler = Callable[[], object]
"""Returning False declines the key, which goes on to the next layer."""


class Layer(NamedTuple):
    context: str
    handlers: Mapping[str, Handler]
    type_text: Callable[[str], object] | None = None
    intercept: Callable[[str], object] | None = None
    """Vim's turn. It gets the typed character, or else the keystroke, and may decline it."""
    keeps_text: bool = False
    """In a dialog's field a printable key is typed even if it is bound."""


class Router:
    def __init__(self, keymap: Keymap, layers: Callable[[], Sequence[Layer]]) -> None:
        """`layers` gives the active ones, topmost first."""
        self._keymap = keymap
        self.layers = layers
        self._pending: Chord = ()
        self._pending_since = 0.0
        self._holds: set[object] = set()
        self._held: deque[Callable[[], None]] = deque()
        self.last_action: str | None = None
        """What the key before this one did, for actions that need two presses in a row."""
        self.text: str | None = None
        """What the key being handled would type."""
        self.capture: Callable[[str], None] | None = None
        """Takes the next keystroke, in place of all else."""
        self.on_chord: Callable[[Chord, list[tuple[Chord, str]]], None] = lambda pending, continuations: None
        """Called when a chord begins, and with nothing when it ends."""

    def press(self, keystroke: str | None, text: str | None = None) -> None:
        """`text` is what the key types if no action takes it."""
        if self._holds:
            self._held.append(lambda: self.press(keystroke, text))
            return
        if (capture := self.capture) and keystroke:
            if not keystroke.startswith("wheel"):
                self.capture = None
                capture(keystroke)
            return
        layers, pending = self.layers(), self._end_chord()
        self.text = text
        # Text that breaks a chord is still typed. Any other key only ends it, as it was not meant on its own.
        if keystroke and pending and (self._dispatch((*pending, keystroke), layers) or not text):
            return
        is_typing = bool(text) and any(layer.keeps_text for layer in layers)
        is_own = not is_typing and any(self._keymap.starts_own(layer.context, keystroke or "") for layer in layers)
        if keystroke and is_own and self._dispatch((keystroke,), layers):
            return
        intercept, key = next((layer.intercept for layer in layers if layer.intercept), None), text or keystroke
        if intercept and key and intercept(key) is not False:
            self.last_action = None
        elif not (keystroke and not is_own and not is_typing and self._dispatch((keystroke,), layers)):
            self.last_action = None
            self._type(text or "", layers)

    def run(self, action: str, layers: Sequence[Layer]) -> bool:
        """Wherever it is handled: a user may bind an action in any context."""
        if any(layer.handlers[action]() is not False for layer in layers if action in layer.handlers):
            self.last_action = action
            return True
        return False

    def hold(self) -> Callable[[], None]:
        """Keep keys waiting while what they are meant for is still loading. Returns what lets them through."""
        self._holds.add(token := object())

        def release() -> None:
            self._holds.discard(token)
            while self._held and not self._holds:
                self._held.popleft()()

        return release

    def drop_held(self) -> None:
        self._held.clear()

    def paste(self, text: str) -> None:
        if self._holds:
            self._held.append(lambda: self.paste(text))
            return
        self._end_chord()
        self.last_action = self.text = None
        if not text:  # what some terminals send when the clipboard holds an image
            self.run("chat:imagePaste", self.layers())
        self._type(text.replace("\r\n", "\n").replace("\r", "\n"), self.layers())

    def _end_chord(self) -> Chord:
        pending, self._pending = self._pending, ()
        if pending:
            self.on_chord((), [])
        return pending if time.monotonic() - self._pending_since < CHORD_SECONDS else ()

    def _dispatch(self, chord: Chord, layers: Sequence[Layer]) -> bool:
        contexts = list(dict.fromkeys(layer.context for layer in layers))
        if continuations := [rest for context in contexts for rest in self._keymap.continuations(context, chord)]:
            self._pending, self._pending_since = chord, time.monotonic()
            self.on_chord(chord, continuations)
            return True
        for context in contexts:
            if self._keymap.unbinds(context, chord):
                return False
            if (action := self._keymap.action(context, chord)) and self.run(action, layers):
                return True
        return False

    def _type(self, text: str, layers: Sequence[Layer]) -> None:
        if text and (type_text := next((layer.type_text for layer in layers if layer.type_text), None)):
            type_text(text)

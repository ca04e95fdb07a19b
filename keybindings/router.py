"""Send each key to whoever handles its action.

The layers are asked for anew at every key, so a key that opens a dialog changes where the very next one goes.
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


class Router:
    def __init__(self, keymap: Keymap, layers: Callable[[], Sequence[Layer]]) -> None:
        """`layers` gives the active ones, topmost first."""
        self._keymap = keymap
        self._layers = layers
        self._pending: Chord = ()
        self._pending_since = 0.0
        self._holds: set[object] = set()
        self._held: deque[Callable[[], None]] = deque()
        self.last_action: str | None = None
        """What the key before this one did, for actions that need two presses in a row."""

    def press(self, keystroke: str | None, text: str | None = None) -> None:
        """`text` is what the key types if no action takes it."""
        if self._holds:
            self._held.append(lambda: self.press(keystroke, text))
            return
        layers = self._layers()
        pending = self._pending if time.monotonic() - self._pending_since < CHORD_SECONDS else ()
        self._pending = ()
        # A key that does not continue the chord counts on its own.
        for chord in dict.fromkeys([(*pending, keystroke), (keystroke,)]) if keystroke else ():
            if self._dispatch(chord, layers):
                return
        self.last_action = None
        if text:
            self._type(text, layers)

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
        self._pending, self.last_action = (), None
        self._type(text.replace("\r\n", "\n").replace("\r", "\n"), self._layers())

    def _dispatch(self, chord: Chord, layers: Sequence[Layer]) -> bool:
        if any(self._keymap.continues(layer.context, chord) for layer in layers):
            self._pending, self._pending_since = chord, time.monotonic()
            return True
        for layer in layers:
            action = self._keymap.action(layer.context, chord)
            if action and action in layer.handlers and layer.handlers[action]() is not False:
                self.last_action = action
                return True
        return False

    def _type(self, text: str, layers: Sequence[Layer]) -> None:
        if type_text := next((layer.type_text for layer in layers if layer.type_text), None):
            type_text(text)

"""The one screen. Textual paints on a timer, by which a key waits up to two frames if anything else has just moved."""

from __future__ import annotations

import time

from textual.screen import Screen

HURRY_SECONDS, BURST_SECONDS = 0.03, 0.02


class KeysFirstScreen(Screen[None]):
    _hurries_until = 0.0

    def key_came(self, now: float, last_key: float) -> None:
        """The keys of a burst share frames as usual."""
        self._hurries_until = now + HURRY_SECONDS if now - last_key > BURST_SECONDS else 0

    def on_idle(self) -> None:
        if self._dirty_widgets and time.monotonic() < self._hurries_until:
            self._on_timer_update()

"""Actions that take two presses in a row, since one by mistake would cost something."""

from __future__ import annotations

import time

from .stage import Stage

SECONDS = 2


class SecondPress:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._first = 0.0

    def confirms(self, action: str, purpose: str) -> bool:
        """After a first press, says what a second would do."""
        stage, now = self._stage, time.monotonic()
        is_second = stage.router.last_action == action and now - self._first < SECONDS
        self._first = 0.0 if is_second else now
        stage.views.working.flash("" if is_second else stage.keymap.hint(action, f"again to {purpose}"), SECONDS)
        return is_second

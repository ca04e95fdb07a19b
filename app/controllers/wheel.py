"""How far a notch of the mouse wheel scrolls."""

from __future__ import annotations

import time
from collections import deque
from contextlib import suppress

from ...engine.config.load import Config
from .layers import WHEEL_ROWS

FASTEST = 20
# A spin is this many notches within this time. A trackpad's stream of small steps must not set it off at once.
SPIN_NOTCHES, SPIN_SECONDS, SPIN_FACTOR = 12, 0.3, 2


class Wheel:
    def __init__(self) -> None:
        self._notches: deque[float] = deque(maxlen=SPIN_NOTCHES)
        self._direction, self._owed = "", 0.0

    def rows(self, direction: str, config: Config) -> int:
        if direction != self._direction:
            self._direction, self._owed = direction, 0.0
            self._notches.clear()
        self._notches.append(time.monotonic())
        is_spin = len(self._notches) == SPIN_NOTCHES and self._notches[-1] - self._notches[0] < SPIN_SECONDS
        factor = SPIN_FACTOR if is_spin and config.settings.get("wheelScrollAccelerationEnabled") else 1
        rows, self._owed = divmod(self._owed + _speed(config) * factor, 1)
        return int(rows)


def _speed(config: Config) -> float:
    with suppress(KeyError, ValueError):
        if (speed := float(config.env["CLAUDE_CODE_SCROLL_SPEED"])) > 0:
            return min(speed, FASTEST)
    return WHEEL_ROWS

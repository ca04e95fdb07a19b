"""The process around a command that has no screen: its standard error, and the signals that end it."""

from __future__ import annotations

import sys
from collections.abc import Callable

from ..launch import on_signals, say


def warn(*problems: object) -> None:
    for problem in problems:
        say(f"piton: {problem}", sys.stderr)


def stop_on_signals(stop: Callable[[], object]) -> Callable[[], int]:
    """Returns what gives the exit status for the first signal, or 0 while there has been none."""
    numbers: list[int] = []

    def take(number: int) -> None:
        numbers.append(number)
        stop()

    on_signals(take)
    return lambda: 128 + numbers[0] if numbers else 0

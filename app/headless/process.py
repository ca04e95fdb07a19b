"""The process around a command that has no screen: its standard error, its questions, and the signals that end it."""

from __future__ import annotations

import sys
from collections.abc import Callable

from ...engine.data import PitonError
from ..launch import on_signals, say


def warn(*problems: object) -> None:
    for problem in problems:
        say(f"piton: {problem}", sys.stderr)


def agrees(question: str) -> bool:
    say(f"{question} [y/N]", sys.stdout)
    if not (answer := sys.stdin.readline()):
        raise PitonError("Nobody answered, so nothing was deleted. Add --yes to delete without asking.")
    return answer.strip().lower() in ("y", "yes")


def stop_on_signals(stop: Callable[[], object]) -> Callable[[], int]:
    """Returns what gives the exit status for the first signal, or 0 while there has been none."""
    numbers: list[int] = []

    def take(number: int) -> None:
        numbers.append(number)
        stop()

    on_signals(take)
    return lambda: 128 + numbers[0] if numbers else 0

"""Which notices are a slash command's answer: all that it says, unless it goes on to ask the model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...engine.events import Event, Notice, RequestStarted, TurnEnded


class CommandAnswers:
    def __init__(self, pass_on: Callable[[Event], None]) -> None:
        self._pass_on = pass_on
        self._said: list[Notice] | None = None
        self._held: list[Notice] | None = None

    @contextmanager
    def collecting(self) -> Iterator[list[Notice]]:
        """While a command runs, its notices go to this list alone."""
        self._said = []
        try:
            yield self._said
        finally:
            self._said = None

    def hold(self) -> None:
        """For the turn that a command has begun, until it ends or asks the model."""
        self._held = []

    def observe(self, event: Event) -> None:
        match event:
            case Notice() if self._said is not None:
                return self._said.append(event)
            case Notice(level="info") if self._held is not None:
                return self._held.append(event)
            case TurnEnded(reason="completed") if self._held and not event.text:
                event.text, self._held = "\n".join(notice.text for notice in self._held), None
            case TurnEnded() | RequestStarted():
                for notice in self._held or ():
                    self._pass_on(notice)
                self._held = None
        return self._pass_on(event)

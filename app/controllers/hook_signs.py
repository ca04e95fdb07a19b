"""What hooks have to do with the screen: showing those that are awaited, and Notification."""

from __future__ import annotations

from ...engine import events
from ...engine.hooks.runs import HookAwaited, TerminalSequence
from ...engine.session import Session
from ..hook_cues import HookCues
from .stage import Stage

UNTIL_REPLACED_SECONDS = 10**6


class HookSigns(HookCues):
    def __init__(self, stage: Stage, session: Session) -> None:
        super().__init__(session, lambda: stage.last_key)
        self._stage = stage

    def handle(self, event: events.Event) -> None:
        match event:
            case HookAwaited(text=text):
                self._stage.views.working.flash(text, UNTIL_REPLACED_SECONDS, "inactive")
            case TerminalSequence(sequence=sequence):
                self._stage.write(sequence)
            case _:
                super().handle(event)

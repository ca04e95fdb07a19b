"""What `-p` prints in the formats `text` and `json`. All that is not the answer goes to standard error."""

from __future__ import annotations

import json
import sys

from ...engine.data import Json, Submission
from ...engine.events import Event, Notice, Retrying, TurnEnded
from ...engine.session import Session
from ..launch import say
from .process import warn
from .result import has_answer, result_object


class Output:
    describes_session = False
    """Whether all must have loaded before a turn begins."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.is_muted = False

    def take(self, submission: Submission) -> None:
        """It is about to be sent."""

    def observe(self, event: Event) -> None:
        if isinstance(event, TurnEnded) and not self.is_muted:
            self._conclude(event)
        elif isinstance(event, Retrying):
            warn(event.in_words)
        elif isinstance(event, Notice) and event.level != "error":  # an error becomes the result
            warn(event.text)

    def rest(self) -> None:
        """No turn runs, no prompt waits, and no task is awaited."""

    async def finish(self) -> None:
        pass

    def _conclude(self, ended: TurnEnded) -> None:
        raise NotImplementedError


class TextOutput(Output):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._refused: set[str] = set()

    def _conclude(self, ended: TurnEnded) -> None:
        for denial in reversed(self._session.gate.denials):
            if (refusal := f"a call to {denial.tool} was refused: {denial.reason}.") not in self._refused:
                self._refused.add(refusal)
                warn(refusal + " See --allowedTools and --permission-mode." * denial.reason.startswith("nobody"))
        if ended.text and has_answer(ended):
            say(ended.text, sys.stdout)
        elif ended.text and not ended.reason.startswith("aborted"):
            warn(ended.text)


class JsonOutput(Output):
    """The last turn's result, with the refusals of all."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._result: Json = {}

    async def finish(self) -> None:
        if self._result and not self.is_muted:
            print(json.dumps(self._result, separators=(",", ":")), flush=True)

    def _conclude(self, ended: TurnEnded) -> None:
        earlier = self._result.get("permission_denials", [])
        self._result = result_object(self._session, ended) | {"permission_denials": [*earlier, *ended.denials]}

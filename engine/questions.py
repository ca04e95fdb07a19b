"""Open questions to the user. Each is answered once, or withdrawn when its asker is cancelled."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from .events import Answer, Emit, Question, QuestionClosed

GO_ON = "Go on without it."


class Questions:
    def __init__(self, emit: Emit, attended: bool, parent: Questions | None = None) -> None:
        """A subagent's are answered through its `parent`."""
        self._emit, self._parent = emit, parent
        self.attended = attended
        self._open: dict[str, asyncio.Future[Answer]] = parent._open if parent else {}
        self.relays: list[Callable[[Question, asyncio.Future[Answer]], None]] = parent.relays if parent else []
        """Each may put a question to the user by another way. The first answer wins."""

    async def ask(self, question: Question) -> Answer | None:
        """None when there is nobody to ask."""
        if not self.attended:
            return None
        waiting = self._open[question.question_id] = asyncio.get_running_loop().create_future()
        self._emit(question)
        for relay in self.relays:
            relay(question, waiting)
        try:
            answer = await waiting
        finally:
            del self._open[question.question_id]
            self._emit(QuestionClosed(question.question_id))
        # A bare no would end the turn to wait for the user, who does not talk to a subagent.
        return answer._replace(comment=GO_ON) if self._parent and not (answer.allow or answer.comment) else answer

    def answer(self, question_id: str, answer: Answer) -> None:
        if (waiting := self._open.get(question_id)) and not waiting.done():
            waiting.set_result(answer)

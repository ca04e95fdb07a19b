"""Open questions to the user. Each is answered once, or withdrawn when its asker is cancelled."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from .events import Answer, Emit, Question, QuestionClosed

GO_ON = "Go on without it."
Pending = asyncio.Future[Answer | None]


class Questions:
    def __init__(self, emit: Emit, attended: bool, parent: Questions | None = None) -> None:
        """A subagent's are answered through its `parent`."""
        self._emit, self._parent = emit, parent
        self.attended: bool = parent.attended if parent else attended
        """A script can answer too."""
        self._open: dict[str, Pending] = parent._open if parent else {}
        self.relays: list[Callable[[Question, Pending], None]] = parent.relays if parent else []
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
        if self._parent and answer and not (answer.allow or answer.comment):
            return answer._replace(comment=GO_ON)
        return answer

    def answer(self, question_id: str, answer: Answer | None) -> None:
        """None says that nobody can."""
        if (waiting := self._open.get(question_id)) and not waiting.done():
            waiting.set_result(answer)

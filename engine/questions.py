"""Open questions to the user. Each is answered once, or withdrawn when its asker is cancelled."""

from __future__ import annotations

import asyncio

from .events import Answer, Emit, Question, QuestionClosed


class Questions:
    def __init__(self, emit: Emit, attended: bool) -> None:
        self._emit = emit
        self.attended = attended
        self._open: dict[str, asyncio.Future[Answer]] = {}

    async def ask(self, question: Question) -> Answer | None:
        """None when there is nobody to ask."""
        if not self.attended:
            return None
        answer = self._open[question.question_id] = asyncio.get_running_loop().create_future()
        self._emit(question)
        try:
            return await answer
        finally:
            del self._open[question.question_id]
            self._emit(QuestionClosed(question.question_id))

    def answer(self, question_id: str, answer: Answer) -> None:
        if (waiting := self._open.get(question_id)) and not waiting.done():
            waiting.set_result(answer)

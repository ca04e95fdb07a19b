"""The dialog for whatever the agent asks: a permission, a plan or a choice.

It opens at a moment of the agent's choosing, so it never takes keys that may be meant for the draft. While there
is a draft the user must come to the dialog; without one it waits until the keys have been still for a moment.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from ...engine.context.briefing import IMPORTS
from ...engine.data import is_shell_line
from ...engine.events import (
    Answer,
    Event,
    PermissionAsked,
    PlanProposed,
    Question,
    QuestionClosed,
    ServerAsked,
    UserAsked,
)
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets.dialogs.dialog import Form
from .answering import Answering
from .import_approval import ImportApproval
from .layers import form_layers, observed
from .permitting import Permitting
from .plan_approval import PlanApproval
from .proposal import ProposedEdit
from .questioning import Questioning
from .server_form import ServerForm
from .stage import Stage

STILL_SECONDS = 0.35
LETTER_SECONDS = 0.6


class Approvals:
    def __init__(self, stage: Stage, session: Session) -> None:
        self._stage, self._session = stage, session
        self._questions: list[Question] = []
        self._open: Answering | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._clicked = ("", 0)
        self._is_still = False

    @property
    def form(self) -> Form | None:
        return self._open.form if self._open else None

    @property
    def edit(self) -> ProposedEdit | None:
        return self._open.edit if self._open else None

    def handle(self, event: Event) -> None:
        if isinstance(event, Question):
            self._questions.append(event)
            if not self.form:
                self._open_next()
        elif isinstance(event, QuestionClosed):
            self._drop(event.question_id)

    def hold_back(self) -> None:
        """A key went elsewhere, so the next one probably is not meant for the dialog either."""
        if self._timer:
            self._timer.cancel()
        self._is_still = False
        if self.form:
            self._timer = asyncio.get_running_loop().call_later(STILL_SECONDS, self._take_keys)
            self._set_active(False)

    def key_layers(self) -> list[Layer]:
        """Those of the dialog once it has the keys, and before that the one key that gives them to it."""
        if not (dialog := self._open):
            return []
        if not (form := dialog.form).active:
            return [Layer("Confirmation", {"confirm:nextField": self._come_if_meant})]
        handlers = dialog.handlers() | {"confirm:yes": lambda: self._unless_a_word_follows(dialog.choose)}
        return [observed(layer, self._stage.arrange) for layer in form_layers(form, handlers)]

    def click(self, index: int | None, clicks: int) -> None:
        """One click only selects, as it may have been meant to bring the window forward."""
        if self._open and self.form and index is not None:
            is_second = clicks == 2 and self._clicked == (self._questions[0].question_id, index)
            self._clicked, self.form.selected = (self._questions[0].question_id, index), index
            self._come_from_draft()
            if is_second and not self.form.field:
                self._open.choose()

    def update(self) -> None:
        if self.form and self._is_still and not (self.form.active or self._has_draft):  # the draft has been cleared
            self.hold_back()
        if dialog := self._open:
            keymap, hints = self._stage.keymap, dialog.update()
            waiting = keymap.hint("confirm:nextField", "to answer; keys go to your draft") * self._has_draft
            dialog.form.hints = keymap.hints(*hints, contexts=["Confirmation"]) if dialog.form.active else waiting

    @property
    def _has_draft(self) -> bool:
        return bool(self._stage.views.prompt.field.buffer.text)

    def _open_next(self) -> None:
        match self._questions[:1]:
            case [PermissionAsked() as question] if question.tool == IMPORTS:
                self._open = ImportApproval(self._stage, question, self._answer)
            case [PermissionAsked() as question]:
                self._open = Permitting(self._stage, question, self._answer, self._asker_of(question))
            case [PlanProposed() as question]:
                self._open = PlanApproval(self._stage, question, self._answer)
            case [ServerAsked() as question]:
                self._open = ServerForm(self._stage, question, self._answer)
            case [UserAsked() as question]:
                self._open = Questioning(self._stage, question, self._answer)
            case _:
                self._open = None
        self._tick(self._open, time.monotonic())
        self.hold_back()
        self._stage.arrange()

    def _asker_of(self, question: Question) -> str:
        task = self._session.agent.tasks.all.get(question.agent)
        return f"{task.facts['agent_type']} “{task.description}”" if task else ""

    def _come_if_meant(self) -> None:
        """Tab also completes, and Enter often follows. So in the flow of typing it does not lead here."""
        if self._is_still:
            self._come_from_draft()
            if self.form and is_shell_line(self._stage.views.prompt.field.buffer.text):
                self.form.selected = len(self.form.choices) - 1  # there it follows a pause too, so not on "yes"
                self._stage.arrange()

    def _come_from_draft(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._set_active(True)

    def _take_keys(self) -> None:
        self._is_still = True
        if not self._has_draft:
            self._set_active(True)

    def _unless_a_word_follows(self, approve: Callable[[], None]) -> None:
        """A letter that the user has bound to "yes" may as well begin a message. It is typed until that is clear."""
        if not (letter := self._stage.router.text):
            approve()
            return
        form, buffer = self.form, self._stage.views.prompt.field.buffer
        before = buffer.text
        buffer.insert(letter)
        self.hold_back()

        def decide() -> None:
            if self.form is form and not before and buffer.text == letter:
                buffer.set_text("")
                approve()

        self._timer = asyncio.get_running_loop().call_later(LETTER_SECONDS, decide)

    def _set_active(self, active: bool) -> None:
        if self.form:
            self.form.active = active
            self._stage.arrange()

    def _tick(self, dialog: Answering | None, opened: float) -> None:
        if dialog and dialog is self._open:
            dialog.tick(time.monotonic() - max(opened, self._stage.last_key))
            asyncio.get_running_loop().call_later(1, self._tick, dialog, opened)

    def _answer(self, answer: Answer) -> None:
        question_id = self._questions[0].question_id
        self._session.answer(question_id, answer)
        self._drop(question_id)

    def _drop(self, question_id: str) -> None:
        was_shown = bool(self._questions) and self._questions[0].question_id == question_id
        self._questions = [question for question in self._questions if question.question_id != question_id]
        if was_shown:
            self._open_next()

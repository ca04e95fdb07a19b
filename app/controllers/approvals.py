"""The permission dialog.

It opens at a moment of the agent's choosing, so it does not take the keyboard at once. Until the keys have been
still for a while they go to the draft, and typing hands them back to the draft.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from ...engine.events import Answer, Event, PermissionAsked, QuestionClosed
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets.dialogs.dialog import Form
from ...widgets.dialogs.permission import permission_form
from ...widgets.prompt.field import Field
from .layers import form_layers, observed
from .views import Views

STILL_SECONDS = 0.35
# Someone in the middle of a sentence pauses for longer.
STILL_SECONDS_WITH_DRAFT = 1.5


class Approvals:
    def __init__(self, session: Session, views: Views, changed: Callable[[], None]) -> None:
        self._session, self._views, self._changed = session, views, changed
        self._questions: list[PermissionAsked] = []
        self._comment = Field(placeholder="What should it do instead?")
        self._timer: asyncio.TimerHandle | None = None
        self.form: Form | None = None

    def handle(self, event: Event) -> None:
        if isinstance(event, PermissionAsked):
            self._questions.append(event)
            if not self.form:
                self._open_next()
        elif isinstance(event, QuestionClosed):
            self._drop(event.question_id)

    def hold_back(self) -> None:
        """A key went elsewhere, so the next one probably is not meant for the dialog either."""
        if self._timer:
            self._timer.cancel()
        if self.form:
            wait = STILL_SECONDS_WITH_DRAFT if self._views.prompt.field.buffer.text else STILL_SECONDS
            self._timer = asyncio.get_running_loop().call_later(wait, self._set_active, True)
            self._set_active(False)

    def key_layers(self) -> list[Layer]:
        if not (form := self.form) or not form.active:
            return []
        handlers = {
            "confirm:yes": self._choose,
            "confirm:no": self._escape,
            "confirm:nextField": self._toggle_comment,
            "confirm:cycleMode": self._accept_all_edits,
        }
        return [observed(layer, self._update) for layer in form_layers(form, handlers)]

    def _open_next(self) -> None:
        self.form = None
        if self._questions:
            question = self._questions[0]
            self.form = permission_form(question, str(self._session.config.project.cwd))
            lasting = [f"Yes, and don't ask again for {question.lasting_choice}"] if question.lasting_choice else []
            self.form.choices = ["Yes", *lasting, "No, with a comment"]
            self._comment.buffer.set_text("")
        self.hold_back()
        self._changed()

    def _set_active(self, active: bool) -> None:
        if self.form:
            self.form.active = active
            self._update()

    def _update(self) -> None:
        if form := self.form:
            commenting = form.selected == len(form.choices) - 1
            form.field = self._comment if commenting else None
            if not form.active:
                form.hints = "keys go to your draft until you pause" if self._views.prompt.field.buffer.text else ""
            elif commenting:
                form.hints = self._views.dialog.keymap.hints(("confirm:yes", "sends"), ("confirm:no", "goes back"))
            else:
                choosing = ("confirm:yes", "confirms"), ("confirm:nextField", "comments"), ("confirm:no", "declines")
                form.hints = self._views.dialog.keymap.hints(*choosing)
        self._changed()

    def _choose(self) -> None:
        assert self.form
        if self.form.field:
            self._answer(Answer(False, comment=self.form.typed))
        else:
            self._answer(Answer(True, lasting=self.form.selected == 1))

    def _escape(self) -> None:
        assert self.form
        if self.form.field:
            self.form.selected = 0
        else:
            self._answer(Answer(False))

    def _toggle_comment(self) -> None:
        assert self.form
        self.form.selected = 0 if self.form.field else len(self.form.choices) - 1

    def _accept_all_edits(self) -> None:
        if self._questions[0].diff and self._questions[0].lasting_choice:
            self._answer(Answer(True, lasting=True))

    def _answer(self, answer: Answer) -> None:
        question_id = self._questions[0].question_id
        self._session.answer(question_id, answer)
        self._drop(question_id)

    def _drop(self, question_id: str) -> None:
        was_shown = bool(self._questions) and self._questions[0].question_id == question_id
        self._questions = [question for question in self._questions if question.question_id != question_id]
        if was_shown:
            self._open_next()

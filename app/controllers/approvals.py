"""The permission dialog.

It opens at a moment of the agent's choosing, so it never takes keys that may be meant for the draft. While there
is a draft the user must come to the dialog; without one it waits until the keys have been still for a moment.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from ...engine.data import is_shell_line
from ...engine.events import Answer, Event, PermissionAsked, QuestionClosed
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets.dialogs.dialog import Form
from ...widgets.dialogs.permission import permission_form
from ...widgets.prompt.field import Field
from .layers import form_layers, observed
from .proposal import ProposedEdit
from .stage import Stage

STILL_SECONDS = 0.35
LETTER_SECONDS = 0.6


class Approvals:
    def __init__(self, stage: Stage, session: Session) -> None:
        self._stage, self._session = stage, session
        self._cwd = str(session.config.project.cwd)
        self._questions: list[PermissionAsked] = []
        self._comment = Field()
        self._timer: asyncio.TimerHandle | None = None
        self._clicked = ("", 0)
        self._is_still = False
        self.form: Form | None = None
        self.edit: ProposedEdit | None = None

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
        self._is_still = False
        if self.form:
            self._timer = asyncio.get_running_loop().call_later(STILL_SECONDS, self._take_keys)
            self._set_active(False)

    def key_layers(self) -> list[Layer]:
        """Those of the dialog once it has the keys, and before that the one key that gives them to it."""
        if not (form := self.form):
            return []
        if not form.active:
            return [Layer("Confirmation", {"confirm:nextField": self._come_if_meant})]
        handlers = {
            "confirm:yes": lambda: self._unless_a_word_follows(self._choose),
            "confirm:no": self._escape,
            "confirm:nextField": self._toggle_comment,
            "confirm:cycleMode": self._accept_all_edits,
            "confirm:review": self._review,
            "confirm:edit": lambda: self.edit and self.edit.edit(self._caution),
        }
        return [observed(layer, self._stage.arrange) for layer in form_layers(form, handlers)]

    def click(self, index: int | None, clicks: int) -> None:
        """One click only selects, as it may have been meant to bring the window forward."""
        if self.form and index is not None:
            is_second = clicks == 2 and self._clicked == (self._questions[0].question_id, index)
            self._clicked, self.form.selected = (self._questions[0].question_id, index), index
            self._come_from_draft()
            if is_second and not self.form.field:
                self._choose()

    def update(self) -> None:
        if not (form := self.form):
            return
        keymap, commenting = self._stage.keymap, form.selected == len(form.choices) - 1
        form.field = self._comment if commenting else None
        if self.edit:
            form.title = permission_form(self._questions[0], self._cwd, self.edit.viewer).title
            lasting = [] if self.edit.all_refused else _lasting_choice(self._questions[0])
            form.choices = [self.edit.yes_label, *lasting, form.choices[-1]]
            form.selected = len(form.choices) - 1 if commenting else min(form.selected, len(lasting))
        if not form.active:
            form.hints = keymap.hint("confirm:nextField", "to answer; keys go to your draft") * self._has_draft
        elif commenting:
            form.hints = keymap.hints(("confirm:yes", "sends"), ("confirm:no", "goes back"))
        else:
            more = ("confirm:review", "reviews hunks") if self.edit else ("confirm:nextField", "comments")
            editing = [("confirm:edit", "edits")] if self.edit and self.edit.revisable else []
            form.hints = keymap.hints(("confirm:yes", "confirms"), more, *editing, ("confirm:no", "declines"))

    @property
    def _has_draft(self) -> bool:
        return bool(self._stage.views.prompt.field.buffer.text)

    def _open_next(self) -> None:
        self.form = self.edit = None
        if self._questions:
            question = self._questions[0]
            if question.diff:
                self.edit = ProposedEdit(self._stage, question, self._cwd)
            self.form = permission_form(question, self._cwd, self.edit.viewer if self.edit else None)
            self.form.choices = ["Yes", *_lasting_choice(question), "No, with a comment"]
            self._comment = Field(placeholder="What should it do instead?")
            self._stage.fit_vim(self._comment)
        self.hold_back()
        self._stage.arrange()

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

    def _caution(self, text: str) -> None:
        if self.form:
            self.form.caution = text

    def _choose(self) -> None:
        assert self.form
        if self.form.field:
            self._answer(Answer(False, comment=self.form.typed, content=self.edit.edited if self.edit else None))
        else:
            self._accept(lasting=self.form.selected == 1)

    def _accept(self, lasting: bool) -> None:
        if self.edit and self.edit.all_refused:
            self._answer(Answer(False))
        else:
            self._answer(Answer(True, lasting, content=self.edit.content() if self.edit else None))

    def _escape(self) -> None:
        assert self.form
        if self.form.field:
            if not (self.form.field.vim and self.form.typed):  # vim users press Esc twice by habit, and then Enter
                self.form.selected = 0
        else:
            self._answer(Answer(False, content=self.edit.edited if self.edit else None))

    def _toggle_comment(self) -> None:
        assert self.form
        self.form.selected = 0 if self.form.field else len(self.form.choices) - 1

    def _review(self) -> None:
        if self.edit:
            self.edit.has_keys = True

    def _accept_all_edits(self) -> None:
        if self.edit and self._questions[0].lasting_choice and self.form and not self.form.field:
            self._accept(lasting=True)

    def _answer(self, answer: Answer) -> None:
        question_id = self._questions[0].question_id
        self._session.answer(question_id, answer)
        self._drop(question_id)

    def _drop(self, question_id: str) -> None:
        was_shown = bool(self._questions) and self._questions[0].question_id == question_id
        self._questions = [question for question in self._questions if question.question_id != question_id]
        if was_shown:
            self._open_next()


def _lasting_choice(question: PermissionAsked) -> list[str]:
    return [f"Yes, and don't ask again for {question.lasting_choice}"] if question.lasting_choice else []

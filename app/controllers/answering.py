"""What the dialogs for the agent's questions have in common."""

from __future__ import annotations

from collections.abc import Callable

from ...engine.events import Answer
from ...keybindings.router import Handler
from ...widgets.dialogs.dialog import Form
from ...widgets.prompt.field import Field
from .proposal import ProposedEdit
from .stage import Stage


class Answering:
    """A form whose last choice is a text field."""

    edit: ProposedEdit | None = None

    def __init__(self, stage: Stage, form: Form, placeholder: str, answer: Callable[[Answer], None]) -> None:
        self._stage, self.form, self._answer = stage, form, answer
        self._comment = self._new_field(placeholder)

    def choose(self) -> None:
        raise NotImplementedError

    def decline(self) -> None:
        raise NotImplementedError

    def update(self) -> list[tuple[str, str]]:
        """Bring the form up to date, and return its hints."""
        raise NotImplementedError

    def handlers(self) -> dict[str, Handler]:
        return {"confirm:no": self._escape, "confirm:nextField": self._toggle_comment}

    def tick(self, idle_seconds: float) -> None:
        """Called each second while the question is open."""

    @property
    def _is_on_last(self) -> bool:
        return self.form.selected == len(self.form.choices) - 1

    def _new_field(self, placeholder: str, text: str = "") -> Field:
        self._stage.fit_vim(field := Field(text, placeholder))
        return field

    def _escape(self) -> None:
        if not self.form.field:
            self.decline()
        elif not (self.form.field.vim and self.form.typed):  # vim users press Esc twice by habit, and then Enter
            self.form.selected = 0

    def _toggle_comment(self) -> None:
        self.form.selected = 0 if self.form.field else len(self.form.choices) - 1

    def _caution(self, text: str) -> None:
        self.form.caution = text

"""The dialog for files that a project's instructions import from outside it."""

from __future__ import annotations

from collections.abc import Callable

from ...engine.events import Answer, PermissionAsked
from ...keybindings.router import Handler
from ...widgets.dialogs.dialog import Form, paragraph
from ...widgets.viewport import Viewport
from .answering import Answering
from .stage import Stage


class ImportApproval(Answering):
    def __init__(self, stage: Stage, question: PermissionAsked, answer: Callable[[Answer], None]) -> None:
        files = Viewport([paragraph((name, ""), gap=False) for name in question.arguments["files"]])
        form = Form([("Send these files to the model?", "bold")], files, ["Yes, in this project", "No, never here"])
        form.caution = f"Asking because {question.reason}. /memory changes the answer."
        super().__init__(stage, form, "", answer)

    def handlers(self) -> dict[str, Handler]:
        return {"confirm:no": self.decline}

    def update(self) -> list[tuple[str, str]]:
        return [("confirm:yes", "confirms"), ("confirm:no", "skips them for now")]

    def choose(self) -> None:
        self._answer(Answer(not self._is_on_last, lasting=True))

    def decline(self) -> None:
        self._answer(Answer(False))

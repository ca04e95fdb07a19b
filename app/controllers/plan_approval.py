"""A plan to approve, edit or comment on."""

from __future__ import annotations

from collections.abc import Callable

from ...engine.events import Answer, PlanProposed
from ...keybindings.router import Handler
from ...widgets.dialogs.agent_forms import markdown_body, plan_form
from .answering import Answering
from .stage import Stage

CHOICES = {
    "default": "Yes, and ask before each edit",
    "acceptEdits": "Yes, and accept its edits",
    "auto": "Yes, in auto mode",
    "bypassPermissions": "Yes, and bypass permissions",
}


class PlanApproval(Answering):
    def __init__(self, stage: Stage, question: PlanProposed, answer: Callable[[Answer], None]) -> None:
        super().__init__(stage, plan_form(question.plan), "What should be different?", answer)
        self._modes, self._plan = question.modes, question.plan.encode(errors="replace")
        self._offers_fresh, self._fresh = stage.config.settings.get("showClearContextOnPlanAccept"), False
        self.form.choices = self._choices()

    def handlers(self) -> dict[str, Handler]:
        return super().handlers() | {
            "confirm:edit": lambda: self._stage.run(self._edit(), self._caution),
            "confirm:toggle": self._toggle_fresh,
        }

    def update(self) -> list[tuple[str, str]]:
        self.form.choices, self.form.field = self._choices(), self._comment if self._is_on_last else None
        if self.form.field:
            return [("confirm:yes", "sends"), ("confirm:no", "goes back")]
        fresh = [("confirm:toggle", "same context" if self._fresh else "fresh context")] * self._offers_fresh
        return [("confirm:yes", "confirms"), ("confirm:edit", "edits"), *fresh, ("confirm:no", "stops")]

    def choose(self) -> None:
        if self._is_on_last:
            self._answer(Answer(False, comment=self.form.typed, content=self._plan))
        else:
            self._answer(Answer(True, content=self._plan, mode=self._modes[self.form.selected], fresh=self._fresh))

    def decline(self) -> None:
        self._answer(Answer(False, content=self._plan))

    def _choices(self) -> list[str]:
        fresh = ", in a fresh context" * self._fresh
        return [*(CHOICES[mode] + fresh for mode in self._modes), "No, keep planning, with a comment"]

    def _toggle_fresh(self) -> None:
        self._fresh = self._offers_fresh and not self._fresh

    async def _edit(self) -> None:
        edited = await self._stage.edit_bytes(self._plan + b"\n", "plan.md", 1)
        if edited.strip():
            self._plan = edited.strip()
            self.form.body = markdown_body(self._plan.decode("utf-8-sig", "replace"))

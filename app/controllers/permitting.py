"""The permission dialog."""

from __future__ import annotations

from collections.abc import Callable

from ...engine.events import Answer, PermissionAsked
from ...engine.permissions.rules import split_rules
from ...engine.rule_checks import check_rule
from ...keybindings.router import Handler
from ...widgets.dialogs.permission import permission_form
from ...widgets.prompt.field import Field
from .answering import Answering
from .proposal import ProposedEdit
from .stage import Stage


class Permitting(Answering):
    def __init__(self, stage: Stage, question: PermissionAsked, answer: Callable[[Answer], None], asker: str) -> None:
        self._question, self._asker, self._cwd = question, asker, str(stage.config.project.cwd)
        self.edit = ProposedEdit(stage, question, self._cwd) if question.diff else None
        form = permission_form(question, self._cwd, self.edit.viewer if self.edit else None, asker)
        super().__init__(stage, form, "What should it do instead?", answer)
        self._rules: Field | None = None
        """What "don't ask again" would allow, once the user has begun to rewrite it."""
        form.choices = self._choices()

    def handlers(self) -> dict[str, Handler]:
        return super().handlers() | {
            "confirm:cycleMode": self._accept_all_edits,
            "confirm:review": self._review,
            "confirm:edit": lambda: self.edit and self.edit.edit(self._caution),
        }

    def update(self) -> list[tuple[str, str]]:
        form, commenting = self.form, self._is_on_last
        form.choices = self._choices()
        form.selected = len(form.choices) - 1 if commenting else min(form.selected, len(form.choices) - 2)
        form.field = self._comment if commenting else self._rules if self._is_on_rules else None
        form.field_under = form.selected
        if self.edit:
            form.title = permission_form(self._question, self._cwd, self.edit.viewer, self._asker).title
        if form.field:
            return [("confirm:yes", "sends" if commenting else "confirms"), ("confirm:no", "goes back")]
        more = ("confirm:review", "reviews hunks") if self.edit else ("confirm:nextField", "comments")
        more = ("confirm:nextField", "edits the rule") if self._is_on_rules else more
        editing = [("confirm:edit", "edits")] if self.edit and self.edit.revisable else []
        return [("confirm:yes", "confirms"), more, *editing, ("confirm:no", "declines")]

    def choose(self) -> None:
        if self._is_on_last:
            self._answer(Answer(False, comment=self.form.typed, content=self.edit.edited if self.edit else None))
            return
        if self._is_on_rules and self.form.is_cut and not self._rules:  # nothing is saved that was not shown
            self._toggle_comment()
            return
        rules = tuple(split_rules(self.form.typed))
        problems = [why for rule in rules if (why := check_rule("allow", rule))]
        if self.form.field and (problems or not rules):
            self._caution(problems[0] if problems else "Type a rule, or go back.")
        else:
            self._accept(lasting=self.form.selected == 1, rules=rules)

    def decline(self) -> None:
        self._answer(Answer(False, content=self.edit.edited if self.edit else None))

    @property
    def _is_on_rules(self) -> bool:
        return self.form.selected == 1 and not self._is_on_last and bool(self._question.lasting_rules)

    def _choices(self) -> list[str]:
        lasting = None if self.edit and self.edit.all_refused else self._question.lasting_choice
        yes = "Yes, for this session" if self._question.access.kind == "connect" else "Yes"
        return [
            self.edit.yes_label if self.edit else yes,
            *[f"Yes, and don't ask again for {'these' if self._rules else lasting}"] * bool(lasting),
            "No, with a comment",
        ]

    def _accept(self, *, lasting: bool, rules: tuple[str, ...] = ()) -> None:
        if self.edit and self.edit.all_refused:
            self._answer(Answer(False))
        else:
            self._answer(Answer(True, lasting, content=self.edit.content() if self.edit else None, rules=rules))

    def _toggle_comment(self) -> None:
        if self._is_on_rules and not self._rules:
            self._rules = self._new_field("", ", ".join(self._question.lasting_rules))
        else:
            super()._toggle_comment()

    def _review(self) -> None:
        if self.edit:
            self.edit.has_keys = True

    def _accept_all_edits(self) -> None:
        if self.edit and self._question.lasting_choice and not self.form.field:
            self._accept(lasting=True)

"""The agent's multiple-choice questions, one at a time."""

from __future__ import annotations

from collections.abc import Callable

from ...engine.data import Json
from ...engine.events import Answer, UserAsked
from ...keybindings.router import Handler
from ...widgets.dialogs.agent_forms import question_body, question_title
from ...widgets.dialogs.dialog import Form
from ...widgets.viewport import Viewport
from .answering import Answering
from .stage import Stage

PLACEHOLDER = "Your own answer"
TIMEOUT_SECONDS = {"60s": 60, "5m": 300, "10m": 600}


class Questioning(Answering):
    def __init__(self, stage: Stage, question: UserAsked, answer: Callable[[Answer], None]) -> None:
        super().__init__(stage, Form([], Viewport()), PLACEHOLDER, answer)
        self._questions, self._at = question.questions, 0
        self._own = [self._new_field(PLACEHOLDER) for _ in self._questions]
        self._ticked: list[set[int]] = [set() for _ in self._questions]
        self._picks: dict[str, str] = {}
        self._drawn: tuple[int, int] | None = None
        self.update()

    def handlers(self) -> dict[str, Handler]:
        return super().handlers() | {"confirm:cycleMode": lambda: self._move(-1), "confirm:toggle": self._toggle}

    def update(self) -> list[tuple[str, str]]:
        form, options, is_multiple = self.form, self._question["options"], self._question["multiSelect"]
        boxes = ["[x] " if index in self._ticked[self._at] else "[ ] " * is_multiple for index in range(len(options))]
        own = self._own[self._at].buffer.text.strip()
        form.choices = [*(box + option["label"] for box, option in zip(boxes, options, strict=True)), "Something else"]
        form.details = [*(option["description"] for option in options), "" if self._is_on_last else own[:200]]
        form.field = self._own[self._at] if self._is_on_last else None
        form.title = question_title(self._questions, self._at, self._picks)
        if self._drawn != (self._at, form.selected):
            self._drawn = (self._at, form.selected)
            form.body = question_body(self._question, form.selected)
        hints = [("confirm:yes", "sends" if self._at == len(self._questions) - 1 else "next")]
        hints += [("confirm:toggle", "ticks")] * (is_multiple and not form.field)
        hints += [("confirm:cycleMode", "previous")] * bool(self._at)
        return [*hints, ("confirm:no", "goes back" if form.field else "declines")]

    def choose(self) -> None:
        options, selected = self._question["options"], self.form.selected
        own, ticked = self._own[self._at].buffer.text.strip(), self._ticked[self._at]
        if self._question["multiSelect"] and (ticked or own):
            picks = [*(options[index]["label"] for index in sorted(ticked)), own]
        else:
            picks = [own if self._is_on_last else options[selected]["label"]]
        if not (pick := ", ".join(filter(None, picks))):
            return
        self._picks[self._question["question"]] = pick
        if self._at == len(self._questions) - 1:
            self._answer(Answer(True, picks=self._picks))
        else:
            self._move(1)

    def decline(self) -> None:
        if self._picks or any(field.buffer.text.strip() for field in self._own):  # Esc must not lose what was answered
            self._caution(f"Your answers would be lost. {self._stage.keymap.hint('app:interrupt', 'drops them.')}")
        else:
            self._answer(Answer(False))

    def tick(self, idle_seconds: float) -> None:
        limit = TIMEOUT_SECONDS.get(self._stage.config.settings.get("askUserQuestionTimeout"))
        if limit and idle_seconds >= limit and not self.form.typed:
            self._answer(Answer(True, picks=self._picks, remarks={"afkTimeoutMs": round(limit * 1000)}))

    @property
    def _question(self) -> Json:
        return self._questions[self._at]

    def _move(self, step: int) -> None:
        self._at = max(0, self._at + step)
        labels = [option["label"] for option in self._question["options"]]
        earlier = self._picks.get(self._question["question"])
        is_own = earlier is not None and earlier == self._own[self._at].buffer.text.strip()
        self.form.selected = labels.index(earlier) if earlier in labels else len(labels) * is_own
        self.form.caution = ""
        self.update()

    def _toggle(self) -> bool:
        if self._question["multiSelect"] and not self._is_on_last:
            self._ticked[self._at] ^= {self.form.selected}
        return self._question["multiSelect"]

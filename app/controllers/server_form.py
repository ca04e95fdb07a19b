"""Questions on an MCP server's account. Unlike the agent's, most have a closed set of answers."""

from __future__ import annotations

from ...engine.events import Answer
from ...keybindings.router import Handler
from .questioning import Questioning


class ServerForm(Questioning):
    def handlers(self) -> dict[str, Handler]:
        return super().handlers() | ({} if self._question["options"] else {"confirm:no": self.decline})

    def update(self) -> list[tuple[str, str]]:
        *hints, _ = super().update()
        if self._question["takesText"] and self._question["options"]:
            self.form.choices[-1] = "Type it"
        else:
            del self.form.choices[-1], self.form.details[-1]
        return [*hints, ("confirm:no", "goes back" if self.form.field and self._question["options"] else "cancels")]

    def decline(self) -> None:
        self._answer(Answer(False))

    def tick(self, idle_seconds: float) -> None:
        """Nothing is agreed to by silence."""

    @property
    def _is_on_last(self) -> bool:
        return self._question["takesText"] and self.form.selected == len(self._question["options"])

"""A subagent's conversation, as a page."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...engine.events import Event
from ..lines import Line
from ..list_page import ListPage
from ..viewport import Drawn, Viewport
from .blocks import Detail
from .conversation import Conversation


class TranscriptPage(ListPage):
    def __init__(self, name: str, events: Sequence[Event], state: Callable[[], str], cwd: str, detail: Detail) -> None:
        """`events` may go on growing."""
        super().__init__(name)
        self._events, self._taken, self._state, self._detail = events, 0, state, detail
        self._conversation = Conversation(Drawn(lambda width: []), cwd, detail)
        self.preview = Viewport(self._conversation.blocks, follows=True)

    def toggle_folds(self) -> None:
        self._detail.unfolded = not self._detail.unfolded
        for block in self._conversation.blocks:
            block.changed()

    def heading(self, width: int) -> Line:
        self.summary = [(self._state(), "inactive")]
        return super().heading(width)

    def catch_up(self) -> None:
        for event in self._events[self._taken :]:
            self._conversation.take(event)
        self._taken = len(self._events)

    def body(self, width: int, height: int) -> list[Line]:
        self.catch_up()
        return [row for _, row in self.preview.show(width, height)]

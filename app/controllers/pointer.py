"""The mouse: what is under it, and what a click or a drag there means."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping

from textual import events
from textual.geometry import Offset

from ...themes.foreign import link_in
from ...widgets.panel import Panel
from .selecting import Selecting
from .stage import Stage

CHAIN_SECONDS = 0.4

Click = Callable[[int, int, int], object]
"""Gets the place in its widget, and how many clicks came there in a row."""


class Pointer:
    def __init__(self, stage: Stage, selecting: Selecting, clicks: Mapping[Panel, Click]) -> None:
        self._stage, self._selecting, self._clicks = stage, selecting, clicks
        self._pressed: Panel | None = None
        self._last = (Offset(), 0.0)
        self._chain = 0

    def handle(self, event: events.MouseEvent) -> None:
        at, transcript = event.screen_offset, self._stage.views.transcript
        under = next((view for view in self._stage.views if view.display and view.region.contains_point(at)), None)
        x, y = at - (self._pressed or under or transcript).region.offset
        if isinstance(event, events.MouseMove):
            for view in self._stage.views:
                view.hover(y if view is under and not self._pressed else None)
            if self._pressed is transcript and (at != self._last[0] or transcript.selection):
                self._selecting.drag(x, y)
        elif isinstance(event, events.MouseDown) and event.button == 1 and under:
            x, y = at - under.region.offset
            self._press(under, x, y, event)
        elif isinstance(event, events.MouseUp) and (pressed := self._pressed):
            self._pressed = None
            is_selection = pressed is transcript and self._selecting.release()
            if not is_selection and at.y == self._last[0].y and pressed in self._clicks:
                self._clicks[pressed](x, y, self._chain)

    def _press(self, under: Panel, x: int, y: int, event: events.MouseDown) -> None:
        (place, when), now, transcript = self._last, time.monotonic(), self._stage.views.transcript
        self._chain = self._chain % 3 + 1 if place == event.screen_offset and now - when < CHAIN_SECONDS else 1
        self._last, self._pressed = (event.screen_offset, now), None
        self._selecting.clear()
        if event.ctrl or event.meta:
            word = self._selecting.word_at(x, y) if under is transcript else ""
            self._selecting.follow(link_in(under.style_at(x, y)) or word)
            return
        self._pressed = under
        if under is transcript:
            self._selecting.press(x, y, self._chain)

"""The row above the prompt: what the agent is doing, for how long, and how many tokens it has written."""

from __future__ import annotations

import math
import time

from textual.timer import Timer

from ..engine import events
from ..keybindings.keymap import Keymap
from ..themes.theme import Theme
from .lines import Line, fit, joined, spread, width_of
from .numbers import short_count, short_duration
from .panel import Panel
from .subjects import streamed_subject, subject_of

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
TICK_SECONDS = 0.1
FLASH_SECONDS = 2
# Until a reply ends and its real count is known.
CHARACTERS_PER_TOKEN = 4
# A call names its file at the start, or not in time to be of use.
SUBJECT_WINDOW = 2000


class WorkingLine(Panel):
    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__(theme, keymap)
        self.cwd = ""
        self.scrolled_away = False
        self.covered = False
        """Whether a dialog is open, which says more than this line would."""
        self.clock = time.monotonic
        self._started: float | None = None
        self._activity = ""
        self._counted_tokens = self._characters = 0
        self._call_input = ""
        self._calls: dict[str, str] = {}
        self._retry: tuple[events.Retrying, float] | None = None
        self._flash: tuple[str, Timer] | None = None
        self._ticker: Timer | None = None

    def flash(self, text: str, seconds: float = FLASH_SECONDS) -> None:
        """Show a short message for a moment."""
        self._end_flash()
        if text:
            self._flash = (text, self.set_timer(seconds, self._end_flash))

    def show(self, event: events.Event) -> None:
        match event:
            case events.TurnStarted():
                self._started, self._activity = self.clock(), "Starting"
                self._counted_tokens = self._characters = 0
                self._ticker = self._ticker or self.set_interval(TICK_SECONDS, self.redraw)
                self.redraw()
            case events.TurnEnded():
                if self._ticker:
                    self._ticker.stop()
                self._started = self._retry = self._ticker = None
                self._calls.clear()
                self.redraw()
            case events.RequestStarted():
                self._activity, self._retry, self._characters = "Waiting for the model", None, 0
            case events.ThinkingStreamed(text=text):
                self._streamed("Thinking", text)
            case events.TextStreamed(text=text):
                self._streamed("Answering", text)
            case events.ToolInputStreamed(partial_json=text):
                self._call_input = (self._call_input + text)[:SUBJECT_WINDOW] if text else ""
                self._streamed(f"Preparing {event.tool} {streamed_subject(self._call_input, self.cwd)}".strip(), text)
            case events.ReplyFinished(output_tokens=tokens):
                self._counted_tokens, self._characters = self._counted_tokens + tokens, 0
            case events.Retrying():
                self._retry = (event, self.clock() + event.delay)
                self.redraw()
            case events.ToolCalled():
                self._calls[event.call_id] = f"{event.tool} {subject_of(event.arguments, self.cwd)}"
            case events.ToolStarted():
                self._activity = f"Running {self._calls.pop(event.call_id, '')}"
            case _:
                pass

    def lines(self, width: int) -> list[Line]:
        if self.covered:
            return [[("  " + self._flash[0], "warning")] if self._flash else []]
        if self._flash:
            hint = fit([(self._flash[0], "warning")], width - 2)[0] if width > 3 else ("", "")
        elif self.scrolled_away:
            hint = (f"↓ {self.keymap.hint('scroll:bottom', 'for the latest') or 'more below'}", "suggestion")
        else:
            hint = (self.keymap.hint("chat:cancel", "interrupts") if self._started is not None else "", "inactive")
        return [[], spread(self._progress(width - width_of([hint]) - 2), [hint], width)]

    def _progress(self, width: int) -> Line:
        if self._started is None:
            return []
        now = self.clock()
        spinner = SPINNER[int((now - self._started) / TICK_SECONDS) % len(SPINNER)] + " "
        if self._retry:
            retry, due = self._retry
            wait = short_duration(max(0, math.ceil(due - now)))
            text = f"Retrying in {wait} ({retry.attempt}/{retry.max_retries}): {retry.cause}"
            return fit([(spinner + text, "warning")], width)
        tokens = self._counted_tokens + self._characters // CHARACTERS_PER_TOKEN
        figures = [
            (short_duration(now - self._started), "inactive"),
            (f"{short_count(tokens)} tokens" * bool(tokens), "inactive"),
        ]
        tail = [(" · ", "subtle"), *joined(figures)]
        return [*fit([(spinner + self._activity, "claude")], max(width - width_of(tail), 12)), *tail]

    def _streamed(self, activity: str, text: str) -> None:
        self._activity = activity
        self._characters += len(text)

    def _end_flash(self) -> None:
        if self._flash:
            self._flash[1].stop()
        self._flash = None
        self.redraw()

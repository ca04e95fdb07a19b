"""The row above the prompt: what the agent is doing, for how long, and how many tokens it has written."""

from __future__ import annotations

import math
import random
import time

from textual.timer import Timer

from ..engine import events
from ..engine.data import USER_SHELL, counted
from ..keybindings.keymap import Keymap
from ..themes.theme import Theme
from .lines import Line, Span, fit, joined, spread, width_of
from .numbers import short_count, short_duration
from .panel import Panel
from .subjects import streamed_subject, subject_of, tool_label

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
TICK_SECONDS = 0.1
FLASH_SECONDS = 2
PROGRESS_WIDTH = 36
LONG_CALL_SECONDS = 3
# Until a reply ends and its real count is known.
CHARACTERS_PER_TOKEN = 4
# A call names its file at the start, or not in time to be of use.
SUBJECT_WINDOW = 2000


class WorkingLine(Panel):
    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__(theme, keymap)
        self.cwd = ""
        self.unseen: int | None = None
        """While the transcript's end is out of view, how many messages have come."""
        self.is_still = False
        self.verbs: list[str] = []
        """Each turn picks one to say while the model is busy. An empty one stands for Piton's own words."""
        self.tips: list[str] = []
        self._verb = self._tip = ""
        self.doing = ""
        """The item of the task list that is in progress. It goes before the verb."""
        self.waiting_since: float | None = None
        """When the oldest call began that could move to the background."""
        self.covered = False
        """Whether a dialog is open, which says more than this line would."""
        self.clock = time.monotonic
        self._started: float | None = None
        self._activity = ""
        self._counted_tokens = self._characters = 0
        self._call_input = ""
        self._calls: dict[str, str] = {}
        self._retry: tuple[events.Retrying, float] | None = None
        self._flash: tuple[Span, Timer] | None = None

    def flash(self, text: str, seconds: float = FLASH_SECONDS, style: str = "warning") -> None:
        """Show a short message for a moment."""
        self._end_flash()
        if text:
            self._flash = ((text, style), self.set_timer(seconds, self._end_flash))

    def show(self, event: events.Event) -> None:
        match event:
            case events.TurnStarted():
                self._started, self._activity = self.clock(), "Starting"
                self._counted_tokens = self._characters = 0
                self._verb, self._tip = (random.choice(words or [""]) for words in (self.verbs, self.tips))
                self.redraw()
            case events.TurnEnded():
                self._started = self._retry = None
                self._calls.clear()
                self.redraw()
            case events.RequestStarted():
                self._activity, self._retry, self._characters = self._busy_with("Waiting for the model"), None, 0
            case events.Compacting():
                self._activity, self._retry = "Compacting the conversation", None
            case events.CheckingGoal():
                self._activity = "Checking the goal"
            case events.Consulting():
                self._activity = "Consulting the advisor"
            case events.ThinkingStreamed(text=text):
                self._streamed(self._busy_with("Thinking"), text)
            case events.TextStreamed(text=text):
                self._streamed(self._busy_with("Answering"), text)
            case events.ToolInputStreamed(partial_json=text):
                self._call_input = (self._call_input + text)[:SUBJECT_WINDOW] if text else ""
                self._streamed(f"Preparing {event.tool} {streamed_subject(self._call_input, self.cwd)}".strip(), text)
            case events.ReplyFinished(output_tokens=tokens):
                self._counted_tokens, self._characters = self._counted_tokens + tokens, 0
            case events.Retrying():
                self._retry = (event, self.clock() + event.delay)
                self.redraw()
            case events.ToolCalled():
                call = f"{tool_label(event.tool)} {subject_of(event.arguments, self.cwd, event.tool)}"
                self._calls[event.call_id] = call.removeprefix(f"{USER_SHELL} ")
            case events.ToolStarted():
                self._activity = f"Running {self._calls.pop(event.call_id, '')}"
            case _:
                pass
        if self.is_still and self._started is not None:  # no tick is about to show it
            self.redraw(TICK_SECONDS)

    def lines(self, width: int) -> list[Line]:
        if self._started is not None:
            self.redraw(1 if self.is_still else TICK_SECONDS)
        if self.covered:
            return [[("  ", ""), self._flash[0]] if self._flash else []]
        if self._flash:
            room = width - 2 - PROGRESS_WIDTH * (self._started is not None)
            if width_of([self._flash[0]]) > room:
                return [[], fit([("  ", ""), self._flash[0]], width)]
            hint = self._flash[0]
        elif self.unseen is not None:
            what = counted(self.unseen, "new message") if self.unseen else "the latest"
            hint = (f"↓ {self.keymap.hint('scroll:bottom', f'for {what}', ['Scroll']) or what}", "suggestion")
        else:
            is_long = self.waiting_since is not None and time.monotonic() - self.waiting_since > LONG_CALL_SECONDS
            keys = [*[("task:background", "backgrounds")] * is_long, ("chat:cancel", "interrupts")]
            hint = (self.keymap.hints(*keys) if self._started is not None else "", "inactive")
        tip = [fit([(f"  {self._tip}", "inactive")], width)] if self._tip and self._started is not None else []
        return [[], spread(self._progress(width - width_of([hint]) - 2), [hint], width), *tip]

    def is_clickable(self, y: int) -> bool:
        return y == 1 and self.unseen is not None

    def _progress(self, width: int) -> Line:
        if self._started is None:
            return []
        now = self.clock()
        spinner = "● " if self.is_still else SPINNER[int((now - self._started) / TICK_SECONDS) % len(SPINNER)] + " "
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

    def _busy_with(self, own_words: str) -> str:
        return self.doing or self._verb or own_words

    def _streamed(self, activity: str, text: str) -> None:
        self._activity = activity
        self._characters += len(text)

    def _end_flash(self) -> None:
        if self._flash:
            self._flash[1].stop()
        self._flash = None
        self.redraw()

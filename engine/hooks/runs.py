"""One run of a hook, as /hooks shows it, and the events that hooks add to a session's."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from uuid import uuid4

from ..data import Submission
from ..events import Emit, Event, Notice
from .declared import Hook

KEPT_RUNS, KEPT_CHARACTERS = 5, 10_000
NAMED_AFTER_SECONDS = 0.4


class Printed(NamedTuple):
    """What a handler of any type gave back."""

    stdout: str = ""
    stderr: str = ""
    status: int = 0
    is_held_open: bool = False
    """Whether a child that outlived the command might still have added to it."""


@dataclass
class Run:
    event: str
    name: str
    """The event and what its matcher was tried on, such as `PreToolUse:Bash`."""
    input: str
    id: str = field(default_factory=lambda: str(uuid4()))
    started: float = field(default_factory=time.time)
    seconds: float | None = None
    outcome: Literal["running", "success", "error", "cancelled"] = "running"
    ending: str = "running"
    """In words."""
    has_failed: bool = False
    """An exit status that means something is no failure."""
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""

    def note(self, printed: Printed) -> None:
        self.outcome = "error" if printed.status else "success"
        self.exit_code, self.ending = printed.status, f"exit {printed.status}"
        self.keep(printed.stdout, printed.stderr)

    def keep(self, stdout: str, stderr: str) -> None:
        self.stdout, self.stderr = stdout[:KEPT_CHARACTERS], stderr[:KEPT_CHARACTERS]


class HookAwaited(Event):
    text: str
    """Empty once nothing is waited for."""


class TerminalSequence(Event):
    sequence: str


class PromptReturned(Event):
    """One that was not sent, for the user to change and send again."""

    prompt: Submission


class Waits:
    """Says which hook is being waited for, once that takes long enough to notice, and which is interrupted."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._hooks: list[Hook] = []

    @contextmanager
    def named(self, hook: Hook) -> Iterator[None]:
        has_begun = False

        def begin() -> None:
            nonlocal has_begun
            has_begun = True
            self._hooks.append(hook)
            self._show()

        timer = asyncio.get_running_loop().call_later(NAMED_AFTER_SECONDS, begin)
        try:
            yield
        except asyncio.CancelledError:
            self._emit(Notice(f"Stopped the {hook}."))
            raise
        finally:
            timer.cancel()
            if has_begun:
                self._hooks.remove(hook)
                self._show()

    def _show(self) -> None:
        texts = (hook.fields.get("statusMessage") or f"Running the {hook}" for hook in reversed(self._hooks))
        self._emit(HookAwaited(next(texts, "")))

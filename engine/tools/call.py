"""One call on its way through the pipeline."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from ..data import Json, ToolView
from ..events import Emit, Outcome, ToolFinished, ToolOutput
from .base import Proposal, Tool, ToolResult

INTERRUPTED_OUTPUT_CHARACTERS = 4000


@dataclass
class Call:
    block: Json
    tool: Tool | None
    emit: Emit
    readable: bool = True
    is_valid: bool = False
    is_approved: bool = False
    """By a hook, in the user's place."""
    mode_after: str = ""
    """The mode that such a hook approves a plan into."""
    decided_by: str = "config"
    """Who allowed or refused it, in the words of telemetry."""
    started: float | None = None
    seconds: float = 0.0
    may_be_deferred: bool = False
    is_deferred: bool = False
    ends_turn: bool = False
    halt: str | None = None
    """Why a hook ends the turn."""
    proposal: Proposal | None = None
    output_tail: str = ""
    if_unapplied: str = ""
    outcome: Outcome | None = None
    result: ToolResult | None = None
    checkpoint: Json = field(default_factory=dict)
    """Further fields of its result's row."""

    @property
    def id(self) -> str:
        return self.block["id"]

    @property
    def name(self) -> str:
        return self.block["name"]

    def report(self, text: str) -> None:
        self.output_tail = (self.output_tail + text)[-INTERRUPTED_OUTPUT_CHARACTERS:]
        self.emit(ToolOutput(self.id, text))

    def finish(self, outcome: Outcome, result: ToolResult) -> None:
        self.outcome, self.result = outcome, result
        self.seconds = time.monotonic() - self.started if self.started else 0.0
        self.ends_turn |= result.ends_turn
        self.emit(ToolFinished(self.id, outcome, result.view))

    def fail(self, message: str, view: ToolView | None = None, outcome: Outcome = "failed") -> None:
        self.finish(outcome, ToolResult(message, f"Error: {message}", view or ToolView("failed", message), True))

    def interrupt(self) -> None:
        if self.started is None:
            return self.fail("The user stopped the turn, so this call did not run.", ToolView("not run"), "interrupted")
        so_far = f" Its last output:\n{self.output_tail}" if self.output_tail.strip() else ""
        message = f"The user interrupted this call. It may have done part of its work.{so_far}"
        return self.fail(message, ToolView("interrupted", self.output_tail), "interrupted")

"""What a run may spend. One count serves the main agent, its subagents and every turn that starts by itself."""

from __future__ import annotations

from .config.load import Config
from .data import PitonError, counted
from .environment import number
from .events import TurnReason
from .model.catalogue import Model


class LimitReached(PitonError):
    def __init__(self, reason: TurnReason, message: str) -> None:
        super().__init__(message)
        self.reason: TurnReason = reason


class Limits:
    def __init__(self, config: Config) -> None:
        self._most_requests = config.flags.max_turns or number(config.env, "CLAUDE_CODE_MAX_TURNS") or None
        self._most_dollars = config.flags.max_budget
        self._requests, self._dollars = 0, 0.0

    @property
    def used(self) -> tuple[int, float]:
        return self._requests, self._dollars

    def take_over(self, requests: int, dollars: float) -> None:
        """From the session or the process that came before in this run."""
        self._requests, self._dollars = requests, self._dollars + dollars

    def renew_turns(self) -> None:
        """Each message of the user's gets them all. The budget is for the whole run."""
        self._requests = 0

    def take_turn(self, model: Model) -> None:
        self.check_budget(model)
        if self._requests == self._most_requests:
            raise LimitReached("max_turns", f"The limit of {counted(self._requests, 'turn')} was reached.")
        self._requests += 1

    def check_budget(self, model: Model) -> None:
        if self._most_dollars is None:
            return
        if not model.prices:
            raise PitonError(f"The price of {model.name} is not known, so --max-budget-usd cannot be kept to.")
        if self._dollars >= self._most_dollars:
            raise LimitReached("budget_exhausted", f"The budget of ${self._most_dollars:g} is spent.")

    def spend(self, dollars: float) -> None:
        self._dollars += dollars

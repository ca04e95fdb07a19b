"""The plain data of /context and /usage."""

from __future__ import annotations

from datetime import date
from typing import NamedTuple


class Share(NamedTuple):
    name: str
    tokens: int
    parts: tuple[tuple[str, int], ...] = ()
    """What it is made of, the largest first."""


class ContextReport(NamedTuple):
    model: str
    shares: list[Share]
    window: int | None
    compacts_at: int | None
    is_counted: bool
    """Whether the total rests on the server's own count."""

    @property
    def basis(self) -> str:
        return "The shares are estimates." if self.is_counted else "All figures are estimates."


class Spent(NamedTuple):
    input: int
    output: int
    written: int
    read: int
    cost: float | None

    @property
    def hit_rate(self) -> float:
        return self.read / max(self.input + self.written + self.read, 1)

    @property
    def cost_text(self) -> str:
        return "unknown" if self.cost is None else f"${self.cost:,.2f}"


class CacheMiss(NamedTuple):
    timestamp: str
    tokens: int
    cause: str


class SessionUsage(NamedTuple):
    by_model: dict[str, Spent]
    hit_rates: list[float]
    """Of each request."""
    misses: list[CacheMiss]


class TotalUsage(NamedTuple):
    by_model: dict[str, Spent]
    by_day: dict[date, Spent]

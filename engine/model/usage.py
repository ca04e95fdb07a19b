"""Token counts and what they cost."""

from __future__ import annotations

from collections.abc import Callable
from operator import add
from typing import NamedTuple

from ..data import Json
from .catalogue import Model

US_ONLY_FACTOR = 1.1
FAST_FACTOR = 2
SEARCH_DOLLARS = 0.01


class Usage(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0

    @classmethod
    def from_json(cls, usage: Json) -> Usage:
        return cls._make([usage.get(name) or 0 for name in cls._fields])

    def plus(self, other: Usage) -> Usage:
        return Usage._make(map(add, self, other))

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_creation_input_tokens + self.cache_read_input_tokens


def cost_of(model: Model, reported: Json) -> float | None:
    """In US dollars, or None if the model's price is not known."""
    if not model.prices:
        return None
    usage = Usage.from_json(reported)
    price = next(price for above, price in reversed(model.prices) if usage.prompt_tokens > above)
    for_an_hour = (reported.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    millionths = (
        usage.input_tokens * price["input"]
        + (usage.cache_creation_input_tokens - for_an_hour) * price["write5m"]
        + for_an_hour * price["write1h"]
        + usage.cache_read_input_tokens * price["read"]
        + usage.output_tokens * price["output"]
    )
    millionths *= FAST_FACTOR if reported.get("speed") == "fast" else 1
    factor = US_ONLY_FACTOR if reported.get("inference_geo") == "us" else 1
    return millionths / 1e6 * factor + searches_in(reported) * SEARCH_DOLLARS


def searches_in(reported: Json) -> int:
    return (reported.get("server_tool_use") or {}).get("web_search_requests") or 0


class Spend(NamedTuple):
    usage: Usage = Usage()
    cost: float | None = 0.0


class Ledger:
    """A session's running totals, by model id."""

    def __init__(self) -> None:
        self.by_model: dict[str, Spend] = {}
        self.context_tokens = 0
        self.on_cost: Callable[[float], None] = lambda dollars: None

    def add(self, model_id: str, usage: Usage, cost: float | None, *, fills_context: bool = True) -> None:
        before = self.by_model.get(model_id, Spend())
        total = None if cost is None or before.cost is None else before.cost + cost
        self.by_model[model_id] = Spend(before.usage.plus(usage), total)
        self.on_cost(cost or 0)
        if usage.prompt_tokens and fills_context:
            self.context_tokens = usage.prompt_tokens + usage.output_tokens

    @property
    def cost(self) -> float | None:
        """None once any part is unknown: a partial sum would pass for the whole."""
        costs = [spend.cost for spend in self.by_model.values()]
        return None if None in costs else sum(filter(None, costs), 0.0)

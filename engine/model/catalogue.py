"""What is known about each model. The facts are in models.json."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from ..config.settings_table import EFFORT_LEVELS
from ..data import Json

UNKNOWN_MAX_OUTPUT = 32_000


class Model(NamedTuple):
    """The defaults describe a model that nothing is known about: it is sent only what every server accepts."""

    id: str
    name: str
    context: int | None = None
    max_output: int = UNKNOWN_MAX_OUTPUT
    thinking: Literal["adaptive", "enabled"] | None = None
    can_disable_thinking: bool = False
    efforts: tuple[str, ...] = ()
    default_effort: str | None = None
    prices: tuple[tuple[int, Json], ...] = ()
    """Each price list, with the prompt size above which it applies."""
    price_estimated: bool = False
    has_fast_mode: bool = False

    @property
    def listed(self) -> bool:
        return bool(self.prices)


@cache
def _catalogue() -> Json:
    return json.loads(Path(__file__).with_name("models.json").read_bytes())


def listed_models() -> list[str]:
    """The ids of those that the aliases name, then the rest."""
    models = _catalogue()["models"]
    return list(dict.fromkeys([*(name for name in _catalogue()["aliases"].values() if name in models), *models]))


def find_model(name: str, env: Mapping[str, str]) -> Model:
    """The model for an alias or an id. Any name gives a model; one that is not listed has no price."""
    table = _catalogue()["aliases"]
    name = _without_context_suffix(name)
    while (alias := name.lower()) in table:
        if pinned := env.get(f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL"):
            name = _without_context_suffix(pinned)
            break
        name = table[alias]
    row = _catalogue()["models"].get(re.sub(r"-\d{8}$", "", name))
    if row is None:
        return Model(name, name)
    prices = [(-1, row["price"])]
    if long_prompt := row.get("longPrompt"):
        prices.append((long_prompt["above"], long_prompt["price"]))
    return Model(
        name,
        row["name"],
        row["context"],
        row["maxOutput"],
        row["thinking"],
        row["canDisableThinking"],
        tuple(row["efforts"]),
        row.get("defaultEffort"),
        tuple(prices),
        row.get("priceEstimated", False),
        row.get("fastMode", False),
    )


def with_description(model: Model, description: Json) -> Model:
    """Fill in an unlisted model from what the Models API says about it."""

    def supported(*path: str) -> bool:
        node = description.get("capabilities")
        for key in (*path, "supported"):
            node = node.get(key) if isinstance(node, dict) else None
        return node is True

    def size(key: str) -> int | None:
        value = description.get(key)
        return value if isinstance(value, int) and value > 0 else None

    kinds: tuple[Literal["adaptive", "enabled"], ...] = ("adaptive", "enabled")
    return model._replace(
        context=size("max_input_tokens"),
        max_output=size("max_tokens") or model.max_output,
        thinking=next((kind for kind in kinds if supported("thinking", "types", kind)), None),
        can_disable_thinking=supported("thinking", "types", "disabled"),
        efforts=tuple(level for level in EFFORT_LEVELS if supported("effort", level)),
    )


def _without_context_suffix(name: str) -> str:
    # The long window needs no opt-in on the models that have it.
    return re.sub(r"(?i)\[1m\]$", "", name.strip())

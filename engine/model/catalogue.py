"""What is known about each model. The facts are in models.json."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from ..config.clouds import BEDROCK, cloud_in
from ..config.settings_table import EFFORT_LEVELS
from ..data import Json
from ..environment import is_on, number

UNKNOWN_MAX_OUTPUT = 32_000
SHORT_WINDOW, LONG_WINDOW = 200_000, 1_000_000
PINS = {family: f"ANTHROPIC_DEFAULT_{family.upper()}_MODEL" for family in ("fable", "opus", "sonnet", "haiku")}
CUSTOM_OPTION = "ANTHROPIC_CUSTOM_MODEL_OPTION"
# Also as a cloud or a gateway spells it: us.anthropic.claude-opus-4-6-v1, claude-haiku-4-5@20251001, x/claude-opus-5.
CLAUDE_ID = re.compile(r"(?:.*[./])?(claude-([a-z]+)-\d{1,2}(?:-\d{1,2})?)(?:[-@]\d{8})?(?:-v\d+(?::\d+)?)?")
LONG_SUFFIX = re.compile(r"(?i)\[1m\]$")


class Model(NamedTuple):
    """The defaults describe a model that nothing is known about: it is sent only what every server accepts."""

    id: str
    """As the provider spells it."""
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
    takes_budget: bool = False
    """Whether it can think to a fixed budget as well as adaptively."""
    version: str = ""
    """Anthropic's own id for it, where that can be told."""
    family: str = ""
    description: str = ""
    server: str = ""
    """The kind of local server that runs it."""
    rejects: frozenset[str] = frozenset()
    """The request fields and block types that its server does not take."""

    @property
    def listed(self) -> bool:
        return bool(self.prices)


@cache
def _catalogue() -> Json:
    return json.loads(Path(__file__).with_name("models.json").read_bytes())


def listed_models() -> list[str]:
    """The ids of those that the aliases name, then the rest."""
    models = [name for name, row in _catalogue()["models"].items() if row.get("offered", True)]
    return list(dict.fromkeys([*(name for name in _catalogue()["aliases"].values() if name in models), *models]))


def plain_name(name: str) -> str:
    """The long window needs no opt-in on the models that have it."""
    return LONG_SUFFIX.sub("", name.strip())


def family_of_alias(name: str) -> str | None:
    alias = plain_name(name).lower()
    return alias if alias in PINS else _catalogue()["aliases"].get(alias)


def model_when_flagged(model: Model, category: str) -> str | None:
    """The model that takes over a request which this one's safeguards stop."""
    return _catalogue()["models"].get(model.version, {}).get("whenFlagged", {}).get(category)


def find_model(name: str, env: Mapping[str, str], overrides: Mapping[str, str] | None = None) -> Model:
    """The model for an alias or an id. Any name gives a model; one that is not listed has no price."""
    overrides, asks_for_long = overrides or {}, LONG_SUFFIX.search(name.strip())
    if family := family_of_alias(name):
        name = _pinned(family, env) or _catalogue()["aliases"][family]
    model_id = overrides.get(plain_name(name)) or _provider_id(plain_name(name), env)
    known_as = next((version for version, spelling in overrides.items() if spelling == model_id), model_id)
    model = _with_variables(_recognised(model_id, known_as), env)
    context = model.context or (LONG_WINDOW if asks_for_long or LONG_SUFFIX.search(name) else None)
    if context and is_on(env, "CLAUDE_CODE_DISABLE_1M_CONTEXT"):
        context = min(context, SHORT_WINDOW)
    model = model._replace(context=number(env, "CLAUDE_CODE_MAX_CONTEXT_TOKENS") or context)
    return _on_a_cloud(model) if cloud_in(env) else model


def _pinned(family: str, env: Mapping[str, str]) -> str:
    older = env.get("ANTHROPIC_SMALL_FAST_MODEL", "") if family == "haiku" else ""
    return env.get(PINS[family], "").strip() or older.strip()


def _provider_id(name: str, env: Mapping[str, str]) -> str:
    cloud, row = cloud_in(env), _catalogue()["models"].get(re.sub(r"-\d{8}$", "", name))
    if not cloud or not row:
        return name
    return "global.anthropic." * (cloud is BEDROCK) + row.get(cloud.id, name)


def _recognised(model_id: str, known_as: str) -> Model:
    version, family = match.groups() if (match := CLAUDE_ID.fullmatch(known_as)) else ("", "")
    if not (row := _catalogue()["models"].get(version)):
        return Model(model_id, model_id, version=version, family=family)
    prices = [(-1, row["price"])]
    if long_prompt := row.get("longPrompt"):
        prices.append((long_prompt["above"], long_prompt["price"]))
    return Model(
        model_id,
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
        row.get("takesBudget", False),
        version,
        family,
    )


def _with_variables(model: Model, env: Mapping[str, str]) -> Model:
    """Add what the user says about a model that a variable names."""
    if not model.listed and is_on(env, "CLAUDE_CODE_ALWAYS_ENABLE_EFFORT"):
        model = model._replace(efforts=EFFORT_LEVELS)
    for family, variable in (*PINS.items(), ("", CUSTOM_OPTION)):
        if _provider_id(plain_name(env.get(variable, "")), env) == model.id:
            model = model._replace(
                name=env.get(f"{variable}_NAME") or model.name,
                description=env.get(f"{variable}_DESCRIPTION") or model.description,
                family=model.family or family,
            )
            if capabilities := env.get(f"{variable}_SUPPORTED_CAPABILITIES"):
                model = _with_capabilities(model, capabilities.lower().replace(",", " ").split())
    return model


def _with_capabilities(model: Model, has: list[str]) -> Model:
    needs = {"xhigh": "xhigh_effort", "max": "max_effort"}
    return model._replace(
        efforts=tuple(level for level in EFFORT_LEVELS if needs.get(level, "effort") in has),
        default_effort=model.default_effort if "effort" in has else None,
        thinking="adaptive" if "adaptive_thinking" in has else "enabled" if "thinking" in has else None,
        can_disable_thinking=model.can_disable_thinking or not model.listed,
    )


def _on_a_cloud(model: Model) -> Model:
    """A cloud sets its own prices, and an id such as an ARN tells no more than the family that it is pinned to."""
    if not model.listed and model.family in PINS and not model.version:
        newest = _recognised("", _catalogue()["aliases"][model.family])
        model = model._replace(prices=newest.prices, context=model.context or SHORT_WINDOW)
    return model._replace(price_estimated=model.listed, has_fast_mode=False)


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
    context = size("max_input_tokens") or model.context
    thinking = next((kind for kind in kinds if supported("thinking", "types", kind)), model.thinking)
    return model._replace(
        context=context,
        max_output=size("max_tokens") or min(model.max_output, (context or LONG_WINDOW) // 4),
        thinking=thinking,
        can_disable_thinking=supported("thinking", "types", "disabled") or model.can_disable_thinking,
        efforts=tuple(level for level in EFFORT_LEVELS if supported("effort", level)) or model.efforts,
        server=description.get("server", ""),
        rejects=frozenset(description.get("rejects", ())),
    )

"""The body of a Messages request: a stored conversation, plus what may vary between requests."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..config.json_files import parse_object
from ..config.load import Config
from ..config.settings_table import EFFORT_LEVELS
from ..data import Json
from ..environment import is_on, number
from .advisor import fit_advisor
from .catalogue import Model
from .fitting import room_for_reply, without_media

OUTPUT_TOKENS = 64_000
THINKING_BUDGET = 16_000
SMALLEST_THINKING_BUDGET = 1024
THINKING_BLOCKS = ("thinking", "redacted_thinking")


class Conversation(NamedTuple):
    system: list[Json]
    tools: list[Json]
    messages: list[Json]


class Choices(NamedTuple):
    """What the user has chosen during the session. None leaves it to the settings."""

    effort: str | None = None
    thinking: bool | None = None
    fast: bool = False
    advisor: str | None = None
    """Empty for none."""


def build_request(conversation: Conversation, model: Model, config: Config, choices: Choices) -> Json:
    env = config.env
    tools = [] if "tools" in model.rejects else conversation.tools
    tools, messages = fit_advisor(tools, conversation.messages, model, env)
    conversation = Conversation(conversation.system, tools, without_media(messages, model.rejects))
    max_tokens = min(number(env, "CLAUDE_CODE_MAX_OUTPUT_TOKENS") or OUTPUT_TOKENS, room_for_reply(model, conversation))
    request: Json = {"model": model.id, "max_tokens": max_tokens}
    if thinking := _thinking(model, config, max_tokens, choices):
        request["thinking"] = thinking
    if choices.fast and model.has_fast_mode:
        request["speed"] = "fast"
    if effort := effort_for(model, config, choices.effort):
        request["output_config"] = {"effort": effort}
    if total := config.flags.task_budget:
        request["output_config"] = request.get("output_config", {}) | {
            "task_budget": {"type": "tokens", "total": total}
        }
    if marker := _cache_marker(model, env):
        conversation = _with_cache_markers(conversation, marker)
    if conversation.tools:
        request["tools"] = conversation.tools
    if conversation.system:
        request["system"] = conversation.system
    request |= parse_object(env.get("CLAUDE_CODE_EXTRA_BODY", ""), "CLAUDE_CODE_EXTRA_BODY")
    # Last, so that the extra fields cannot get round `availableModels`.
    request |= {"model": model.id, "stream": True, "messages": conversation.messages}
    return {key: value for key, value in request.items() if key not in model.rejects}


def effort_for(model: Model, config: Config, chosen: str | None) -> str | None:
    """The level asked for or, where the model lacks it, the nearest one below."""
    variable = config.env.get("CLAUDE_CODE_EFFORT_LEVEL", "").strip().lower()
    wanted = (
        config.settings.managed("effortLevel")
        or variable
        or chosen
        or config.flags.effort
        or config.settings.get("effortLevel")
    )
    if wanted not in EFFORT_LEVELS:
        return model.default_effort
    at_most = EFFORT_LEVELS[: EFFORT_LEVELS.index(wanted) + 1]
    return next((level for level in reversed(at_most) if level in model.efforts), None)


def chosen_advisor(config: Config, choices: Choices) -> str:
    """A model's name, or empty for none."""
    names = (config.settings.managed("advisorModel"), choices.advisor, config.flags.advisor)
    name = next((name for name in names if name is not None), config.settings.get("advisorModel")).strip()
    return "" if name.lower() == "off" else name


def is_thinking_off(model: Model, config: Config, choices: Choices) -> bool:
    """Some models always think, and none can stop at the highest efforts."""
    wanted = config.settings.get("alwaysThinkingEnabled") if choices.thinking is None else choices.thinking
    wanted = wanted and _thinking_tokens(config) > 0
    effort = effort_for(model, config, choices.effort)
    return not wanted and model.can_disable_thinking and effort not in ("xhigh", "max")


def _thinking_tokens(config: Config) -> int:
    given = config.flags.thinking_tokens
    return number(config.env, "MAX_THINKING_TOKENS", THINKING_BUDGET) if given is None else given


def _thinking(model: Model, config: Config, max_tokens: int, choices: Choices) -> Json | None:
    if model.thinking is None or is_on(config.env, "CLAUDE_CODE_DISABLE_THINKING"):
        return None
    if is_thinking_off(model, config, choices):
        return {"type": "disabled"}
    wants_budget = model.takes_budget and is_on(config.env, "CLAUDE_CODE_DISABLE_ADAPTIVE_THINKING")
    if model.thinking == "adaptive" and not wants_budget:
        # The default display is empty, and newer models put their notes between tool calls in thinking.
        return {"type": "adaptive", "display": config.flags.thinking_display or "summarized"}
    budget = _thinking_tokens(config)
    budget = min(max(budget, SMALLEST_THINKING_BUDGET), max_tokens - 1)
    shown = {"display": config.flags.thinking_display} if config.flags.thinking_display else {}
    return {"type": "enabled", "budget_tokens": budget, **shown} if budget >= SMALLEST_THINKING_BUDGET else None


def _cache_marker(model: Model, env: Mapping[str, str]) -> Json | None:
    switches = ("DISABLE_PROMPT_CACHING", f"DISABLE_PROMPT_CACHING_{model.family.upper()}")
    if "cache_control" in model.rejects or any(is_on(env, switch) for switch in switches):
        return None
    wants_hour = is_on(env, "ENABLE_PROMPT_CACHING_1H") or is_on(env, "ENABLE_PROMPT_CACHING_1H_BEDROCK")
    lifetime = {"ttl": "1h"} if wants_hour and not is_on(env, "FORCE_PROMPT_CACHING_5M") else {}
    return {"cache_control": {"type": "ephemeral", **lifetime}}


def _with_cache_markers(conversation: Conversation, marker: Json) -> Conversation:
    """Use all four markers.

    One ends the instructions that all sessions share, one the system prompt, and one the newest message. A marker
    looks back only 20 blocks, so the fourth stands where the previous request ended.
    """
    system, messages = list(conversation.system), list(conversation.messages)
    for index in {0, len(system) - 1} if system else ():
        system[index] = system[index] | marker
    last_reply = max((i for i, message in enumerate(messages) if message["role"] == "assistant"), default=0)
    for index in (last_reply - 1, len(messages) - 1):
        if index >= 0 and messages[index]["role"] == "user":
            *blocks, last = messages[index]["content"]
            messages[index] = {"role": "user", "content": [*blocks, last | marker]}
    return Conversation(system, conversation.tools, messages)

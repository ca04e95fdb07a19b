"""The advisor: a server tool by which the model consults a stronger one within a reply."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..config.clouds import cloud_in
from ..data import Json, ToolView
from ..environment import is_on
from ..events import Advised
from .catalogue import Model, find_model

NAME, TOOL_TYPE, RESULT, BETA = "advisor", "advisor_20260301", "advisor_tool_result", "advisor-tool-2026-03-01"
SWITCHES = ("CLAUDE_CODE_DISABLE_ADVISOR_TOOL", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS")
RANKS = {"haiku": 1, "sonnet": 2, "opus": 3, "fable": 4, "mythos": 4}


def definition(model_id: str) -> Json:
    """Without a model it stands for none, and is not sent."""
    return {"type": TOOL_TYPE, "name": NAME, "model": model_id}


def obstacle(advisor: Model, model: Model, env: Mapping[str, str]) -> str:
    """Why the one cannot advise the other, if so."""
    if switch := next((switch for switch in SWITCHES if is_on(env, switch)), None):
        return f"{switch} is set"
    if cloud := cloud_in(env):
        return f"{cloud.name} has no advisor"
    if other := next((each for each in (advisor, model) if not each.version), None):
        return f"{other.name} is not one of Anthropic's models"
    if NAME in model.rejects:
        return "the server has refused it"
    return f"{advisor.name} is weaker than {model.name}" if _strength(advisor) < _strength(model) else ""


def fit_advisor(
    tools: list[Json], messages: list[Json], model: Model, env: Mapping[str, str]
) -> tuple[list[Json], list[Json]]:
    """The API takes the advisor's blocks only along with its tool, so without that they go as text."""
    declared = next((tool["model"] for tool in tools if tool.get("type") == TOOL_TYPE), "")
    if declared and not obstacle(find_model(declared, env), model, env):
        kept = _sendable_calls(messages)
    else:
        tools, kept = [tool for tool in tools if tool.get("type") != TOOL_TYPE], set()

    def fitted(block: Json) -> Json:
        is_advisors = is_consultation(block) or block["type"] == RESULT
        is_kept = not is_advisors or block.get("tool_use_id", block.get("id")) in kept
        return block if is_kept else {"type": "text", "text": in_words(block)}

    return tools, [
        m | {"content": list(map(fitted, m["content"]))} if m["role"] == "assistant" else m for m in messages
    ]


def is_consultation(block: Json) -> bool:
    return block.get("type") == "server_tool_use" and block.get("name") == NAME


def in_words(block: Json) -> str:
    if is_consultation(block):
        return "[Consulted the advisor]"
    view = advice_in(block).view
    return f"[The advisor: {view.body or view.summary}]"


def advice_in(result: Json) -> Advised:
    match result.get("content"):
        case {"text": str(text)}:
            return Advised("done", ToolView("gave advice", text))
        case {"error_code": str(code)}:
            return Advised("failed", ToolView(code.replace("_", " ")))
        case _:
            return Advised("done", ToolView("gave encrypted advice"))


def after_advice(content: list[Json]) -> list[Json]:
    """What comes before it is no part of the answer."""
    return content[max((at for at, block in enumerate(content) if block["type"] == RESULT), default=0) :]


def split_usage(reported: Json) -> tuple[Json, list[Json]]:
    """The model's last pass, and those before it. The API adds the model's up, as if the context had doubled."""
    passes: list[Json] = reported.get("iterations") or []
    own = [one for one in passes if one.get("type") == "message"]
    if not own or not any(one.get("type") == "advisor_message" for one in passes):
        return reported, []
    terms = {name: reported[name] for name in ("speed", "inference_geo") if name in reported}
    earlier = [one | terms if one in own else one for one in passes if one is not own[-1]]
    return terms | own[-1], earlier


def _sendable_calls(messages: list[Json]) -> set[str]:
    """A call made beside other tools is answered in the next reply, but only if nothing but their results follows."""
    blocks = [block for message in messages for block in message["content"]]
    answered = {block.get("tool_use_id") for block in blocks if block["type"] == RESULT}
    said = [at for at, m in enumerate(messages) if m["role"] == "user" and m["content"][-1]["type"] != "tool_result"]
    since = (block for message in messages[said[-1] if said else 0 :] for block in message["content"])
    calls = {block["id"] for block in blocks if is_consultation(block)}
    return (calls & answered) | {block["id"] for block in since if is_consultation(block)}


def _strength(model: Model) -> tuple[int, list[int]]:
    return RANKS.get(model.family, 0), [int(number) for number in re.findall(r"\d+", model.version)]

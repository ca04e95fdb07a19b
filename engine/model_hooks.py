"""The hooks around a change of model, and what hooks are told of the prompt cache."""

from __future__ import annotations

from collections.abc import Callable
from uuid import uuid4

from .agent import Agent
from .data import Json, PitonError
from .events import Notice, UserAsked
from .history.cache_misses import LIFETIME_MINUTES, idle_seconds
from .history.fold import last_reply, model_of
from .hooks.hooks import Verdict
from .model.catalogue import Model
from .model.usage import cost_of


def switch_model(agent: Agent, name: str, source: str, switch: Callable[[], object]) -> None:
    """Call `switch` now or, where hooks have a say, before the next turn. Raises PitonError for a forbidden model."""
    hooks, model = agent.hooks, agent.models.menu.find(name)
    fields = _switch_facts(agent, agent.models.model.id, model) | {"requested_model": name, "source": source}

    async def vetted() -> None:
        if why := await _refusal(agent, model, await hooks.fire("PreModelSwitch", **fields)):
            return agent.emit(Notice(f"The model stays {agent.models.model.name}: {why}", "warning"))
        try:
            switch()
        except PitonError as error:
            return agent.emit(Notice(str(error), "warning"))
        return await _switched(agent, fields)

    if model.id != agent.models.model.id and (hooks.has("PreModelSwitch") or hooks.has("PostModelSwitch")):
        hooks.hold_turns(vetted())
    else:
        switch()


async def follow_model(agent: Agent) -> None:
    """Before a turn: fire PostModelSwitch for a change that nobody asked the hooks about."""
    hooks = agent.hooks
    model = await agent.models.current() if hooks.has("PostModelSwitch") else agent.models.model
    source = "auto" if hooks.model_id else "resume"
    old = hooks.model_id or model_of(last_reply(agent.log.rows)) or model.id
    hooks.model_id = model.id
    if old != model.id:
        await _switched(agent, _switch_facts(agent, old, model) | {"requested_model": None, "source": source})


def resume_facts(agent: Agent) -> Json:
    idle, lifetime = idle_seconds(agent.log.rows), LIFETIME_MINUTES[_cache_ttl(agent)] * 60
    facts = {"seconds_since_last_response": idle, "prompt_cache_likely_expired": (idle or 0) > lifetime}
    return facts | _cache_write(agent, agent.models.model)


def _switch_facts(agent: Agent, old: str, model: Model) -> Json:
    idle, ttl = idle_seconds(agent.log.rows), _cache_ttl(agent)
    facts = {"prompt_cache_warm": idle is not None and idle < LIFETIME_MINUTES[ttl] * 60, "cache_ttl": ttl}
    return {"from_model": old, "to_model": model.id} | facts | _cache_write(agent, model)


async def _switched(agent: Agent, fields: Json) -> None:
    agent.hooks.model_id = agent.models.model.id
    agent.hooks.pass_on("PostModelSwitch", (await agent.hooks.fire("PostModelSwitch", **fields)).context)


async def _refusal(agent: Agent, model: Model, verdict: Verdict) -> str | None:
    if (why := verdict.stop or verdict.blocked) or verdict.specific.get("permissionDecision") != "ask":
        return why
    why = verdict.specific.get("permissionDecisionReason") or "A hook wants you to decide."
    text, options = f"{why} Switch to {model.name}?", [{"label": label, "description": ""} for label in ("Yes", "No")]
    asked = [{"question": text, "header": "Model", "options": options, "multiSelect": False}]
    answer = await agent.questions.ask(UserAsked(uuid4().hex, "/model", asked))
    return None if answer and answer.picks.get(text) == "Yes" else why


def _cache_ttl(agent: Agent) -> str:
    return "1h" if last_reply(agent.log.rows).get("cacheTerms", {}).get("ttl") == "1h" else "5m"


def _cache_write(agent: Agent, model: Model) -> Json:
    tokens = agent.ledger.context_tokens
    written = {
        "cache_creation_input_tokens": tokens,
        "cache_creation": {f"ephemeral_{_cache_ttl(agent)}_input_tokens": tokens},
    }
    return {"context_tokens": tokens, "estimated_cache_write_usd": cost_of(model, written)}

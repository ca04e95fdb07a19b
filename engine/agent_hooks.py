"""The hooks around a session, a prompt and the end of a turn."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from uuid import uuid4

from .agent import Agent
from .data import Json, PitonError, Submission
from .environment import number
from .events import Notice, StatusChanged, UserAsked
from .history.cache_misses import LIFETIME_MINUTES
from .history.fold import last_model
from .history.listing import one_line
from .hooks.hooks import Halted, Verdict
from .hooks.host import Host
from .model.catalogue import Model
from .model.provider import ModelError
from .model.request import effort_for
from .model.usage import cost_of

STOP_BLOCK_CAP = 8
BEFORE_A_PROMPT = ("Setup", "SessionStart", "PreModelSwitch", "PostModelSwitch", "UserPromptSubmit")
FAILURES = {
    **dict.fromkeys((400, 413), "invalid_request"),
    **dict.fromkeys((401, 403), "authentication_failed"),
    402: "billing_error",
    404: "model_not_found",
    429: "rate_limit",
    529: "overloaded",
}


def connect(agent: Agent) -> None:
    def facts() -> Json:
        config, shells = agent.config, agent.shells
        effort = effort_for(agent.models.model, config, agent.models.choices.effort)
        own: Json = {"cwd": str(shells[-1].cwd if shells else config.project.cwd), "permission_mode": agent.policy.mode}
        session = {"session_id": agent.log.session_id, "transcript_path": str(agent.log.path)}
        session |= {"prompt_id": agent.hooks.prompt_id} if agent.hooks.prompt_id else {}
        return own | ({"effort": {"level": effort}} if effort else {}) | ({} if agent.hooks.parent else session)

    agent.hooks.host = Host(facts, lambda news: agent.wake(news), lambda: agent.log.scratch, agent)


def log_unsaid(agent: Agent) -> None:
    """While no call is open: give the model what hooks have said."""
    while agent.hooks.unsaid:
        agent.tell(agent.hooks.unsaid.pop(0))
    agent.log_notes()


def follow_session(agent: Agent) -> None:
    """Fire SessionStart if the agent stands in a session that has not had it, after SessionEnd for the one it left."""
    hooks, log, left = agent.hooks, agent.log, agent.hooks.session
    if left.get("session_id") == log.session_id:
        return
    hooks.session = {"session_id": log.session_id, "transcript_path": str(log.path)}
    source = "resume" if last_model(log.rows) else "clear" if left else "startup"
    source = "fork" if any(row.get("subtype") == "fork" for row in log.rows[-2:]) else source

    async def begin() -> None:
        if left:
            await hooks.fire("SessionEnd", reason="clear" if source == "clear" else "resume", **left)
            hooks.unsaid.clear()
        elif trigger := agent.config.flags.setup:
            hooks.pass_on("Setup", (await hooks.fire("Setup", trigger=trigger)).context)
        await start_session(agent, source)

    if any(map(hooks.has, ("Setup", "SessionStart", "SessionEnd"))):
        hooks.hold_turns(begin())


async def start_session(agent: Agent, source: str) -> None:
    model = agent.models.model
    fields: Json = {"session_title": title} if (title := agent.log.labels.get("customTitle")) else {}
    if source in ("resume", "fork"):
        idle, lifetime = _idle_seconds(agent), LIFETIME_MINUTES[_cache_ttl(agent)] * 60
        fields |= {"seconds_since_last_response": idle, "prompt_cache_likely_expired": (idle or 0) > lifetime}
        fields |= _cache_write(agent, model)
    verdict = await agent.hooks.fire("SessionStart", source=source, model=model.id, **fields)
    agent.hooks.pass_on("SessionStart", verdict.context)
    if source not in ("clear", "compact"):
        _take_title(agent, verdict)
    if verdict.stop:
        agent.emit(Notice(verdict.stop, "warning"))
    if verdict.specific.get("initialUserMessage"):
        agent.emit(Notice("A SessionStart hook gave an initialUserMessage, which Piton does not support.", "warning"))


def prompts_wait(agent: Agent) -> bool:
    """Whether hooks must have their say before a prompt is logged."""
    return agent.id == "main" and any(map(agent.hooks.has, BEFORE_A_PROMPT))


async def vet_prompt(agent: Agent, prompt: Submission) -> str | None:
    """Why it must not be sent, if so."""
    if agent.id != "main":
        return None
    agent.hooks.prompt_id = str(uuid4())
    verdict = await agent.hooks.fire_as_step(agent.recorder, "UserPromptSubmit", prompt=prompt.text)
    if why := verdict.stop or verdict.blocked:
        return f"A UserPromptSubmit hook held your message back: {why}"  # without its text, which may be a secret
    agent.hooks.pass_on("UserPromptSubmit", verdict.context)
    _take_title(agent, verdict)
    return None


async def vet_expansion(agent: Agent, name: str, arguments: str, source: str) -> None:
    verdict = await agent.hooks.fire(
        "UserPromptExpansion",
        expansion_type="mcp_prompt" if source == "mcp" else "slash_command",
        command_name=name,
        command_args=arguments,
        command_source=source,
        prompt=f"/{name} {arguments}".strip(),
    )
    if why := verdict.stop or verdict.blocked:
        agent.tell(f"A hook refused the user's /{name}, so do not carry it out.")
        raise PitonError(f"A UserPromptExpansion hook held /{name} back: {why}")
    agent.hooks.pass_on("UserPromptExpansion", verdict.context)


async def must_go_on(agent: Agent, reply: str, blocks: int) -> bool:
    """Ask the Stop hooks, which have kept this turn going `blocks` times."""
    event = "Stop" if agent.id == "main" else "SubagentStop"
    if not agent.hooks.has(event):
        return False
    tasks = [
        {"id": task.id, "type": task.kind, "status": task.status, "description": task.description, **task.facts}
        for task in agent.tasks.running
        if task.is_work
    ]
    crons = [{"id": task.id, **task.facts} for task in agent.tasks.running if task.kind == "schedule"]
    fields = {"last_assistant_message": reply, "background_tasks": tasks, "session_crons": crons}
    fields |= {} if agent.id == "main" else {"agent_transcript_path": str(agent.log.path)}
    verdict = await agent.hooks.fire_as_step(agent.recorder, event, stop_hook_active=bool(blocks), **fields)
    if verdict.stop:
        raise Halted(verdict.stop)
    if not (demands := list(filter(None, [verdict.blocked, *verdict.context]))):
        return False
    if 0 < number(agent.config.env, "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", STOP_BLOCK_CAP) <= blocks:
        agent.announce(f"A {event} hook has kept this turn going {blocks} times, so it ends here.", "warning")
        return False
    agent.hooks.pass_on(event, demands)
    agent.announce(f"A {event} hook wants more: {demands[0]}", "info")
    return True


async def report_failure(agent: Agent, error: ModelError) -> None:
    status = error.status or 0
    kind = FAILURES.get(status, "server_error" if status >= 500 else "unknown")
    await agent.hooks.fire("StopFailure", error=kind, error_details=error.cause, last_assistant_message=str(error))


def switch_model(agent: Agent, name: str, source: str, switch: Callable[[], object]) -> None:
    """Call `switch` now or, where hooks have a say, before the next turn. Raises PitonError for a forbidden model."""
    hooks, model = agent.hooks, agent.models.menu.find(name)
    idle, ttl = _idle_seconds(agent), _cache_ttl(agent)
    fields = {"from_model": agent.models.model.id, "to_model": model.id, "requested_model": name, "source": source}
    fields |= {"prompt_cache_warm": idle is not None and idle < LIFETIME_MINUTES[ttl] * 60, "cache_ttl": ttl}
    fields |= _cache_write(agent, model)

    async def vetted() -> None:
        if why := await _refusal(agent, model, await hooks.fire("PreModelSwitch", **fields)):
            return agent.emit(Notice(f"The model stays {agent.models.model.name}: {why}", "warning"))
        try:
            switch()
        except PitonError as error:
            return agent.emit(Notice(str(error), "warning"))
        return hooks.pass_on("PostModelSwitch", (await hooks.fire("PostModelSwitch", **fields)).context)

    if model.id != agent.models.model.id and (hooks.has("PreModelSwitch") or hooks.has("PostModelSwitch")):
        hooks.hold_turns(vetted())
    else:
        switch()


async def _refusal(agent: Agent, model: Model, verdict: Verdict) -> str | None:
    if (why := verdict.stop or verdict.blocked) or verdict.specific.get("permissionDecision") != "ask":
        return why
    why = verdict.specific.get("permissionDecisionReason") or "A hook wants you to decide."
    text, options = f"{why} Switch to {model.name}?", [{"label": label, "description": ""} for label in ("Yes", "No")]
    asked = [{"question": text, "header": "Model", "options": options, "multiSelect": False}]
    answer = await agent.questions.ask(UserAsked(uuid4().hex, "/model", asked))
    return None if answer and answer.picks.get(text) == "Yes" else why


def _take_title(agent: Agent, verdict: Verdict) -> None:
    if title := one_line(verdict.specific.get("sessionTitle", "")):
        agent.log.label(customTitle=title)
        agent.emit(StatusChanged())


def _last_reply(agent: Agent) -> Json:
    return next((row for row in reversed(agent.log.rows) if row["type"] == "assistant"), {})


def _idle_seconds(agent: Agent) -> int | None:
    with suppress(ValueError, TypeError):
        return int(
            (datetime.now(UTC) - datetime.fromisoformat(_last_reply(agent).get("timestamp", ""))).total_seconds()
        )
    return None


def _cache_ttl(agent: Agent) -> str:
    return "1h" if _last_reply(agent).get("cacheTerms", {}).get("ttl") == "1h" else "5m"


def _cache_write(agent: Agent, model: Model) -> Json:
    tokens = agent.ledger.context_tokens
    written = {
        "cache_creation_input_tokens": tokens,
        "cache_creation": {f"ephemeral_{_cache_ttl(agent)}_input_tokens": tokens},
    }
    return {"context_tokens": tokens, "estimated_cache_write_usd": cost_of(model, written)}

"""The hooks around a session, a prompt and the end of a turn."""

from __future__ import annotations

from uuid import uuid4

from .agent import Agent
from .data import Json, PitonError, Submission
from .environment import number
from .events import Notice, StatusChanged
from .history.fold import last_model
from .history.listing import one_line
from .hooks.deferral import deferred_call
from .hooks.hooks import Halted, Verdict
from .hooks.host import Host
from .hooks.runs import PromptReturned
from .model.provider import ModelError
from .model.request import effort_for
from .model_hooks import follow_model, resume_facts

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

    may_defer = not (agent.attended or agent.parent)
    agent.hooks.host = Host(facts, lambda news: agent.wake(news), agent, lambda: agent.log, may_defer)


async def run_setup(agent: Agent) -> None:
    """For `--init-only`: the Setup hooks of `flags.setup`, then SessionStart, without loading the model or a server."""
    connect(agent)
    follow_session(agent)
    try:
        await agent.hooks.released()
    finally:
        await agent.hooks.runner.close()


async def begin_unprompted(agent: Agent) -> bool:
    """Start a turn for a deferred call or a hook's `initialUserMessage`. Returns whether there is one."""
    await agent.ready()
    await agent.hooks.released()
    if is_due := bool(agent.hooks.first_messages or deferred_call(agent.log.rows)):
        agent.is_woken = True
        agent.on_wake()
    return is_due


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


async def await_session(agent: Agent) -> None:
    """Before a turn of the main agent: wait for the hooks about its session and its model."""
    follow_session(agent)
    await agent.hooks.released()
    await follow_model(agent)


async def start_session(agent: Agent, source: str) -> None:
    model = agent.models.model
    fields: Json = {"session_title": title} if (title := agent.log.labels.get("customTitle")) else {}
    fields |= resume_facts(agent) if source in ("resume", "fork") else {}
    verdict = await agent.hooks.fire("SessionStart", source=source, model=model.id, **fields)
    agent.hooks.pass_on("SessionStart", verdict.context)
    if source not in ("clear", "compact"):
        _take_title(agent, verdict)
    if verdict.stop:
        agent.emit(Notice(verdict.stop, "warning"))
    if (first := verdict.specific.get("initialUserMessage", "").strip()) and not agent.attended and source != "compact":
        agent.hooks.first_messages.append(first)


def prompts_wait(agent: Agent) -> bool:
    """Whether hooks must have their say before a prompt is logged."""
    return agent.id == "main" and bool(any(map(agent.hooks.has, BEFORE_A_PROMPT)) or deferred_call(agent.log.rows))


async def vet_prompt(agent: Agent, prompt: Submission) -> str | None:
    """Why it must not be sent, if so."""
    if agent.id != "main":
        return None
    agent.hooks.prompt_id = str(uuid4())
    verdict = await agent.hooks.fire_as_step(agent.recorder, "UserPromptSubmit", prompt=prompt.text)
    if why := verdict.stop or verdict.blocked:
        if not verdict.specific.get("suppressOriginalPrompt"):
            agent.emit(PromptReturned(prompt))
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


def failure_kind(status: int | None) -> str:
    """Its name for hooks and for the SDK."""
    return FAILURES.get(status or 0) or ("server_error" if status and status >= 500 else "unknown")


async def report_failure(agent: Agent, error: ModelError) -> None:
    kind, endpoint = failure_kind(error.status), agent.models.endpoint
    if endpoint and endpoint.cloud and not (error.status or error.retryable or error.too_long):
        kind = "cloud_credential_error"  # all that fails before a cloud has been reached
    await agent.hooks.fire("StopFailure", error=kind, error_details=error.cause, last_assistant_message=str(error))


def _take_title(agent: Agent, verdict: Verdict) -> None:
    if title := one_line(verdict.specific.get("sessionTitle", "")):
        agent.log.label(customTitle=title)
        agent.emit(StatusChanged())

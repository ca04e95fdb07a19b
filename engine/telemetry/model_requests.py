"""What is reported of a request to the model."""

from __future__ import annotations

from ..agent import Agent
from ..data import Json
from ..environment import is_on
from ..extensions.subagents.kinds import BUILT_IN_KINDS
from ..history.fold import text_of
from ..model.caller import ModelCall
from ..model.catalogue import find_model
from ..model.provider import ModelError
from ..model.usage import Usage, cost_of
from .outlet import Outlet

REDACTED = "<REDACTED>"
# Each field of the usage: its `type` in the metric, and its name in the event.
TOKENS = {
    "input_tokens": ("input", "input_tokens"),
    "output_tokens": ("output", "output_tokens"),
    "cache_read_input_tokens": ("cacheRead", "cache_read_tokens"),
    "cache_creation_input_tokens": ("cacheCreation", "cache_creation_tokens"),
}


class ModelRequest:
    def __init__(self, outlet: Outlet, agent: Agent, call: ModelCall, is_aside: bool) -> None:
        self._outlet, self._env, self._call = outlet, agent.config.env, call
        kind = agent.hooks.identity.get("agent_type")
        kind = kind if kind in (None, *BUILT_IN_KINDS) else "custom"
        effort, speed = call.request.get("output_config", {}).get("effort"), call.request.get("speed")
        known: Json = {"model": call.model.id, "effort": effort, "agent.name": kind}
        role = "auxiliary" if is_aside else "subagent" if agent.parent else "main"
        source = {"main": "repl_main_thread" if agent.attended else "sdk", "subagent": kind}.get(role, role)
        self._labels = known | {"speed": speed, "query_source": role}
        self._fields = known | {"speed": speed or "normal", "query_source": source}
        self._fields["duration_ms"] = round(call.seconds * 1000)

    def answered(self) -> None:
        """Wholly or, if it was interrupted, as far as it was paid for."""
        outlet, reply = self._outlet, self._call.reply
        fields = self._fields | {"request_id": reply.request_id}
        for reported in (*reply.earlier_usage, reply.usage):
            outlet.log("api_request", fields | self._count(reported))
        if reply.stop_reason == "refusal":
            outlet.log("api_refusal", fields | {"attempt": self._call.attempts})
        elif text := text_of(reply.content_before_calls()):
            own_switch = "OTEL_LOG_ASSISTANT_RESPONSES"
            is_shown = is_on(self._env, own_switch if self._env.get(own_switch) else "OTEL_LOG_USER_PROMPTS")
            said = {"response_length": len(text), "response": text if is_shown else REDACTED}
            outlet.log("assistant_response", fields | said)

    def failed(self, error: ModelError, seconds: float) -> None:
        fields, attempts = self._fields | {"error": error.cause, "status_code": error.status}, self._call.attempts
        self._outlet.log("api_error", fields | {"attempt": attempts})
        if attempts > 1:
            totals = {"total_attempts": attempts, "total_retry_duration_ms": round(seconds * 1000)}
            self._outlet.log("api_retries_exhausted", fields | totals)

    def _count(self, reported: Json) -> Json:
        """One pass of the reply, which may be an advisor's. Returns what its event says of it."""
        model = find_model(reported["model"], self._env) if reported.get("model") else self._call.model
        usage, cost, labels = Usage.from_json(reported), cost_of(model, reported), self._labels | {"model": model.id}
        spent = {"model": model.id, "cost_usd": cost, "cost_usd_micros": None if cost is None else round(cost * 1e6)}
        for field, (kind, name) in TOKENS.items():
            spent[name] = tokens = getattr(usage, field)
            self._outlet.count("token.usage", tokens, labels | {"type": kind})
        self._outlet.count("cost.usage", cost, labels)
        return spent

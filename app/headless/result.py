"""The object that tells a script how a turn ended."""

from __future__ import annotations

from itertools import islice
from uuid import uuid4

from ...engine.data import Json
from ...engine.events import TurnEnded
from ...engine.history.fold import is_paid, model_of
from ...engine.model.catalogue import find_model
from ...engine.model.usage import Usage, searches_in
from ...engine.session import Session

ERROR_SUBTYPES = {
    "aborted_streaming": "error_during_execution",
    "aborted_tools": "error_during_execution",
    "max_turns": "error_max_turns",
    "budget_exhausted": "error_max_budget_usd",
    "structured_output_retry_exhausted": "error_max_structured_output_retries",
}


def has_answer(ended: TurnEnded) -> bool:
    """A failure of the API's counts as one."""
    return ended.reason not in ERROR_SUBTYPES


def is_failure(ended: TurnEnded) -> bool:
    return ended.reason not in ("completed", "tool_deferred")


def result_object(session: Session, ended: TurnEnded) -> Json:
    if has_answer(ended):
        outcome: Json = {"subtype": "success", "result": ended.text, "api_error_status": ended.api_status}
    else:
        error = "Interrupted." if ended.reason.startswith("aborted") else ended.text
        outcome = {"subtype": ERROR_SUBTYPES[ended.reason], "errors": [error]}
    if ended.deferred:
        outcome["deferred_tool_use"] = ended.deferred
    if ended.structured_output is not None:
        outcome["structured_output"] = ended.structured_output
    return {
        "type": "result",
        **outcome,
        "is_error": is_failure(ended),
        "duration_ms": round(ended.seconds * 1000),
        "duration_api_ms": round(ended.api_seconds * 1000),
        "num_turns": ended.requests,
        "stop_reason": ended.stop_reason,
        "terminal_reason": ended.reason,
        "session_id": session.log.session_id,
        "uuid": str(uuid4()),
        "total_cost_usd": session.ledger.cost,
        "usage": _turn_usage(session, ended),
        "modelUsage": {model_id: _model_usage(session, model_id) for model_id in session.ledger.by_model},
        "permission_denials": ended.denials,
        "fast_mode_state": fast_mode_state(session),
    }


def fast_mode_state(session: Session) -> str:
    return "on" if session.status().fast else "off"


def _turn_usage(session: Session, ended: TurnEnded) -> Json:
    replies = (row["message"]["usage"] for row in reversed(session.log.all_rows) if row["type"] == "assistant")
    reported = list(islice(replies, ended.requests))

    def total(group: str, *names: str) -> Json:
        return {group: {name: sum((usage.get(group) or {}).get(name) or 0 for usage in reported) for name in names}}

    return {
        **(ended.usage or Usage()._asdict()),
        **total("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"),
        **total("server_tool_use", "web_search_requests", "web_fetch_requests"),
        "service_tier": next((usage["service_tier"] for usage in reported if "service_tier" in usage), "standard"),
    }


def _model_usage(session: Session, model_id: str) -> Json:
    usage, cost = session.ledger.by_model[model_id]
    paid = (row for row in session.log.all_rows if is_paid(row) and model_of(row) == model_id)
    model = session.model if session.model.id == model_id else find_model(model_id, session.config.env)
    return {
        "inputTokens": usage.input_tokens,
        "outputTokens": usage.output_tokens,
        "cacheReadInputTokens": usage.cache_read_input_tokens,
        "cacheCreationInputTokens": usage.cache_creation_input_tokens,
        "webSearchRequests": sum(searches_in(row.get("message", row).get("usage") or {}) for row in paid),
        "costUSD": cost,
        "contextWindow": model.context,
        "maxOutputTokens": model.max_output,
    }

"""The result object of `--output-format json`."""

from __future__ import annotations

from uuid import uuid4

from ...engine.data import Json
from ...engine.events import TurnEnded
from ...engine.history.fold import is_paid, model_of
from ...engine.model.catalogue import find_model
from ...engine.model.usage import searches_in
from ...engine.session import Session

OUT_OF_TURNS = "The agent reached its limit of turns before it had finished."


def result_object(session: Session, ended: TurnEnded) -> Json:
    if ended.reason.startswith("aborted"):
        outcome: Json = {"subtype": "error_during_execution", "errors": ["Interrupted."]}
    elif ended.reason == "max_turns":
        outcome = {"subtype": "error_max_turns", "errors": [OUT_OF_TURNS]}
    else:
        outcome = {"subtype": "success", "result": ended.text}
    if ended.reason == "api_error" or ended.api_status:
        outcome["api_error_status"] = ended.api_status
    return {
        "type": "result",
        **outcome,
        "is_error": ended.reason != "completed",
        "duration_ms": round(ended.seconds * 1000),
        "duration_api_ms": round(ended.api_seconds * 1000),
        "num_turns": ended.requests,
        "stop_reason": ended.stop_reason,
        "terminal_reason": ended.reason,
        "session_id": session.log.session_id,
        "uuid": str(uuid4()),
        "total_cost_usd": session.ledger.cost,
        "usage": ended.usage,
        "modelUsage": {model_id: _model_usage(session, model_id) for model_id in session.ledger.by_model},
        "permission_denials": ended.denials,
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

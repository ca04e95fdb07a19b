"""The result object of `--output-format json`."""

from __future__ import annotations

from uuid import uuid4

from ...engine.data import Json
from ...engine.events import TurnEnded
from ...engine.model.catalogue import find_model
from ...engine.session import Session


def result_object(session: Session, ended: TurnEnded) -> Json:
    if ended.reason.startswith("aborted"):
        outcome: Json = {"subtype": "error_during_execution", "errors": ["Interrupted."]}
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
    model = session.model if session.model.id == model_id else find_model(model_id, session.config.env)
    return {
        "inputTokens": usage.input_tokens,
        "outputTokens": usage.output_tokens,
        "cacheReadInputTokens": usage.cache_read_input_tokens,
        "cacheCreationInputTokens": usage.cache_creation_input_tokens,
        "webSearchRequests": 0,
        "costUSD": cost,
        "contextWindow": model.context,
        "maxOutputTokens": model.max_output,
    }

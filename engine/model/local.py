"""What llama.cpp, Ollama and their like say about their models, in the shape of the Models API's answer."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote

from ..data import Json

LLAMA_CPP, OLLAMA = "llama.cpp", "Ollama"
WINDOW_KEYS = ("max_input_tokens", "max_model_len", "context_length")

Ask = Callable[[str, Json | None], Awaitable[Json]]
"""Gets a path, or posts to it. Any failure gives an empty object."""


async def served_models(ask: Ask) -> dict[str, Json]:
    rows = _rows(await ask("/v1/models?limit=1000", None), "data")
    return {row["id"]: row for row in rows if isinstance(row.get("id"), str) and row["id"].isprintable()}


async def describe_local(ask: Ask, model_id: str) -> Json:
    served, properties, running = await asyncio.gather(
        served_models(ask), ask(f"/props?model={quote(model_id, safe='')}", None), ask("/api/ps", None)
    )
    if "default_generation_settings" in properties:
        return _from_llama_cpp(properties)
    if "models" in running:
        return _from_ollama(model_id, _rows(running, "models"), await ask("/api/show", {"model": model_id}))
    row = served.get(model_id, {})
    return {"max_input_tokens": next((row[key] for key in WINDOW_KEYS if row.get(key)), None)}


def _from_llama_cpp(properties: Json) -> Json:
    abilities = {
        "image": _at(properties, "modalities", "vision"),
        "tools": _at(properties, "chat_template_caps", "supports_tools"),
    }
    return {
        "server": LLAMA_CPP,
        "max_input_tokens": _at(properties, "default_generation_settings", "n_ctx"),
        "rejects": ["document", *(part for part, has in abilities.items() if has is False)],
    }


def _from_ollama(model_id: str, running: list[Json], shown: Json) -> Json:
    """Only a loaded model tells its real window. The `context_length` of /api/show is the most that it could have."""
    loaded = next((row for row in running if row.get("name") in (model_id, f"{model_id}:latest")), {})
    own_setting = re.search(r"(?m)^num_ctx\s+(\d{1,9})\b", str(shown.get("parameters")))
    has = shown.get("capabilities")
    lacking = [part for part, name in (("image", "vision"), ("tools", "tools")) if has and name not in str(has)]
    return {
        "server": OLLAMA,
        "max_input_tokens": loaded.get("context_length") or (own_setting and int(own_setting[1])),
        "rejects": ["document", *lacking],
    }


def _at(holder: Json, group: str, key: str) -> Any:
    return inner.get(key) if isinstance(inner := holder.get(group), dict) else None


def _rows(answer: Json, key: str) -> list[Json]:
    rows = answer.get(key)
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []

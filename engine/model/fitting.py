"""Fitting a request to a model that is not listed: its window, and what its server takes."""

from __future__ import annotations

import re
from collections.abc import Collection

from ..data import Json
from .catalogue import Model
from .provider import ModelError

CHARACTERS_PER_TOKEN = 4
SHORTEST_REPLY = 256
MEDIA_BLOCKS = ("image", "document")
REJECTION = re.compile(r"(?i)not support|unsupported|not permitted|not allowed|unknown|unrecogni[sz]ed|requires --")
# What can be left out, by the words that a server refuses it with.
OPTIONAL_PARTS = {
    "cache_control": r"cache_control",
    "thinking": r"\bthinking\b",
    "output_config": r"output_config|\beffort\b",
    "image": r"\bimages?\b|multimodal|\bvision\b",
    "document": r"\bdocument\b",
    "tools": r"support tools|tools? (param|call|use)",
}


def estimated_tokens(value: object) -> int:
    """Of the text in a request, or in any part of one. Real counts are mostly higher."""
    return _characters(value) // CHARACTERS_PER_TOKEN


def _characters(value: object) -> int:
    if isinstance(value, dict):
        return sum(_characters(item) for key, item in value.items() if key not in ("source", "signature"))
    if isinstance(value, list | tuple):
        return sum(map(_characters, value))
    return len(value) if isinstance(value, str) else 0


def room_for_reply(model: Model, conversation: object) -> int:
    """Unlike the API, some servers refuse a request whose prompt and longest reply exceed the window together."""
    if model.listed or not model.context:
        return model.max_output
    return min(model.max_output, max(SHORTEST_REPLY, model.context - estimated_tokens(conversation) * 4 // 3))


def rejected_part(model: Model, error: ModelError) -> str | None:
    """What the request could do without, if that is what the server complains of."""
    if error.status == 400 and "advisor" in error.cause.lower() and "advisor" not in model.rejects:
        return "advisor"
    if model.listed or error.status not in (400, 422, 500, 501) or not REJECTION.search(error.cause):
        return None
    parts = (part for part, words in OPTIONAL_PARTS.items() if re.search(words, error.cause, re.IGNORECASE))
    return next((part for part in parts if part not in model.rejects), None)


def without_media(messages: list[Json], rejects: Collection[str]) -> list[Json]:
    kinds = [kind for kind in MEDIA_BLOCKS if kind in rejects]

    def readable(node: Json) -> Json:
        if node.get("type") in kinds:
            return {"type": "text", "text": f"[{node['type']} left out: this model cannot read it]"}
        content = node.get("content")
        return node | {"content": list(map(readable, content))} if isinstance(content, list) else node

    return list(map(readable, messages)) if kinds else messages

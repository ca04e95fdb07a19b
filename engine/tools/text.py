"""Making text fit for a tool's input and result."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..data import with_texts, without_surrogates
from .base import ToolError

MAX_ECHOED_BYTES = 256 * 1024
"""Structured results repeat a file's content only up to this size."""


def require_writable_text(field: str, text: str) -> None:
    if without_surrogates(text) != text:
        raise ToolError(f"{field} holds half of a surrogate pair, which no file can store. Send whole characters.")


def echoed(body: str | None) -> str | None:
    """A file's content for a structured result, or None if it is too large to repeat."""
    if body is None or len(body) > MAX_ECHOED_BYTES:
        return None
    body = without_surrogates(body)
    return body if len(body.encode()) <= MAX_ECHOED_BYTES else None


def shown(path: Path) -> str:
    return without_surrogates(str(path))


def scrubbed(value: Any) -> Any:
    """JSON data without lone surrogates."""
    return with_texts(value, without_surrogates)


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"

"""A user's file as text, and back to the same bytes. Only a byte order mark decides the encoding."""

from __future__ import annotations

import codecs
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..data import without_surrogates
from .base import ToolError

MAX_ECHOED_BYTES = 256 * 1024
"""Structured results repeat a file's content only up to this size."""
BINARY_PROBE_CHARS = 8192


class Text(NamedTuple):
    body: str
    """Without the byte order mark. Bytes that do not decode are held as lone surrogates."""
    bom: bytes = b""
    codec: str = "utf-8"

    @property
    def is_binary(self) -> bool:
        return "\0" in self.body[:BINARY_PROBE_CHARS]

    @property
    def has_undecodable_bytes(self) -> bool:
        return without_surrogates(self.body) != self.body

    def encode(self, body: str) -> bytes:
        """The bytes of a file that holds `body` and is saved the way this one was."""
        return self.bom + body.encode(self.codec, "surrogateescape" if self.codec == "utf-8" else "surrogatepass")


def decode(content: bytes) -> Text:
    for bom, codec in ((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")):
        if content.startswith(bom):
            with suppress(UnicodeDecodeError):
                return Text(content[2:].decode(codec, "surrogatepass"), bom, codec)
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return Text(content[len(bom) :].decode("utf-8", "surrogateescape"), bom)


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
    if isinstance(value, dict):
        return {key: scrubbed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [scrubbed(item) for item in value]
    return without_surrogates(value) if isinstance(value, str) else value


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"

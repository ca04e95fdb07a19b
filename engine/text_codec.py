"""A user's file as text, and back to the same bytes. Only a byte order mark decides the encoding."""

from __future__ import annotations

import codecs
from contextlib import suppress
from typing import NamedTuple

from .data import without_surrogates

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

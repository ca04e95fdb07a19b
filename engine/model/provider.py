"""What the loop needs from a source of replies, and how such a source fails."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol

from ..data import Json, PitonError


@dataclass
class ModelError(PitonError):
    cause: str
    advice: str = ""
    retryable: bool = False
    status: int | None = None
    retry_after: float | None = None
    connection_lost: bool = False
    too_long: bool = False
    unavailable: bool = False
    """Whether another model might answer."""
    signed_out: bool = False
    """Whether new credentials might be accepted."""

    def __str__(self) -> str:
        return f"{self.cause.rstrip('.')}. {self.advice}".rstrip()


class Provider(Protocol):
    def stream(self, request: Json) -> AsyncGenerator[Json]:
        """The raw events of one reply. Raises `ModelError`."""
        ...

    async def describe(self, model_id: str) -> Json | None:
        """What the server says about a model, if anything."""
        ...

    async def close(self) -> None: ...

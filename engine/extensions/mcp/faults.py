"""How a server can fail, as far as that decides what happens next."""

from __future__ import annotations

from typing import Any, Literal

from ...data import PitonError

Kind = Literal["final", "busy", "lost", "forgotten", "sign-in"]

REFUSALS = (401, 403)


class Fault(PitonError):
    def __init__(self, why: str, kind: Kind = "final", challenge: Any = None) -> None:
        """`challenge` is what the server said about signing in."""
        super().__init__(why)
        self.kind, self.challenge = kind, challenge


def refusal(status: int) -> Fault:
    advice = " Check its headers." * (status in REFUSALS)
    is_busy = status >= 500 or status == 429
    return Fault(f"It answered with HTTP status {status}.{advice}", "busy" if is_busy else "final")

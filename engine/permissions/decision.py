"""What the policy answers."""

from __future__ import annotations

from typing import Literal, NamedTuple

Sandbox = Literal["none", "confines", "auto-allows"]


class Grant(NamedTuple):
    """What "don't ask again" does: add rules, switch the mode, or allow one command for the session."""

    label: str
    rules: tuple[str, ...] = ()
    saved: bool = False
    mode: str | None = None
    command: str | None = None


class Decision(NamedTuple):
    verdict: Literal["allow", "ask", "deny", "classify"]
    reason: str
    """A clause that reads after "Asking because", "Refused:" or "Allowed because"."""
    grant: Grant | None = None
    critical: bool = False

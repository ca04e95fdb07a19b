"""What hooks need of the agent that they belong to."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import uuid4

from ..data import Json, defused
from ..files import write_private
from ..history.log import SessionLog

LONGEST_TEXT, PREVIEW = 10_000, 2000


class Host(NamedTuple):
    """The defaults are for hooks that run before there is a session."""

    facts: Callable[[], Json] = dict
    """The input fields that all events have."""
    wake: Callable[[str], None] = lambda news: None
    agent: Any = None
    """For the handlers of higher layers."""
    log: Callable[[], SessionLog | None] = lambda: None
    may_defer: bool = False

    def fit(self, text: str) -> str:
        """A hook's words as the model may get them: not too long, and unable to pass for Piton's."""
        if len(text) > LONGEST_TEXT:
            whole, text = text, f"{text[:PREVIEW]}\n[Cut from {len(text):,} characters.]"
            with suppress(OSError):
                if log := self.log():
                    write_private(path := log.scratch / f"hook-{uuid4().hex[:12]}.txt", whole.encode(errors="replace"))
                    text += f" All of it is in {path}"
        return defused(text)

    def spend(self, key: tuple[str, ...]) -> None:
        """Note that a `once` hook has run, for a resume."""
        if log := self.log():
            log.append("system", subtype="hook", spentHook=key)

    def has_spent(self, key: tuple[str, ...]) -> bool:
        return bool(log := self.log()) and any(row.get("spentHook") == list(key) for row in log.rows)

"""What hooks need of the agent that they belong to."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from ..data import Json, defused
from ..files import write_private

LONGEST_TEXT, PREVIEW = 10_000, 2000


class Host(NamedTuple):
    """The defaults are for hooks that run before there is a session."""

    facts: Callable[[], Json] = dict
    """The input fields that all events have."""
    wake: Callable[[str], None] = lambda news: None
    scratch: Callable[[], Path | None] = lambda: None
    agent: Any = None
    """For the handlers of higher layers."""

    def fit(self, text: str) -> str:
        """A hook's words as the model may get them: not too long, and unable to pass for Piton's."""
        if len(text) > LONGEST_TEXT:
            whole, text = text, f"{text[:PREVIEW]}\n[Cut from {len(text):,} characters.]"
            with suppress(OSError):
                if folder := self.scratch():
                    write_private(path := folder / f"hook-{uuid4().hex[:12]}.txt", whole.encode(errors="replace"))
                    text += f" All of it is in {path}"
        return defused(text)

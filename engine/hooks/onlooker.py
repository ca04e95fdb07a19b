"""Notification hooks about background sessions, for the list that watches them and has no session itself."""

from __future__ import annotations

from ..config.load import Config
from ..events import Emit
from .hooks import Hooks

NEWS = {
    "waiting": ("agent_needs_input", "needs your input"),
    "done": ("agent_completed", "has finished"),
    "failed": ("agent_completed", "has failed"),
}


class Onlooker:
    def __init__(self, config: Config, emit: Emit) -> None:
        self._hooks = Hooks(config, emit)
        self._hooks.is_muted = not config.trusted

    def notice(self, name: str, state: str, **facts: str) -> None:
        """Of a session that has just come to that state."""
        if state in NEWS:
            kind, what = NEWS[state]
            self._hooks.announce(
                "Notification", notification_type=kind, message=f"{name} {what}", title="Piton", **facts
            )

    async def close(self) -> None:
        await self._hooks.runner.close()

"""How a feature plugs into a session: with tools, commands, mentions, and news for the model."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .agent import Agent
    from .tools.base import Tool


class PromptCommand(NamedTuple):
    """A slash command that is a message for the model."""

    name: str
    description: str
    run: Callable[[Agent, str], Awaitable[bool]]
    """Logs what the arguments expand to, and returns whether the model is to reply. May raise PitonError."""
    argument: str = ""
    aliases: tuple[str, ...] = ()
    source: str = ""


class Extension:
    """One of each kind serves a session's main agent and all of its subagents."""

    def __init__(self, main: Agent) -> None:
        self.main, self.config = main, main.config

    async def start(self) -> None:
        """The first request waits for this, so what is slow goes on in the background."""

    async def refresh(self) -> None:
        """Bring `commands` up to date, as the user is about to choose one."""

    def tools(self, agent: Agent) -> Iterable[Tool]:
        return ()

    def commands(self) -> Iterable[PromptCommand]:
        return ()

    def mentions(self) -> Iterable[tuple[str, str]]:
        """What may follow an `@`, each with a description."""
        return ()

    async def attach(self, agent: Agent, mention: str) -> bool:
        """Log what a mention names, if it is one of these."""
        return False

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        """While no call is open: log what the model should know. `touched` are the files used since the last."""

    async def wants_more(self, agent: Agent, answer: str) -> bool:
        """The agent would end its turn with this answer. To have it go on, log why and return True."""
        return False

    def follow_log(self) -> None:
        """The main agent has moved to another conversation, or to another point of this one."""

    def end_turn(self, agent: Agent) -> None:
        pass

    async def close(self) -> None:
        pass

"""Leaving this session for another: /resume, /branch and /cd."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ...engine.config.load import Config
from ...engine.data import PitonError
from ...engine.history.listing import Summary, summary_of
from ...engine.keeping.finding import Finder, Scope
from ...engine.keeping.resuming import locate
from ...engine.session import Session
from ..commands.sessions import folder_named
from ..launch import Launch
from ..next_session import NextSession, branched, relocated, resumed
from ..relaunch import config_in, without_session_flags
from .dialogue import Dialogue
from .first_run import trusts
from .narrator import brief


class Move(NamedTuple):
    following: NextSession
    draft: str


class Switching:
    def __init__(self, dialogue: Dialogue, session: Session, launch: Launch, leave: Callable[[Move], None]) -> None:
        self._dialogue, self._session, self._launch, self._leave = dialogue, session, launch, leave
        self._config = without_session_flags(session.config)

    def check(self) -> None:
        """Raises PitonError unless the session can be left now."""
        self._session.log.flush()
        if self._session.busy:
            raise PitonError("The agent is working. Wait for it, or press Ctrl+C.")
        if self._session.log.is_failing:
            raise PitonError("That would lose this session, which cannot be saved just now.")
        if not (self._session.models.endpoint or self._launch.demo_model):
            raise PitonError("That needs a key. Give one with /login.")

    async def resume(self, wanted: str, *, first: bool = False, pull_request: str | None = None) -> None:
        """The `first` pick stands for the command line's session, so its flags apply."""
        self.check()
        config = self._session.config if first else self._config
        path = locate(self._config, wanted)
        if not (summary := summary_of(path) if path else await self._pick(wanted, pull_request)):
            return
        if summary.path == self._session.log.path:
            raise PitonError("That is this session.")
        if not summary.is_in(config.project.cwd) and os.path.isdir(summary.folder):
            config = await self._entered(config, folder_named(config, summary.folder))
        await self._go(resumed(config, summary, forks=first and self._launch.forks), self._launch.draft * first)

    async def branch(self, name: str) -> None:
        await self._go(branched(self._config, self._session, name))

    async def change_folder(self, typed: str) -> None:
        config = await self._entered(self._config, folder_named(self._config, typed))
        await self._go(relocated(config, self._session))

    async def _pick(self, words: str, pull_request: str | None) -> Summary | None:
        finder, scopes = Finder(self._config), list[Scope](["its worktrees", "all projects"])
        for scope in scopes:
            found = await asyncio.to_thread(finder.search, scope, words.lower().split(), pull_request)
            others = [summary for summary in found if summary.path != self._session.log.path]
            labels = [_label(summary, shows_folder=scope == scopes[-1]) for summary in others]
            if others:
                labels += ["Look in all projects"] * (scope != scopes[-1])
                picked = await self._dialogue.numbers("Resume which? The newest is first.", labels, optional=True)
                if picked != [len(others)]:
                    return others[picked[0]] if picked else None
        raise PitonError("No other session matches." if words or pull_request else "There is no other session.")

    async def _entered(self, old: Config, folder: Path) -> Config:
        if (config := config_in(old, folder)).trusted:
            return config
        if not await trusts(self._dialogue, config):
            raise PitonError("The session stays here.")
        return config_in(old, folder, trust=True)

    async def _go(self, following: NextSession, draft: str = "") -> None:
        self.check()
        if tasks := self._session.agent.tasks.at_stake:
            question = f"That stops this background work: {'; '.join(brief(task.description) for task in tasks)}."
            if not await self._dialogue.choose(question, {"Stay here": False, "Stop it and go on": True}):
                return
            self.check()
        self._leave(Move(following, draft))


def _label(summary: Summary, *, shows_folder: bool) -> str:
    when = f"{datetime.fromtimestamp(summary.modified):%d %B %H:%M}"
    facts = [Path(summary.folder).name * shows_folder, when, "from Claude Code" * summary.is_foreign]
    return ", ".join(filter(None, [brief(summary.title), *facts]))

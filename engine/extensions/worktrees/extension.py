"""Moves an agent into a worktree and back, and remembers where a session was."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from secrets import token_hex

from ...agent import Agent
from ...config.project import Project, Worktree
from ...data import Json, PitonError
from ...events import Notice, StatusChanged
from ...extension import Extension
from ...tools.base import Tool
from .making import Maker
from .temporary import Temporary, is_stale
from .tools import EnterWorktree, ExitWorktree
from .work import Work, work_in

PULL_REQUEST = re.compile(r"(?:#|https?://.*/(?:pull|merge_requests)/)([0-9]{1,9})(?:[/?#].*)?")


class Worktrees(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self.maker = Maker(main)
        self.unnamed: Worktree | None = None
        """The session's, if nobody chose its name."""
        self._temporary = Temporary(self.maker.repository)
        self._of_subagents: list[Worktree] = []
        self.homes: dict[Agent, Worktree | None] = {}
        """Where each subagent that has entered a worktree by itself was before."""
        self.sweeping: asyncio.Task[None] | None = None
        self._is_closing = False

    @property
    def kept_for_subagents(self) -> list[Worktree]:
        return [worktree for worktree in dict.fromkeys(self._of_subagents) if worktree.path.is_dir()]

    async def start(self) -> None:
        self._use_working_folders()
        if (name := self.config.flags.worktree) is not None:
            number = found[1] if (found := PULL_REQUEST.fullmatch(name)) else ""
            await self.enter_named(f"pr-{number}" if number else name, number)
        elif last := self._recorded():
            is_there = self.maker.repository.find(last.path) if last.branch else last.path.is_dir()
            if is_there and self.config.trusted:
                await self.confine(self.main, last)
                self.unnamed = last if self._last_row().get("isUnnamed") else None
            else:
                why = "is gone" if self.config.trusted else "needs a trusted folder"
                place = self.config.paths.abbreviate(self.config.project.cwd)
                self.main.emit(Notice(f"The worktree {last.path} {why}, so this goes on in {place}.", "warning"))
        self._record()
        if self.main.attended and not self.maker.obstacle:
            self.sweeping = asyncio.create_task(self._sweep())

    async def close(self) -> None:
        self._is_closing = True
        if self.sweeping:  # cancelled, it could leave half a checkout behind
            await self.sweeping
        self._temporary.close()

    def tools(self, agent: Agent) -> Iterable[Tool]:
        return () if self.maker.obstacle else (EnterWorktree(self, agent), ExitWorktree(self, agent))

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        if agent is self.main:
            self._use_working_folders()
        self._record()

    def follow_log(self) -> None:
        self._record()

    def end_turn(self, agent: Agent) -> None:
        self._record()

    async def create(self, name: str) -> Worktree:
        """One that may be swept. Raises PitonError."""
        self._temporary.mark(worktree := await self.maker.create(name))
        return worktree

    async def enter_named(self, name: str, pull_request: str = "") -> Worktree:
        worktree = await (self.maker.create(name, pull_request) if name else self.create(token_hex(4)))
        await self.confine(self.main, worktree)
        self.unnamed = None if name else worktree
        return worktree

    async def enter_from(self, agent: Agent, worktree: Worktree) -> None:
        """A move that the agent can take back."""
        if agent.parent:
            self.homes.setdefault(agent, agent.config.worktree)
        await self.confine(agent, worktree)

    async def confine(self, agent: Agent, worktree: Worktree | None) -> None:
        """Make it the agent's working directory, covered by checkpoints, and keep it out of the main checkout.

        None leads back to where the session began.
        """
        for each in (agent, *agent.children):  # the children stay where they are, and a borrowed sandbox fits one place
            each.leave_borrowed_sandbox()
        agent.config.move_to(worktree)
        if worktree:
            self._temporary.use(worktree)
            if agent.parent:
                self._of_subagents.append(worktree)
        agent.recorder.more_folders.add(agent.config.project.cwd)
        for pipeline in agent.pipelines:
            pipeline.follow_folder()
        agent.emit(StatusChanged())

    async def work_in(self, worktree: Worktree) -> Work:
        return await work_in(self.maker.repository, worktree)

    async def remove_if_untouched(self, worktree: Worktree) -> bool:
        if not self.maker.may_remove(worktree) or str(work := await self.work_in(worktree)):
            return False
        for folder in [folder for folder in self.main.recorder.more_folders if folder.is_relative_to(worktree.path)]:
            await self.main.recorder.let_go(folder)
        try:
            await self.maker.remove(worktree, work)
        except PitonError as error:
            self.main.emit(Notice(str(error), "warning"))
            return False
        return True

    def _use_working_folders(self) -> None:
        """A session that was started in a worktree, or given one with /add-dir, uses it too."""
        for folder in (self.config.origin.cwd, *self.config.working_folders[1:]):
            self._temporary.use(Worktree(Project.find(folder).root, ""))

    async def _sweep(self) -> None:
        if (days := self.config.settings.get("cleanupPeriodDays")) < 1 or self.config.settings.broken:
            return
        for worktree in await asyncio.to_thread(self._temporary.stale, days):
            if not self._is_closing and is_stale(worktree, days):  # it may have been entered since
                await self.remove_if_untouched(worktree)

    def _last_row(self) -> Json:
        """Of all the rows, since a rewind does not move the session."""
        return next((row for row in reversed(self.main.log.all_rows) if row.get("subtype") == "worktree"), {})

    def _recorded(self) -> Worktree | None:
        row = self._last_row()
        return Worktree(Path(path), row.get("worktreeBranch", "")) if (path := row.get("worktreePath")) else None

    def _record(self) -> None:
        log, now = self.main.log, self.config.worktree
        if log.rows and now != self._recorded():
            fields: Json = {}
            if now:
                fields = {"worktreePath": str(now.path), "worktreeBranch": now.branch, "isUnnamed": now == self.unnamed}
            log.append("system", subtype="worktree", shellCwd=str(self.config.project.cwd), **fields)

"""Skills as slash commands, as a tool, and as a list that the model is kept up to date on."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from ...agent import Agent
from ...context.system_prompt import note
from ...data import PitonError
from ...extension import Extension, PromptCommand
from ...tools.base import Tool
from .bodies import bring_back
from .catalogue import Catalogue, named
from .invoking import Invoker
from .listing import files_used, listing, tell_changes
from .skill import Skill
from .tool import SkillTool

MOST_STACKED = 6
NEXT_SKILL = re.compile(r"/(\S+)\s*")


class Skills(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self.catalogue = Catalogue(main)
        self._invokers: dict[Agent, Invoker] = {}

    async def start(self) -> None:
        await self.catalogue.load()
        self.follow_log()

    def follow_log(self) -> None:
        self._invoker(self.main).follow_session()
        self._take_up_invoked(self.main)

    async def refresh(self) -> None:
        await self.catalogue.refresh()

    def tools(self, agent: Agent) -> Iterable[Tool]:
        return [SkillTool(agent, self.catalogue, self._invoke)] if self.catalogue.for_model() else []

    def commands(self) -> Iterable[PromptCommand]:
        return (
            PromptCommand(s.name, s.description, partial(self._run_typed, s.name), s.hint, s.names[1:], s.source)
            for s in self.catalogue.for_user()
        )

    async def preload(self, agent: Agent, names: Sequence[str]) -> None:
        """Log these skills' bodies for a subagent that is about to start. Missing ones are skipped."""
        for skill in filter(None, (named(self.catalogue.for_model(), name) for name in names)):
            try:
                await self._invoker(agent).preload(skill)
            except PitonError as error:
                agent.announce(str(error), "warning")

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        catalogue, invoker, rows = self.catalogue, self._invoker(agent), agent.log.rows
        invoker.follow_session()
        invoker.follow_prompts()
        bring_back(agent)
        await invoker.log_bodies()
        is_further = catalogue.reach(used := [*files_used(rows), *touched])
        if is_further or agent is self.main:  # not for each request of twenty subagents
            await catalogue.refresh()
        tell_changes(agent, listing(agent, catalogue.to_list(used), catalogue.uses), touched)
        self._take_up_invoked(agent)

    def end_turn(self, agent: Agent) -> None:
        self._invoker(agent).end_turn()
        if agent is not self.main:
            self._invokers.pop(agent).end_rules()

    def _take_up_invoked(self, agent: Agent) -> None:
        """Also those from before a resume."""
        for name in {row["skill"] for row in agent.log.rows if "skill" in row}:
            if skill := named(self.catalogue.skills, name):
                self._invoker(agent).open_folder(skill)
                self._invoker(agent).register_hooks(skill)

    def _invoker(self, agent: Agent) -> Invoker:
        return self._invokers.setdefault(agent, Invoker(agent))

    async def _invoke(self, agent: Agent, skill: Skill, typed: str, call_id: str | None = None) -> str | None:
        """Returns what came of a fork."""
        await self.catalogue.count_use(skill)
        if skill.forks:
            return await self._invoker(agent).fork(skill, typed, call_id)
        return await self._invoker(agent).inline(skill, typed)

    async def _run_typed(self, name: str, agent: Agent, typed: str) -> bool:
        await self.refresh()
        if not (skill := named(self.catalogue.for_user(), name)):
            raise PitonError(f"/{name} is no longer there.")
        stacked, typed = ([], typed) if skill.forks else self._stacked(typed)
        for each in (skill, *stacked):
            if report := await self._invoke(agent, each, typed):
                lead = f"/{name} went to a subagent. Pass on to the user what came of it, and do not do the work again."
                agent.log.add_text(f"{note(lead)}\n{report}", meta=True)
        await self._invoker(agent).log_bodies(by_user=True)
        if is_away := self._invoker(agent).goes_to_background(skill):
            agent.announce(f"/{name} is running in the background. /tasks shows it.", "info")
        return not is_away

    def _stacked(self, typed: str) -> tuple[list[Skill], str]:
        """The further skills at the start of the arguments, and the rest."""
        skills: list[Skill] = []
        while len(skills) + 1 < MOST_STACKED and (found := NEXT_SKILL.match(typed)):
            if not (skill := named(self.catalogue.for_user(), found[1])) or skill.forks:
                break
            skills.append(skill)
            typed = typed[found.end() :]
        return skills, typed

"""Making an agent one of a kind, be it the main agent or a subagent."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from ...agent import Agent
from ...context.briefing import Briefing
from ...context.memory_files import Memory
from ...context.styles import DEFAULT, chosen_style
from ...context.system_prompt import blocks_for, facts_now
from ...context.told import entries, told_in
from ...data import Json, without_surrogates
from ...model.catalogue import Model, family_of_alias
from ...models import Models
from ...permissions.file_calls import folder_rule
from ..mcp.extension import Mcp
from ..skills.discovery import DOCS
from ..skills.rendering import as_role
from .kinds import Kind, prompt_file


async def take_role(agent: Agent, kind: Kind) -> None:
    if kind.bundled_skill:
        kind = kind._replace(prompt=await asyncio.to_thread(as_role, agent, kind.bundled_skill))
        agent.policy.lend([folder_rule("Read", str(DOCS.resolve()))], kind.name)
    agent.hidden_tools.append(kind.hides)
    agent.policy.own_memory = kind.memory_folder(agent.config)
    if kind.prompt or agent.parent:
        agent.new_briefing = lambda briefed: RoleBriefing(briefed, kind)
        agent.briefing = agent.new_briefing(agent)
    if kind.hooks:
        agent.hooks.register(kind.hooks, str(kind.path or "--agents"))
    if servers := own_servers(kind):
        await agent.extension(Mcp).open_for(agent, servers)


async def preload_skills(agent: Agent, kind: Kind) -> None:
    from ..skills.extension import Skills  # not above, since a skill can start a subagent too

    if kind.skills:
        await agent.extension(Skills).preload(agent, kind.skills)


def own_servers(kind: Kind) -> Json:
    return {name: server for name, server in kind.servers.items() if server is not None}


def model_named(name: str, models: Models) -> Model:
    """The one in use, if the name is of its family or of a model that cannot be had."""
    family = family_of_alias(name)
    if name.lower() in ("", "inherit", models.model.id.lower()) or family == models.model.family:
        return models.model
    return models.helper(name) if family else next(iter(models.menu.among([name])), models.model)


class RoleBriefing(Briefing):
    """The kind's prompt takes the place of Piton's."""

    def __init__(self, agent: Agent, kind: Kind) -> None:
        self._kind, self._is_delegated = kind, agent.parent is not None
        super().__init__(agent.config, agent.log, agent.emit, agent.policy, agent.questions)

    async def preview(self, shell: str) -> list[Json]:
        return await asyncio.to_thread(lambda: self._system(shell, self._read()))

    async def update(self, shell: str, tools: Callable[[], list[Json]], *, anew: bool = False) -> None:
        if not anew and told_in(self._log.rows):
            return await super().update(shell, tools)
        memory = await self._load(())
        system = await asyncio.to_thread(self._system, shell, memory)
        style = await asyncio.to_thread(chosen_style, self._config, self._policy, lambda problem: None)
        facts, files = facts_now(self._config, style), entries(memory.files)
        self._log.append("system", subtype="prefix", system=system, tools=tools(), facts=facts, memoryFiles=files)
        if not self._is_delegated:
            self._note_loaded(memory.files, "compact" if anew else "session_start")
        return None

    def _system(self, shell: str, memory: Memory) -> list[Json]:
        role = f"{self._kind.prompt}\n\n{prompt_file('delegated') * self._is_delegated}".strip()
        role += f"\n\n{self._config.flags.prompt_end}".rstrip() * (not self._is_delegated)
        with_git = self._config.settings.get("includeGitInstructions") and not self._kind.is_one_shot
        blocks = blocks_for(role, self._config, shell, memory, DEFAULT, with_git=with_git)
        ending = without_surrogates(self._config.flags.subagent_prompt_end.strip()) * self._is_delegated
        return blocks + [{"type": "text", "text": ending}] * bool(ending)

    def _read(self, touched: Sequence[Path] = ()) -> Memory:
        memory = super()._read(touched)
        if self._is_delegated:
            memory.problems.clear()  # the main agent reports these, and asks about imports
            memory.outside.clear()
            if not self._policy.own_memory:
                memory.keep_notes_in(None)
        if self._kind.omits_instructions:
            memory.files = [file for file in memory.files if file.scope in ("managed", "auto")]
        return memory

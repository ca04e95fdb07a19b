"""What invoking a skill does to one agent, and how long each effect lasts."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack

from ...agent import Agent
from ...config.lockdown import is_locked_out
from ...data import defused
from ...events import StatusChanged
from ...history.targets import is_prompt
from ...mentions import attach
from ...permissions.decision import Grant
from ...permissions.file_calls import folder_rule
from ...tasks import allows_background
from ..subagents.errand import Errand
from ..subagents.extension import Subagents
from .bodies import log_body
from .rendering import Rendered, render, with_variables
from .skill import Skill


def needs_approval(skill: Skill) -> bool:
    """Whether it grants or runs anything. The bundled ones only open Piton's own logs for reading."""
    return skill.scope != "bundled" and bool((skill.is_trusted and skill.has_commands) or skill.allowed or skill.hooks)


class Invoker:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._session = agent.log.session_id
        self._hooks: dict[str, tuple[object, Callable[[], None]]] = {}
        """By skill: what it declared, and what removes that."""
        self._until_message, self._until_turn_ends = ExitStack(), ExitStack()
        self._prompt: str | None = None
        self._lenders: set[str] = set()
        self._unlogged: list[Rendered] = []

    async def inline(self, skill: Skill, typed: str) -> None:
        """Its body waits for `log_bodies`."""
        with self._lend(skill) as loan:
            self._unlogged.append(await self._begin(skill, typed))
            self._until_message.push(loan.pop_all())
        self._use_model(skill)
        self._use_effort(skill)

    async def preload(self, skill: Skill) -> None:
        """Its rules hold for its own commands only: the agent's definition says what that may do."""
        with self._lend(skill):
            self._unlogged.append(await self._begin(skill, ""))
        await self.log_bodies()

    def goes_to_background(self, skill: Skill) -> bool:
        """Not one with `disallowed-tools`, which bind the subagent only while it is waited for."""
        agent = self._agent
        may = agent.attended and allows_background(agent.config)
        return may and skill.forks and not skill.disallowed and skill.document.switch("background", True)

    async def fork(self, skill: Skill, typed: str, call_id: str | None) -> str:
        """The subagent's last reply, or a sentence that says that it has started."""
        with self._lend(skill):
            rendered = await self._begin(skill, typed)
            errand = Errand(
                f"/{skill.name}",
                rendered.text + f"\n\nThis skill's files are in {skill.folder}." * bool(skill.folder),
                skill.document.text("agent") or "general-purpose",
                skill.model,
                skill.effort,
                granted=tuple(self._allowed(skill)),
                in_background=self.goes_to_background(skill),
                call_id=call_id,
            )
            return defused(await self._agent.extension(Subagents).run(self._agent, errand))

    async def log_bodies(self, *, by_user: bool = False) -> None:
        """While no call is open. The model's arguments must not reach a file that it would have to ask for."""
        agent = self._agent
        while self._unlogged:
            log_body(agent, rendered := self._unlogged.pop(0))
            for mention in rendered.mentions:
                context = (await agent.ready()).context
                await attach(agent, context, mention, is_users=by_user and rendered.skill.is_trusted)

    def open_folder(self, skill: Skill) -> None:
        policy = self._agent.policy
        if skill.folder and skill.is_trusted and policy.readability(skill.folder / "SKILL.md") == "outside":
            policy.accept(Grant("", (folder_rule("Read", os.path.realpath(skill.folder)),)))

    def follow_prompts(self) -> None:
        """End the skills' rules once the user has sent another message."""
        prompt = next((row["uuid"] for row in reversed(self._agent.log.rows) if is_prompt(row)), None)
        if prompt != self._prompt:
            self._prompt = prompt
            self.end_rules()

    def end_rules(self) -> None:
        self._until_message.close()

    def end_turn(self) -> None:
        self._until_turn_ends.close()
        while self._unlogged:
            log_body(self._agent, self._unlogged.pop(0))

    async def _begin(self, skill: Skill, typed: str) -> Rendered:
        agent = self._agent
        where = self._origin(skill)
        for fault in skill.faults():
            agent.announce(f"{where}: {fault}.", "warning")
        if skipped := ", ".join(skill.withheld):
            agent.announce(
                f"This folder is not trusted, so {where} goes without its {skipped}. See --trust.", "warning"
            )
        self.follow_session()
        self.open_folder(skill)
        rendered = await render(agent, skill, typed)
        self.register_hooks(skill)
        return rendered

    def register_hooks(self, skill: Skill) -> None:
        agent = self._agent
        known, remove = self._hooks.get(skill.name, (None, lambda: None))
        if skill.hooks != known:
            remove()
            env = skill.plugin.variables(agent.config) if skill.plugin else {}
            env |= {"CLAUDE_SKILL_DIR": str(skill.folder or "")}
            is_barred = is_locked_out(agent.config.settings, "hooks", skill.scope)
            hooks = skill.hooks if isinstance(skill.hooks, dict) and not is_barred else None
            self._hooks[skill.name] = skill.hooks, agent.hooks.register(hooks, self._origin(skill), env)

    def follow_session(self) -> None:
        """Skills' hooks end with the conversation that invoked them."""
        if self._session != self._agent.log.session_id:
            self._session = self._agent.log.session_id
            for _, remove in self._hooks.values():
                remove()
            self._hooks.clear()

    def _origin(self, skill: Skill) -> str:
        return self._agent.config.short_name(skill.file) if skill.file else f"/{skill.name}"

    def _allowed(self, skill: Skill) -> list[str]:
        return [with_variables(self._agent, skill, rule) for rule in skill.allowed]

    def _lend(self, skill: Skill) -> ExitStack:
        """Its rules hold until this is closed, or for as long as they held already."""
        self.follow_prompts()
        policy, loan, source = self._agent.policy, ExitStack(), f"the skill {skill.name}"
        if source in self._lenders:
            return loan
        self._lenders.add(source)
        loan.callback(self._lenders.discard, source)
        if skill.allowed:
            policy.lend(self._allowed(skill), source)
            loan.callback(policy.lend, (), source)
        if skill.disallowed:
            policy.withhold(skill.disallowed, source)
            loan.callback(policy.withhold, (), source)
        return loan

    def _use_model(self, skill: Skill) -> None:
        agent, models, name = self._agent, self._agent.models, skill.model
        if not name:
            return
        usual, model = models.name, models.helper(name)
        if model.id not in (found.id for found in models.menu.among([name])):
            agent.announce(f"/{skill.name} asks for {name}, which is not available here.", "warning")
        elif model.context and model.context < agent.ledger.context_tokens:
            agent.announce(f"/{skill.name} asks for {model.name}, which cannot hold this conversation.", "warning")
        elif model.id != models.model.id:
            self._until_turn_ends.callback(agent.emit, StatusChanged())
            # A choice that the user makes meanwhile stays.
            self._until_turn_ends.callback(lambda: models.name == name and models.choose(usual))
            models.choose(name)

    def _use_effort(self, skill: Skill) -> None:
        models, usual = self._agent.models, self._agent.models.choices.effort

        def restore() -> None:
            if models.choices.effort == skill.effort:
                models.choices = models.choices._replace(effort=usual)
                self._agent.emit(StatusChanged())

        if skill.effort:
            self._until_turn_ends.callback(restore)
            models.choices = models.choices._replace(effort=skill.effort)

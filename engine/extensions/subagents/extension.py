"""How subagents plug into a session."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...agent import Agent
from ...context.memory_files import digest
from ...context.system_prompt import note
from ...data import PitonError
from ...events import StatusChanged
from ...extension import Extension, PromptCommand
from ...history.fold import last_model
from ...history.sent import declared_tools, live_rows
from ...permissions.rules import AGENT_ALIASES
from ...plugins.active import active_plugins
from ...tools.base import Tool
from ..problems import WarnOnce
from .catalogue import Catalogue
from .crew import Crew
from .errand import Errand
from .kinds import BUILT_IN, BUILT_IN_KINDS, FORK, Kind
from .role import model_named, preload_skills, take_role
from .run import Run
from .tools import AgentTool, SendMessage, started

LONGEST_DESCRIPTION = 1500
SUBTASK_LABEL = 60


class Subagents(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self.crew = Crew(main)
        self.kinds = BUILT_IN_KINDS
        self._role: Kind | None = None
        """The main agent's."""
        self._warn = WarnOnce(main)

    async def start(self) -> None:
        catalogue, flags = await self.catalogue(), self.config.flags
        of_plugins = (f"{it.name}:{it.main_agent}" for it in active_plugins(self.config) if it.main_agent)
        if name := flags.agent or self.config.settings.get("agent") or next(of_plugins, None):
            try:
                self._role = catalogue.find(name)
            except PitonError as error:
                if flags.agent:
                    raise
                self._warn(f"The setting agent is ignored. {error}")
            else:
                await self._cast_main(self._role)

    def tools(self, agent: Agent) -> Iterable[Tool]:
        return AgentTool(self, agent), SendMessage(self, agent)

    def commands(self) -> Iterable[PromptCommand]:
        return [PromptCommand("subtask", "Hand a task to a copy of this conversation", self._subtask, "TASK")]

    def mentions(self) -> Iterable[tuple[str, str]]:
        return [(f"agent-{kind.name}", " ".join(kind.description.split())) for kind in self._offered(self.main)]

    async def attach(self, agent: Agent, mention: str) -> bool:
        if not mention.startswith("agent-"):
            return False
        name = mention.removeprefix("agent-").rstrip(".,;:!?)")
        kinds = (await self.catalogue()).kinds
        if is_known := name in kinds or name in AGENT_ALIASES:
            agent.tell(f"The user wants this done by the agent {name}. Call Agent with that subagent_type.")
        return is_known

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        if agent is self.main:
            await self.catalogue()
            if self._role and not last_model(agent.log.rows):
                await preload_skills(agent, self._role)
        is_hidden = agent.hides("Agent") or not agent.policy.offers("Agent", "free")
        if "Agent" in declared_tools(agent.log.rows) and not is_hidden:
            self._list_kinds(agent)

    async def close(self) -> None:
        await self.crew.close()

    async def catalogue(self) -> Catalogue:
        """As the files are now."""
        catalogue = await asyncio.to_thread(Catalogue, self.config, self.main.policy)
        self.kinds = catalogue.kinds
        self._warn(*catalogue.problems)
        return catalogue

    async def run(self, parent: Agent, errand: Errand) -> str:
        """Its last reply or, in the background, a sentence that says that it has started. Raises PitonError."""
        run = await self.launch(parent, errand)
        if not (report := await run.wait()):
            return started(run)
        if report.status != "completed":
            raise PitonError(report.headline)
        return report.text

    async def launch(self, parent: Agent, errand: Errand, *, as_written: bool = False) -> Run:
        """`as_written` is for the model's calls, where the rules have judged that very name."""
        kind = self.kinds.get(errand.agent_type) or (await self.catalogue()).find(errand.agent_type)
        if as_written and kind.name not in (errand.agent_type, AGENT_ALIASES.get(errand.agent_type)):
            raise PitonError(f"There is no agent named {errand.agent_type}. The nearest is {kind.name}.")
        self._check(parent, kind)
        in_background = errand.in_background or (kind.in_background and as_written)
        return self.crew.start(parent, kind, errand._replace(in_background=in_background))

    async def send(self, sender: Agent, to: str, message: str, call_id: str | None = None) -> Run | None:
        """The run that it starts, if the receiver was not at work."""
        if to == sender.id:
            raise PitonError("That is you.")
        if to == self.main.id:
            return self.main.wake(f"Agent {sender.id} sends this, which is not from the user:\n{message}")
        record = await self.crew.find(sender, to)
        kind = (await self.catalogue()).find(record.agent_type)
        self._check(sender, kind)
        errand = Errand(record.description, message, in_background=True, call_id=call_id)
        return await self.crew.resume(sender, record, kind, errand)

    async def _subtask(self, agent: Agent, task: str) -> bool:
        if not task.strip():
            raise PitonError("Say what it should do: /subtask TASK.")
        run = await self.launch(agent, Errand(task[:SUBTASK_LABEL], task, FORK, in_background=True))
        agent.announce("A copy of this conversation is working on that. /tasks shows it.", "info")
        report = await run.wait()
        agent.tell(report.news if report else f"That task is not for you. {started(run)}")
        return report is not None

    async def _cast_main(self, kind: Kind) -> None:
        main, flags = self.main, self.config.flags
        main.hooks.identity = {"agent_type": kind.name}
        if kind.model and not flags.model and not last_model(main.log.rows):
            main.models.choose(model_named(kind.model, main.models).id)
        if kind.effort and not flags.effort:
            main.models.choices = main.models.choices._replace(effort=kind.effort)
        if kind.mode and not (flags.mode or self.config.settings.managed("permissions.defaultMode")):
            main.planning.set_mode(kind.mode)
        await take_role(main, kind)
        main.emit(StatusChanged())
        if kind.initial_prompt and not last_model(main.log.rows):
            main.wake(f"The user has set this agent up to begin with the following.\n\n{kind.initial_prompt}")

    def _check(self, parent: Agent, kind: Kind) -> None:
        if why := self._why_barred(parent, kind):
            raise PitonError(f"The agent {kind.name} cannot be used: {why}.")

    def _why_barred(self, parent: Agent, kind: Kind) -> str:
        if parent is self.main and self._role and not self._role.may_start(kind.name):
            return f"the tools of {self._role.name} leave it out"
        denials = (rule for rule in parent.policy.rules if rule.verdict == "deny" and rule.tool == "agent")
        named = (rule for rule in denials if rule.pattern and rule.matches_input({"subagent_type": kind.name}))
        return next((f"{rule} covers it" for rule in named), "")

    def _offered(self, agent: Agent) -> list[Kind]:
        return [kind for kind in self.kinds.values() if not self._why_barred(agent, kind)]

    def _list_kinds(self, agent: Agent) -> None:
        """The tool's description has the built-in ones, so only what differs from that is told."""
        usual = dict.fromkeys(BUILT_IN_KINDS, BUILT_IN)
        told = next((row["agentTypes"] for row in reversed(live_rows(agent.log.rows)) if "agentTypes" in row), usual)
        kinds = self._offered(agent)
        now = {kind.name: BUILT_IN if kind.scope == BUILT_IN else digest(kind.description) for kind in kinds}
        new = [kind for kind in kinds if told.get(kind.name) != now[kind.name]]
        lines = [f"- {kind.name}: {' '.join(kind.description.split())[:LONGEST_DESCRIPTION]}" for kind in new]
        lines += (f"- {name} is not available." for name in told if name not in now)
        if lines:
            agent.log.add_text(note("\n".join(["Types for the Agent tool:", *lines])), meta=True, agentTypes=now)

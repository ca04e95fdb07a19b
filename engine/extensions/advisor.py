"""Keeps the advisor among a conversation's tools in step with what the user has chosen."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..agent import Agent
from ..data import PitonError
from ..environment import is_on
from ..events import Notice
from ..extension import Extension
from ..history.sent import ADDED_TOOLS, declared_tools
from ..model.advisor import NAME, SWITCHES, definition, obstacle
from ..model.request import chosen_advisor


class Advisor(Extension):
    _warned = ""

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        """The tools head the cached prompt, and thinking is signed with them, so only a real change is logged."""
        log, wanted = agent.log, self._wanted(agent)
        if wanted != declared_tools(log.rows).get(NAME, {}).get("model", ""):
            log.append("system", subtype=ADDED_TOOLS, tools=[definition(wanted)])
            if any(row["type"] == "assistant" for row in log.rows):
                log.append("system", subtype="amend", drops="thinking", advisor=wanted)

    def _wanted(self, agent: Agent) -> str:
        """The id of a model that can advise this agent now, if one is chosen."""
        name, env = chosen_advisor(self.config, agent.models.choices), self.config.env
        if not name or is_on(env, SWITCHES[0]):
            return ""
        try:
            advisor = agent.models.menu.find(name)
            if not (problem := obstacle(advisor, agent.models.model, env)):
                return advisor.id
        except PitonError as error:
            problem = str(error).rstrip(".")
        if agent is self.main and problem != self._warned:
            self._warned = problem
            agent.emit(Notice(f"The advisor is left out: {problem}.", "warning"))
        return ""

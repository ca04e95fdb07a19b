"""A subagent: what it has of its own, and what it borrows."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...agent import Agent
from ...asides import ask_classifier
from ...config.load import Config
from ...data import Json
from ...events import Emit
from ...history.fold import is_paid, model_of, usage_of
from ...history.sidechain import SidechainLog
from ...history.targets import is_prompt
from ...model.catalogue import Model
from ...model.provider import Provider
from ...models import Models
from ...permissions.auto_mode import AskModel, Classifier
from ...permissions.decision import Decision
from ...planning import Planning
from .pacing import Paced

FIXED_DIRECTORY = {"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"}
CACHE_SWITCHES = {"1h": {"ENABLE_PROMPT_CACHING_1H": "1"}, "5m": {"FORCE_PROMPT_CACHING_5M": "1"}}
PLAN_MODE = "The user has turned plan mode on, so no file can be changed. Do what you can by reading, and report."


def main_of(agent: Agent) -> Agent:
    return main_of(agent.parent) if agent.parent else agent


def depth_of(agent: Agent) -> int:
    return depth_of(agent.parent) + 1 if agent.parent else 0


class Subagent(Agent):
    """Its `config` is a copy, so that it can work in another folder than its parent."""

    def __init__(self, parent: Agent, agent_id: str, log: SidechainLog, emit: Emit, model: Model, cache: str) -> None:
        """`cache` is how long the prompt cache should last, if that differs."""
        self.id, self.parent, self._lender, self._main = agent_id, parent, parent, main_of(parent)
        self._model, self._cache = model, cache
        fellows = (other.reading_turn for other in (parent, *self._main.children) if isinstance(other, Subagent))
        self.reading_turn: asyncio.Lock = next(fellows, asyncio.Lock())
        config = replace(parent.config, env={**parent.config.env, **FIXED_DIRECTORY})
        super().__init__(config, log, emit, None, parent.attended)
        self.planning = _Planning(self, parent)
        self.compact_window, self.gate.denials = parent.compact_window, parent.gate.denials
        self.own_sandbox, self.gate.sandbox = self.gate.sandbox, parent.gate.sandbox
        """For a worktree, which the session's does not cover."""
        self.own_sandbox.scratch, log.on_row = log.scratch, self._account_for
        parent.children.append(self)

    def leave_borrowed_sandbox(self) -> None:
        self.gate.sandbox = self.own_sandbox
        for child in self.children:
            child.leave_borrowed_sandbox()

    async def close(self) -> None:
        await asyncio.gather(*(task.stop(False) for task in self.tasks.running if task.owner == self.id))
        for shell in self.shells:
            await shell.close()
        await self.own_sandbox.close()
        self._lender.children.remove(self)
        self.log.close()

    def _new_models(self, provider: Provider | None, resumed: str | None) -> Models:
        config = replace(self.config, env={**self.config.env, **CACHE_SWITCHES.get(self._cache, {})})
        return _Models(self._lender.models, config, self.emit, self._model, self.reading_turn)

    def _new_classifier(self) -> Classifier:
        return _Classifier(self._main, self.config, partial(ask_classifier, self), self._main.briefing.instructions)

    def _account_for(self, row: Json) -> None:
        """The session's own log gets what was paid and when files changed, so that it alone gives the totals."""
        main = self._main
        self.tasks.publish(self.id, row)
        if is_paid(row):
            message = {name: row["message"][name] for name in ("id", "model", "usage")}
            paid = {name: row.get(name) for name in ("requestId", "costUSD")}
            if main.log.rows:
                main.log.append("system", subtype="aside", message=message, agentId=self.id, **paid)
            main.ledger.add(model_of(row), usage_of(row), row.get("costUSD"), fills_context=False)
        elif "recorded" in row:
            step = {name: row[name] for name in ("checkpoint", "recorded")}
            main.log.append("system", subtype="step", agentId=self.id, **step)


class _Models(Models):
    """The session's provider, with a model of its own."""

    def __init__(self, lender: Models, config: Config, emit: Emit, model: Model, turn: asyncio.Lock) -> None:
        vars(self).update(vars(lender))
        self._config, self._emit, self._refusals, self._turn = config, emit, [], turn
        self._chosen, self._planner, self.name = model, None, model.id
        self.drop_stand_ins()

    async def provider(self) -> Provider:
        return Paced(await super().provider(), self._turn)


class _Classifier(Classifier):
    """Only what the user told the main agent counts as the user's words."""

    def __init__(self, main: Agent, config: Config, ask_model: AskModel, memory: Callable[[], str]) -> None:
        super().__init__(config, ask_model, memory)
        self._main = main

    async def judge(self, rows: list[Json], call: Json, cwd: Path) -> Decision:
        own = (row for row in rows if not (is_prompt(row) or row.get("isInherited")))
        return await super().judge([*self._main.log.rows, *own], call, cwd)


class _Planning(Planning):
    """While its parent plans, it only helps."""

    def __init__(self, agent: Agent, parent: Agent) -> None:
        super().__init__(agent.config, agent.policy, agent.emit)
        self._parent = parent

    def news(self, rows: list[Json], *, attended: bool) -> str:
        news = super().news(rows, attended=attended)
        return news and PLAN_MODE if self._parent.planning.is_on else news

"""The session's subagents: starting one, and finding it again."""

from __future__ import annotations

import asyncio
import time
from secrets import token_hex

from ...agent import Agent
from ...data import PitonError
from ...environment import is_on, number
from ...history.listing import one_line
from ...history.sidechain import SidechainLog
from ...tasks import allows_background
from .errand import Errand, Record, stored_records
from .kinds import Kind
from .role import model_named
from .run import Run

MOST_AT_ONCE = 20
NOT_THE_FORKS = "This call belongs to the agent that you were forked from."


class Crew:
    def __init__(self, main: Agent) -> None:
        self._main = main
        self.running: dict[str, Run] = {}
        self._records: dict[str, Record] = {}
        self.logs: dict[str, SidechainLog] = {}
        self._addressed: dict[tuple[str, str], str] = {}
        """By a sender and a name, the agent that it knows under that name."""

    def start(self, parent: Agent, kind: Kind, errand: Errand) -> Run:
        self._check_room()
        env = parent.config.env
        usual = env.get("CLAUDE_CODE_SUBAGENT_MODEL", "")
        forced = usual * is_on(env, "CLAUDE_CODE_SUBAGENT_MODEL_FORCE")
        record = Record(
            agent_id=f"a{token_hex(8)}",
            agent_type=kind.name,
            description=one_line(errand.description),
            started=time.time(),
            model=model_named("" if kind.is_fork else forced or errand.model or kind.model or usual, parent.models).id,
            name=errand.name,
            effort=errand.effort or kind.effort or None,
            tools=errand.tools,
            max_turns=errand.max_turns,
            tool_use_id=errand.call_id,
            parent_agent_id=parent.id if parent.parent else None,
            is_isolated=bool(errand.isolation or kind.isolation),
        )
        log = SidechainLog(self._main.log, record.agent_id, parent.config.project)
        if kind.is_fork:
            log.inherit(parent.log.rows)
        self._addressed[parent.id, record.name] = record.agent_id
        run = self._run(parent, kind, errand, record, log)
        run.agent.close_open_calls(NOT_THE_FORKS, "forked")
        return run

    async def resume(self, sender: Agent, record: Record, kind: Kind, errand: Errand) -> Run | None:
        """None if it is still running, and gets the message with its next request."""
        log = await self._log_of(record.agent_id)
        while run := self.running.get(record.agent_id):
            if run.takes_messages:
                run.send(errand.prompt)
                return None
            await asyncio.wait([run.worker])
        if record.stopped_by_user:
            raise PitonError("The user stopped that agent, so it does not go on. Start another only if they ask.")
        if kind.is_one_shot:
            raise PitonError(f"{kind.name} agents cannot be resumed. Start a new one.")
        self._check_room()
        return self._run(sender, kind, errand, record, log)

    async def find(self, sender: Agent, to: str) -> Record:
        for record in await asyncio.to_thread(stored_records, self._main.log):
            self._records.setdefault(record.agent_id, record)
        named = [record for record in self._records.values() if to and to in (record.agent_id, record.name)]
        if not named:
            raise PitonError(f"There is no agent with the id or the name {to}.")
        newest = max(named, key=lambda record: record.started)
        if (known := self._addressed.setdefault((sender.id, to), newest.agent_id)) != newest.agent_id:
            raise PitonError(f"The name {to} has passed from {known} to {newest.agent_id}. Send it to one by its id.")
        return newest

    async def _log_of(self, agent_id: str) -> SidechainLog:
        if agent_id not in self.logs:
            log = SidechainLog(self._main.log, agent_id, self._main.config.project)
            await asyncio.to_thread(log.load)
            self.logs.setdefault(agent_id, log)
        return self.logs[agent_id]

    async def close(self) -> None:
        if self.running:
            await asyncio.gather(*(run.stop(False) for run in self.running.values()))
            self._main.log.close()  # it was closed already, and has been told of them since

    def _check_room(self) -> None:
        most = number(self._main.config.env, "CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS", MOST_AT_ONCE)
        if len(self.running) >= most:
            raise PitonError(f"No more than {most} subagents can run at once. Wait for one to finish.")

    def _run(self, parent: Agent, kind: Kind, errand: Errand, record: Record, log: SidechainLog) -> Run:
        agent_id = record.agent_id
        if record.tools is not None:
            kind = kind._replace(tools=record.tools)
        # A subagent has no later turn in which a report could reach it.
        if parent.parent or not allows_background(parent.config):
            errand = errand._replace(in_background=False)
        self._records[agent_id], self.logs[agent_id] = record, log
        run = self.running[agent_id] = Run(parent, kind, errand, record, log)
        run.worker.add_done_callback(lambda _: self.running.pop(agent_id))
        return run

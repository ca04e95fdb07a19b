"""Gives each agent a Bash whose commands can become its tasks, with Monitor and TaskStop."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...agent import Agent
from ...data import Json
from ...extension import Extension
from ...history.fold import is_prefix
from ...tasks import Task, allows_background, quoted
from ...tools.base import Tool, ToolContext
from ...tools.bash import Bash
from ...tools.shell import Shell
from .monitor import Monitor, Watch
from .stop import TaskStop


class Background(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self._plugin_shells: list[Shell] = []
        self._prefixes: dict[str, str] = {}

    async def start(self) -> None:
        if ended := self._recorded():
            listing = "\n".join(ended)
            self.main.tell(f"Piton was closed, which ended these background tasks:\n{quoted(listing)}")
            self.main.announce(f"Ended when the session was last closed:\n{listing}", "info")
            self._record()

    def end_turn(self, agent: Agent) -> None:
        self._record()

    def tools(self, agent: Agent) -> Iterable[Tool]:
        return (Bash(agent), *((Monitor(agent), TaskStop(agent)) if allows_background(self.config) else ()))

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        """A compaction or a /clear writes a new prefix, and takes away what the model knew of its tasks."""
        self._record()
        prefix = next((row["uuid"] for row in reversed(agent.log.rows) if is_prefix(row)), "")
        is_new, self._prefixes[agent.id] = self._prefixes.get(agent.id, prefix) != prefix, prefix
        if is_new and (own := [task for task in agent.tasks.in_background if task.owner == agent.id]):
            listing = "\n".join(map(_named, own))
            agent.tell(f"These still run in the background:\n{quoted(listing)}")

    async def monitor(self, agent: Agent, command: str, description: str, env: Json) -> None:
        """Start a plugin's monitor: each line that it prints is news for the agent. May raise ToolError."""
        if not allows_background(self.config):
            return
        # In the agent's shell it would make the author of every change in the session uncertain.
        cwd, variables = self.config.project.cwd, {**self.config.env, **env}
        self._plugin_shells.append(shell := Shell(cwd, variables))
        watch = await Watch.begin(agent, command, description, ToolContext(cwd, variables, agent.log.scratch, shell))
        watch.task.is_awaited, watch.task.outlasts_rewind = False, True

    async def close(self) -> None:
        await asyncio.gather(*(task.stop(False) for task in self.main.tasks.running if "url" in task.facts))
        await asyncio.gather(*(shell.close() for shell in self._plugin_shells))

    def _recorded(self) -> list[str]:
        return next((row["running"] for row in reversed(self.main.log.all_rows) if "running" in row), [])

    def _record(self) -> None:
        """So that after any kind of exit the next start can tell what has ended."""
        tasks = (task for task in self.main.tasks.in_background if task.owner == "main" and not task.outlasts_rewind)
        if (running := list(map(_named, tasks))) != self._recorded():
            self.main.log.append("system", subtype="tasks", running=running)


def _named(task: Task) -> str:
    return f"{task.id} ({task.kind}): {task.description}"

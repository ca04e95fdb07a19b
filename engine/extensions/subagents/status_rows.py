"""`subagentStatusLine`: a command of the user's, or of a plugin's, writes the rows of the running subagents."""

from __future__ import annotations

import json
import time
from contextlib import suppress

from ...agent import Agent
from ...config.load import Config
from ...data import Json
from ...hooks.sources import why_off
from ...plugins.active import active_plugins
from ...scripts import in_shell, run_script
from ...tasks import Task

MOST_BYTES = 50_000


def _command(config: Config) -> tuple[str, dict[str, str]] | None:
    """With its variables. What turns hooks off turns it off too."""
    for command, source in config.settings.layers("subagentStatusLine.command")[-1:]:
        return (command, {}) if command and not why_off(config, source.scope) else None
    plugin = next((plugin for plugin in active_plugins(config) if plugin.row_command), None)
    return (plugin.row_command, plugin.variables(config)) if plugin and not why_off(config) else None


async def written_rows(main: Agent, columns: int) -> dict[str, str]:
    """By task id. Raises PitonError if the command fails."""
    config, rows = main.config, {}
    if not (found := _command(config)):
        return rows
    command, variables = found
    tasks = [_described(task, main) for task in main.tasks.running if task.kind == "agent"]
    facts = json.dumps(main.hooks.facts() | {"columns": columns, "tasks": tasks}).encode()
    env = {**config.env, "CLAUDE_PROJECT_DIR": str(config.origin.cwd), **variables}
    printed = await run_script(in_shell(command), env, cwd=config.project.cwd, stdin=facts, most_bytes=MOST_BYTES)
    for line in printed.splitlines():
        with suppress(ValueError, RecursionError):  # that row stays as Piton writes it
            match json.loads(line):
                case {"id": str(task_id), "content": str(content)}:
                    rows[task_id] = content
                case _:
                    pass
    return rows


def _described(task: Task, main: Agent) -> Json:
    agent = _agent_with(task.id, main) or main
    return {
        "id": task.id,
        "name": task.name or task.facts["agent_type"],
        "type": task.kind,
        "status": task.status,
        "description": task.description,
        "label": task.activity or task.description,
        "startTime": round((time.time() - time.monotonic() + task.started) * 1000),
        "model": agent.models.model.id,
        "tokenCount": task.tokens,
        "cwd": str(agent.config.project.cwd),
    }


def _agent_with(agent_id: str, top: Agent) -> Agent | None:
    return top if top.id == agent_id else next(filter(None, (_agent_with(agent_id, it) for it in top.children)), None)

"""The TaskStop tool."""

from __future__ import annotations

from pydantic.json_schema import SkipJsonSchema

from ...agent import Agent
from ...data import ToolView
from ...tools.base import FreeTool, ToolContext, ToolError, ToolInput, ToolResult

TASK_TYPES = {"shell": "local_bash", "monitor": "local_bash", "agent": "local_agent"}


class StopInput(ToolInput):
    task_id: str | None = None
    shell_id: SkipJsonSchema[str | None] = None


class TaskStop(FreeTool[StopInput]):
    name = "TaskStop"
    description = "Stop a background command, monitor or agent, by its id or the agent's name."
    input_model = StopInput

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    async def run(self, args: StopInput, context: ToolContext) -> ToolResult:
        agent, wanted = self._agent, args.task_id or args.shell_id
        tasks = [task for task in agent.tasks.all.values() if agent.id in ("main", task.owner)]
        if not (task := next((task for task in reversed(tasks) if wanted and wanted in (task.id, task.name)), None)):
            running = "; ".join(f"{task.id} ({task.description})" for task in tasks if task.status == "running")
            raise ToolError(f"You have no task {wanted or 'without an id'}. Running: {running or 'none'}.")
        if task.status != "running" and task.kind != "shell":  # a command may have left a server behind
            raise ToolError(f"{task.id} is not running: it has {task.status}.")
        await task.stop(False)
        message = f"Stopped {task.id} ({task.description})."
        output = {"message": message, "task_id": task.id, "task_type": TASK_TYPES.get(task.kind, task.kind)}
        output |= {"command": task.facts["command"]} if "command" in task.facts else {}
        return ToolResult(message, output, ToolView(task.description))

"""The messages about subagents and background work."""

from __future__ import annotations

import time
from collections.abc import Callable

from ....engine.data import Json
from ....engine.events import Event, ToolCalled
from ....engine.history.targets import is_prompt
from ....engine.tasks import Task, Tasks
from .rows import messages_of, system

TASK_TYPES = {"agent": "local_agent", "shell": "local_bash"}


class TaskMessages:
    def __init__(self, tasks: Tasks, send: Callable[[Json], None], forwards_text: bool) -> None:
        self._tasks, self._send, self.forwards_text = tasks, send, forwards_text
        self._open: dict[str, Task] = {}
        tasks.observers.append(self._follow)

    def update(self) -> None:
        for task in list(self._open.values()):
            if task.status != "running":
                self._end(self._open.pop(task.id))
        for task in self._tasks.running:
            if task.is_work and task.id not in self._open and (task.kind == "agent" or not task.to_background):
                self._open[task.id] = task
                facts = {"description": task.description, "task_type": TASK_TYPES.get(task.kind, task.kind)}
                kind = {"subagent_type": task.facts["agent_type"]} if task.kind == "agent" else {}
                self._send(system("task_started", **_ids(task), **facts, **kind))

    def _follow(self, task: Task, item: Event | Json) -> None:
        marks = {"parent_tool_use_id": task.call_id or task.id, "agent_id": task.id}
        if isinstance(item, ToolCalled):
            progress = {"description": task.activity, "last_tool_name": item.tool, "usage": _usage(task)}
            self._send(system("task_progress", **_ids(task), **progress))
        elif isinstance(item, dict) and is_prompt(item):
            self._send({"type": "user", "message": item["message"], "uuid": item["uuid"], **marks})
        elif isinstance(item, dict) and not item.get("isCompactSummary"):
            for message in messages_of(item, with_text=self.forwards_text):
                self._send(message | marks)

    def _end(self, task: Task) -> None:
        patch = {"status": "killed" if task.status == "stopped" else task.status}
        self._send(system("task_updated", task_id=task.id, patch=patch))
        outcome = {"status": task.status, "output_file": str(task.output or ""), "usage": _usage(task)}
        self._send(system("task_notification", **_ids(task), **outcome, summary=task.summary or task.description))


def _ids(task: Task) -> Json:
    return {"task_id": task.id} | ({"tool_use_id": task.call_id} if task.call_id else {})


def _usage(task: Task) -> Json:
    milliseconds = round((time.monotonic() - task.started) * 1000)
    return {"total_tokens": task.tokens, "tool_uses": task.calls, "duration_ms": milliseconds}

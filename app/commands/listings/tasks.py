"""/tasks"""

from __future__ import annotations

import time

from ....engine.session import Session
from ....engine.tasks import Task
from ....widgets.numbers import short_duration

NO_TASKS = "There is no background work."


async def as_text(session: Session, _: str) -> str:
    return "\n".join(map(task_line, listed_tasks(session))) or NO_TASKS


def listed_tasks(session: Session) -> list[Task]:
    """Oldest first, so that a new one never slips under the key that stops."""
    return [task for task in session.agent.tasks.all.values() if task.kind == "agent" or not task.to_background]


def task_line(task: Task) -> str:
    name, _, age = task_facts(task)
    return f"{task.description} ({name}): {task.status}, {age}"


def task_facts(task: Task) -> list[str]:
    age = short_duration((task.ended or time.monotonic()) - task.started)
    return [task.name or task.facts.get("agent_type") or task.kind, task.status * (task.status != "running"), age]

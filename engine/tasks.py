"""The work that goes on beside the conversation: commands, monitors and subagents."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from .config.load import Config
from .data import Json
from .environment import is_on
from .events import Emit, Level, TasksChanged

TaskStatus = Literal["running", "completed", "failed", "stopped"]


@dataclass
class Task:
    id: str
    kind: Literal["shell", "monitor", "agent", "tool", "goal", "schedule"]
    description: str
    owner: str
    """The id of the agent that started it."""
    stop: Callable[[bool], Awaitable[None]]
    """Told whether it is the user who stops it."""
    output: Path | None = None
    name: str = ""
    facts: Json = field(default_factory=dict)
    """`command`, `agent_type`, or a `schedule` with its `prompt`."""
    activity: str = ""
    """What it is doing now."""
    to_background: Callable[[], None] | None = None
    """Set while a call still waits for it."""
    status: TaskStatus = "running"
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    is_awaited: bool = True
    """Whether a run without a user waits for it. One that may be a server is not."""
    outlasts_rewind: bool = False

    @property
    def is_work(self) -> bool:
        """The others only wait."""
        return self.kind not in ("goal", "schedule")


class Tasks:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self.all: dict[str, Task] = {}

    @property
    def running(self) -> list[Task]:
        return [task for task in self.all.values() if task.status == "running"]

    @property
    def in_background(self) -> list[Task]:
        return [task for task in self.running if not task.to_background]

    def add(self, task: Task) -> None:
        self.all[task.id] = task
        self.changed()

    def drop(self, task: Task) -> None:
        del self.all[task.id]
        self.changed()

    def finish(self, task: Task, status: TaskStatus) -> None:
        if task.status == "running":
            task.status, task.ended, task.to_background = status, time.monotonic(), None
            self.changed()

    def changed(self) -> None:
        self._emit(TasksChanged())


class Owner(Protocol):
    """What a task needs of its agent."""

    id: str
    config: Config
    tasks: Tasks
    attended: bool

    def tell(self, news: str) -> None: ...

    def wake(self, news: str) -> None: ...

    def announce(self, text: str, level: Level) -> None: ...


def allows_background(config: Config) -> bool:
    return not (config.is_bare or is_on(config.env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"))


async def stop_all(tasks: Iterable[Task]) -> None:
    """For the user."""
    await asyncio.gather(*(task.stop(True) for task in tasks))


def quoted(text: str) -> str:
    """Sets text from outside apart from Piton's own words in a note."""
    return "\n".join(f"> {line}" for line in text.splitlines())

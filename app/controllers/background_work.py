"""What the chat screen shows of running tasks and of the task list, and their keys."""

from __future__ import annotations

import asyncio

from ...engine import events
from ...engine.data import PitonError, counted
from ...engine.extensions.task_list.items import Items
from ...engine.session import Session
from ...engine.tasks import Task, stop_all
from ...keybindings.router import Layer
from ...themes.foreign import coloured_lines
from ...widgets.lines import Line
from ...widgets.work_list import AgentRow, TodoRow
from .second_press import SecondPress
from .stage import Stage

REDRAW_SECONDS, REWRITE_SECONDS = 0.1, 1


class BackgroundWork:
    def __init__(self, stage: Stage, session: Session) -> None:
        self._stage, self._session, self._tasks = stage, session, session.agent.tasks
        self._twice = SecondPress(stage)
        self._todos: list[TodoRow] = []
        self._wants_todos: bool | None = None
        """Until the user says, the list shows while any of it is left to do."""
        self._written: dict[str, Line] = {}
        self._is_rewriting = False
        self._show_tasks()
        self._read_todos()

    def handle(self, event: events.Event) -> None:
        if isinstance(event, events.TasksChanged):
            self._show_tasks()
        elif isinstance(event, events.ToolFinished | events.ConversationChanged):
            self._read_todos()

    def key_layers(self) -> list[Layer]:
        """Without a call that waits, the Task context's keys keep their other jobs."""
        is_waiting = bool(self._awaited())
        handlers = {"chat:killAgents": self._kill_agents, "app:toggleTodos": self._toggle_todos}
        return [*[Layer("Task", {"task:background": self._to_background})] * is_waiting, Layer("", handlers)]

    def _to_background(self) -> None:
        for task in self._awaited():
            if task.to_background:
                task.to_background()

    def _awaited(self) -> list[Task]:
        """A subagent's own commands stay with it."""
        return [task for task in self._tasks.running if task.to_background and task.owner == self._session.agent.id]

    def _kill_agents(self) -> None:
        if not (agents := [task for task in self._tasks.in_background if task.kind == "agent"]):
            self._stage.views.working.flash("No subagent is running in the background.")
        elif self._twice.confirms("chat:killAgents", f"stop {counted(len(agents), 'subagent')}"):
            self._stage.run(stop_all(agents), holds_keys=False)

    def _toggle_todos(self) -> None:
        if self._todos:
            self._wants_todos = not self._stage.views.work.todos
            self._read_todos()
        else:
            self._stage.views.working.flash("The task list is empty.")

    def _show_tasks(self) -> None:
        views = self._stage.views
        views.status.tasks = len(self._tasks.in_background)
        views.working.waiting_since = min((task.started for task in self._awaited()), default=None)
        views.work.agents = [
            AgentRow(
                task.name or task.facts.get("agent_type", task.kind),
                task.description,
                task.activity,
                task.kind,
                task.colour,
                self._written.get(task.id),
            )
            for task in self._tasks.running
            if (task.kind == "agent" or not task.is_work) and self._written.get(task.id) != []
        ]
        if self._has_subagents and not self._is_rewriting:
            self._is_rewriting = True
            self._stage.app.run_worker(self._rewrite_rows())
        for view in (views.status, views.work):
            view.redraw(REDRAW_SECONDS)

    @property
    def _has_subagents(self) -> bool:
        return any(task.kind == "agent" for task in self._tasks.running)

    async def _rewrite_rows(self) -> None:
        from ...engine.extensions.subagents.status_rows import written_rows

        while self._has_subagents:
            try:
                rows = await written_rows(self._session.agent, self._stage.app.size.width - 4)
            except PitonError as error:
                self._stage.views.working.flash(f"subagentStatusLine {error}")
                rows = {}
            written = {key: next(iter(coloured_lines(row)), []) if row else [] for key, row in rows.items()}
            if written != self._written:
                self._written = written
                self._show_tasks()
            await asyncio.sleep(REWRITE_SECONDS)
        self._is_rewriting = False

    def _read_todos(self) -> None:
        views, items = self._stage.views, Items(self._session.log)
        listed = items.all.values()
        self._todos = [TodoRow(item["subject"], item["status"], bool(items.open_blockers(item))) for item in listed]
        is_unfinished = any(todo.status != "completed" for todo in self._todos)
        views.work.todos = self._todos if (is_unfinished if self._wants_todos is None else self._wants_todos) else []
        active = (item.get("activeForm") or item["subject"] for item in listed if item["status"] == "in_progress")
        views.working.doing = next(active, "")
        views.work.redraw()

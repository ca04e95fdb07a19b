"""/tasks: the background work, with the live output of the one that is selected."""

from __future__ import annotations

import asyncio
import os
from functools import partial
from pathlib import Path

from ...engine.data import PitonError
from ...engine.session import Session
from ...engine.tasks import Task
from ...widgets.lines import Span, joined, wrap
from ...widgets.list_page import ListPage
from ...widgets.transcript.page import TranscriptPage
from ...widgets.viewport import Drawn, Viewport
from ..commands.listings.tasks import NO_TASKS, listed_tasks, task_facts
from ..controllers.picking import STAY, Option, Picker, Picking, Stay
from ..controllers.stage import Stage
from .agent_transcript import transcript_page, transcript_picker

REFRESH_SECONDS = 0.3
TAIL_BYTES = 8000
MARKS = {
    "running": ("● ", "claude"),
    "completed": ("✓ ", "success"),
    "failed": ("✗ ", "error"),
    "stopped": ("■ ", "inactive"),
}


async def open_panel(stage: Stage, session: Session, picking: Picking, argument: str) -> None:
    TasksPanel(stage, session, picking).open()


class TasksPanel:
    def __init__(self, stage: Stage, session: Session, picking: Picking) -> None:
        self._stage, self._session, self._picking, self._tasks = stage, session, picking, session.agent.tasks
        self._selected = ""
        self._transcripts: dict[tuple[str, float], TranscriptPage] = {}
        """By task and start, since an agent that is taken up again has new events."""

    def open(self) -> None:
        if not (tasks := listed_tasks(self._session)):
            raise PitonError(NO_TASKS)
        selected = next((task for task in tasks if task.status == "running"), tasks[-1]).id
        picker = Picker(
            "Tasks",
            lambda: [_option(task) for task in listed_tasks(self._session)],
            {"select:accept": self._open_task, "task:stop": self._stop},
            [("select:accept", "open"), ("task:stop", "stop")],
            context="Tasks",
            title=lambda: f"{sum(task.status == 'running' for task in listed_tasks(self._session))} running",
            selected=selected,
            moved=self._show,
        )
        self._picking.open(picker)
        self._show(selected)
        self._stage.app.run_worker(self._refresh(self._picking.page))

    async def _refresh(self, page: ListPage | None) -> None:
        while self._picking.holds(page):
            if self._picking.page is page:
                self._show(self._selected)
                self._stage.arrange()
            await asyncio.sleep(REFRESH_SECONDS)

    def _show(self, task_id: str) -> None:
        self._selected = task_id
        if (page := self._picking.page) and (task := self._tasks.all.get(task_id)):
            page.preview = self._transcript(task) if task.kind == "agent" else _output(task)

    def _transcript(self, task: Task) -> Viewport:
        if (key := (task.id, task.started)) not in self._transcripts:
            self._transcripts[key] = transcript_page(self._stage, self._session, task)
        self._transcripts[key].catch_up()
        return self._transcripts[key].preview

    def _open_task(self, task_id: str) -> Stay | Picker:
        task = self._tasks.all[task_id]
        if task.kind == "agent":
            return transcript_picker(self._stage, self._session, task)
        if not task.output:
            return Stay(("It has no output file.", "warning"))
        self._stage.run(self._stage.edit(task.output, 1))
        return STAY

    def _stop(self, task_id: str) -> Stay:
        if (task := self._tasks.all[task_id]).status != "running":
            return Stay(("It has ended already.", "warning"))
        self._stage.run(task.stop(True), holds_keys=False)
        return STAY


def _option(task: Task) -> Option:
    facts = task_facts(task)
    return Option([MARKS[task.status], (task.description, "")], joined((fact, "inactive") for fact in facts), task.id)


def _output(task: Task) -> Viewport:
    spans = [(f"{task.description}\n", "bold"), (task.activity or task.status, "inactive")]
    if task.output:
        source = task.facts.get("url") or f"$ {task.facts.get('command', '')}"
        spans = [(f"{source[:TAIL_BYTES]}\n", "bold"), _tail(task.output)]
    return Viewport([Drawn(partial(wrap, spans, words=False))], follows=True)


def _tail(path: Path) -> Span:
    try:
        with path.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES))
            text = file.read(TAIL_BYTES).decode(errors="replace").strip("\n")
    except OSError as error:
        return f"Its output cannot be read: {error.strerror}.", "warning"
    return (text, "") if text else ("No output yet.", "inactive")

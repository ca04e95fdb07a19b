"""A background session keeps its own report up to date, for the list and for a respawn."""

from __future__ import annotations

from contextlib import suppress

from ...engine import events
from ...engine.data import PitonError
from ...engine.history.listing import one_line
from ...engine.history.targets import last_prompt
from ...engine.session import Session
from ..relaunch import handover_of
from .job import Job, Report


class Reporter:
    def __init__(self, job: Job, session: Session) -> None:
        self._job, self._session = job, session
        self._questions: set[str] = set()
        self._topic = last_prompt(session.log.rows)
        self._at_rest = "idle"
        self._written: Report | None = None
        self._write()

    def handle(self, event: events.Event) -> None:
        match event:
            case events.Question():
                self._questions.add(event.question_id)
            case events.QuestionClosed():
                self._questions.discard(event.question_id)
            case events.TurnEnded(reason=reason):
                self._at_rest = "done" if reason == "completed" else "idle" if "aborted" in reason else "failed"
            case events.PromptAdded(text=text):
                self._topic = text
            case events.ConversationChanged():
                self._topic, self._at_rest = last_prompt(self._session.log.rows), "idle"
            case events.TurnStarted() | events.ReplyFinished() | events.StatusChanged() | events.TasksChanged():
                pass
            case _:
                return
        self._write()

    def _write(self) -> None:
        session = self._session
        name, cwd = one_line(session.keeper.title or self._topic), str(session.config.project.cwd)
        report = Report(self._state(), name, cwd, session.log.session_id, handover_of(session).encoded())
        if report != self._written:
            with suppress(PitonError):  # the log reports a disk that cannot be written
                self._job.write(report)
                self._written = report

    def _state(self) -> str:
        tasks = self._session.agent.tasks.running
        if self._questions:
            return "waiting"
        if self._session.busy or any(task.is_awaited and task.is_work for task in tasks):
            return "working"
        is_looping = self._at_rest != "failed" and any(task.kind == "schedule" for task in tasks)
        return "looping" if is_looping else self._at_rest

"""One stretch of a subagent's work, from its prompt to its report."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable

from ... import events
from ...agent import Agent
from ...data import PitonError, Submission, defused
from ...history.fold import events_of
from ...history.listing import one_line
from ...history.log import SessionLog
from ...history.sidechain import SidechainLog
from ...job import Job
from ...loop import Turn
from ...model.usage import Usage
from ...tasks import Task, TaskStatus, allows_background
from .child import Subagent, main_of
from .errand import Errand, Record
from .kinds import Kind
from .outfit import Outfitting, put_away
from .report import Report
from .role import model_named

FOR_THE_FRONT_END = (
    events.Question | events.QuestionClosed | events.FilesChanged | events.StatusChanged | events.TasksChanged
)
LONGEST_ACTIVITY = 200

logger = logging.getLogger(__name__)


def own_events(log: SessionLog) -> list[events.Event]:
    return list(events_of([row for row in log.rows if not row.get("isInherited")]))


class Run:
    def __init__(self, parent: Agent, kind: Kind, errand: Errand, record: Record, log: SidechainLog) -> None:
        self._parent, self._main, self._kind, self._errand = parent, main_of(parent), kind, errand
        self.record = record
        self.events = own_events(log)
        """All that its transcript shows so far."""
        self.watchers: list[Callable[[], None]] = []
        self._progress: Callable[[str], None] = lambda line: None
        model = model_named(record.model, parent.models)
        self.agent = Subagent(parent, record.agent_id, log, self._relay, model, kind.cache_lifetime)
        self.report = Report(record, errand.prompt)
        self.task = Task(record.agent_id, "agent", record.description, parent.id, self.stop, log.path, record.name)
        self.task.facts["agent_type"], self.task.call_id, self.task.colour = kind.name, errand.call_id, kind.colour
        self._inbox = [Submission(defused(errand.prompt))]
        self._released = asyncio.Event()
        """Set once no call waits for it."""
        self._turn: Job | None = None
        self._is_stopping = self._is_ending = False
        if errand.in_background:
            self._released.set()
        elif not parent.parent and allows_background(parent.config):
            self.task.to_background = self._to_background
        self.worker = asyncio.create_task(self._work())
        parent.tasks.add(self.task)

    @property
    def takes_messages(self) -> bool:
        return not (self._is_stopping or self._is_ending)

    async def wait(self, progress: Callable[[str], None] = lambda line: None) -> Report | None:
        """None if it goes on in the background. Cancelling this stops it."""
        self._progress = progress
        try:
            await self._released.wait()
        except asyncio.CancelledError:
            await self.stop(False)
            if self.record.worktree_path:
                self._parent.tell(self.report.news)
                self._parent.announce(self.report.headline, "info")
            raise
        return self.report if self._is_ending and not self._errand.in_background else None

    def send(self, message: str) -> None:
        self._inbox.append(Submission(defused(message)))

    async def stop(self, by_user: bool) -> None:
        if self.takes_messages:
            self._is_stopping, self.record.stopped_by_user = True, by_user
            if self._turn:
                self._turn.interrupt()
        await asyncio.wait([self.worker])

    def _to_background(self) -> None:
        if self.takes_messages:
            self._errand, self.task.to_background = self._errand._replace(in_background=True), None
            self._released.set()
            self._parent.tasks.changed()

    async def _work(self) -> None:
        report, status = self.report, "failed"
        try:
            try:
                self._turn = Outfitting(self.agent, self._kind, self._errand, self.record)
                status = await self._converse()
            finally:
                self._is_ending = True
                await put_away(self.agent, self._kind, self.record)
        except PitonError as error:
            report.text = str(error)
        except Exception as error:  # it costs this run alone
            logger.exception("%s failed", self.record.agent_type)
            report.text = f"{type(error).__name__}: {error}"
        self._finish(status)

    async def _converse(self) -> TaskStatus:
        agent, report = self.agent, self.report
        while self._turn:
            if self._is_stopping:
                self._turn.interrupt()
            ended = await asyncio.create_task(self._turn.run())  # a task of its own, as stopping it cancels that
            self.record.save(self.agent.log)
            self._relay(ended)
            report.text, report.tokens = ended.text, agent.ledger.context_tokens
            report.usage = report.usage.plus(Usage.from_json(ended.usage))
            if self._is_stopping:
                return "stopped"
            if ended.reason != "completed":
                report.is_partial = ended.reason in ("max_turns", "aborted_tools")
                return "completed" if report.is_partial else "failed"
            self._turn = Turn(agent, self._take_inbox(), self._take_inbox) if self._inbox or agent.is_woken else None
        return "completed"

    def _take_inbox(self) -> list[Submission]:
        taken, self._inbox = self._inbox, []
        return taken

    def _finish(self, status: TaskStatus) -> None:
        report, main = self.report, self._main
        report.status, report.seconds = status, time.monotonic() - self.task.started
        report.can_go_on = not (self._kind.is_one_shot or self.record.stopped_by_user) and bool(self.agent.log.rows)
        self.record.save(self.agent.log)
        if self._errand.in_background:
            main.announce(report.headline, "warning" if status == "failed" else "info")
            (main.tell if status == "stopped" else main.wake)(report.news)
        self._released.set()
        self.task.activity, self.task.summary = "", report.headline
        main.tasks.finish(self.task, status)
        self._show()

    def _relay(self, event: events.Event) -> None:
        event.agent = self.record.agent_id
        is_warning = isinstance(event, events.Notice) and event.level == "warning"
        if is_warning or isinstance(event, FOR_THE_FRONT_END):
            self._main.emit(event)
        if isinstance(event, events.ToolCalled):
            subject = next((value for value in event.arguments.values() if isinstance(value, str)), "")
            subject = subject[:LONGEST_ACTIVITY].removeprefix(f"{self.agent.config.project.cwd}/")
            self.report.calls = self.task.calls = self.task.calls + 1
            self.task.activity = one_line(f"{event.tool} {subject}")
            if not self._released.is_set():
                self._progress(f"{self.task.activity}\n")
            self._main.tasks.changed()
        if isinstance(event, events.ReplyFinished):
            self.task.tokens = self.agent.ledger.context_tokens
        self._main.tasks.publish(self.task.id, event)
        if not isinstance(event, events.ToolInputStreamed):
            self.events.append(event)
            self._show()

    def _show(self) -> None:
        for watcher in self.watchers:
            watcher()

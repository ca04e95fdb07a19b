"""/background, /fork and /stop on the screen, and what quitting means in a background session."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Callable

from ...engine import events
from ...engine.data import PitonError, counted
from ...engine.keeping.copies import fork
from ...engine.session import Session
from ..controllers.stage import Stage
from ..launch import current_folder
from ..relaunch import Handover, handover_of, without_session_flags
from . import running
from .job import Job, Order, Report, own_job
from .reporter import Reporter

BACKGROUND = "/background"
# It travels in a variable, of which the system allows 128 KiB.
LONGEST_PROMPT = 10_000
GO_ON = "The user moved this session to the background, which restarted your shell. Go on from where you were."


class Detaching:
    def __init__(
        self, stage: Stage, session: Session, leave_after_turn: Callable[[str, Callable[[], None]], None]
    ) -> None:
        self._stage, self._session, self._leave_after_turn = stage, session, leave_after_turn
        self._job = job = own_job(session.config.launch_env)
        self._reporter = Reporter(session)
        self._has_paused, session.agent.pauses = False, self._pauses
        self.openers: dict[str, Callable[[str], None]] = {
            "background": self._background,
            "fork": self._fork,
            "stop": lambda _: self._stop(),
        }
        if job:
            stage.detach = lambda: stage.run(asyncio.to_thread(running.server_of(job).detach, job.id))

    def handle(self, event: events.Event) -> None:
        self._reporter.handle(event)
        if isinstance(event, events.TurnStarted):
            self._has_paused = False

    def _pauses(self) -> bool:
        """Between two steps no call runs and no reply has begun, so a move loses nothing."""
        is_next = self._stage.views.prompt.queued[:1] == (BACKGROUND,)
        self._has_paused = is_next and not self._session.agent.tasks.running
        return self._has_paused

    def _background(self, prompt: str) -> None:
        if self._stage.detach:
            if prompt:
                self._session.submit(prompt)
            return self._stage.detach()
        self._check(prompt)
        self._check_tasks()

        def leave() -> None:
            self._check_tasks()
            handover = handover_of(self._session)._replace(prompt=prompt, news=GO_ON * self._has_paused)
            self._stage.app.exit(self._create(handover).id)

        if self._session.busy:
            self._session.notify(events.Notice("It moves to the background as soon as this step has ended."))
        return self._leave_after_turn(BACKGROUND, self._warning(leave))

    def _fork(self, prompt: str) -> None:
        session = self._session
        if not (session.log.rows or session.busy):
            raise PitonError("There is nothing to fork yet. To start afresh in the background, use piton --bg.")
        self._check(prompt)

        def copy() -> None:
            log = fork(without_session_flags(session.config), session.log)
            log.close()
            if not log.saved:
                raise PitonError(f"The copy could not be saved to {log.path}.")
            job = self._create(handover_of(session)._replace(log=str(log.path), prompt=prompt))
            running.start(job, session.config.launch_env)
            session.notify(events.Notice(f"A copy runs in the background. `piton attach {job.id}` opens it."))

        session.after_turn("/fork", self._warning(copy))

    def _stop(self) -> None:
        if not self._job:
            raise PitonError("This is no background session. /exit quits it, and /tasks stops what it runs.")
        self._stage.app.exit()

    def _check(self, prompt: str) -> None:
        running.check_available(self._session.config)
        if len(prompt) > LONGEST_PROMPT:
            raise PitonError(f"A prompt here may have {LONGEST_PROMPT:,} characters. Attach, and send it there.")

    def _check_tasks(self) -> None:
        if tasks := self._session.agent.tasks.in_background:
            raise PitonError(f"Moving would end {counted(len(tasks), 'running task')}. Wait, or stop them in /tasks.")

    def _create(self, handover: Handover) -> Job:
        config = self._session.config
        job = Job.create(config.paths, Order(str(current_folder()), sys.argv[1:], name=self._session.keeper.title))
        job.write(Report(cwd=str(config.project.cwd), left_off=handover._replace(is_trusted=config.trusted).encoded()))
        return job

    def _warning(self, act: Callable[[], None]) -> Callable[[], None]:
        """An action that waited for the turn has nobody above it to catch its error."""

        def guarded() -> None:
            try:
                act()
            except PitonError as error:
                self._stage.warn(str(error))

        return guarded

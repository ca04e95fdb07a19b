"""/background, /fork and /stop, for any front end that has a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable

from ...engine import events
from ...engine.data import PitonError, counted
from ...engine.keeping.copies import fork
from ...engine.session import Session
from ..launch import current_folder
from ..relaunch import Handover, handover_of, without_session_flags
from . import running
from .job import Job, Order, Report, own_job
from .reporter import Reporter

BACKGROUND = "/background"
# It travels in a variable, of which the system allows 128 KiB.
LONGEST_PROMPT = 10_000
GO_ON = "The user moved this session to the background, which restarted your shell. Go on from where you were."


class Moves:
    def __init__(
        self,
        session: Session,
        leave_after_turn: Callable[[str, Callable[[], None]], None],
        leave: Callable[[Job | None], None],
    ) -> None:
        """`leave` closes the session here. If it is given a job, that is to be started afterwards."""
        self._session, self._leave_after_turn, self._leave = session, leave_after_turn, leave
        self.job = own_job(session.config.launch_env)
        self._is_next = self._has_paused = False
        session.agent.pauses = self._pauses
        session.listeners.append(Reporter(self.job, session).handle if self.job else self._follow)
        self.openers: dict[str, Callable[[str], None]] = {
            "background": self._background,
            "fork": self._fork,
            "stop": lambda _: self._stop(),
        }

    def detach(self) -> None:
        if self.job:
            running.server_of(self.job).detach(self.job.id)

    def _follow(self, event: events.Event) -> None:
        if isinstance(event, events.QueueChanged):
            self._is_next = event.waiting[:1] == (BACKGROUND,)
        elif isinstance(event, events.TurnStarted):
            self._has_paused = False

    def _pauses(self) -> bool:
        """Between two steps no call runs and no reply has begun, so a move loses nothing."""
        self._has_paused = self._is_next and not (self._session.agent.tasks.at_stake or self._is_mid_round())
        return self._has_paused

    def _is_mid_round(self) -> bool:
        """A paced loop would end, since the turn would end without a wait being set."""
        from ...engine.extensions.schedule.extension import Schedule

        return self._session.agent.extension(Schedule).is_mid_round

    def _background(self, prompt: str) -> None:
        if self.job:
            self._session.submit(prompt)
            return self.detach()
        self._check(prompt)
        self._check_tasks()

        def leave() -> None:
            self._check_tasks()
            handover = handover_of(self._session)._replace(prompt=prompt, news=GO_ON * self._has_paused)
            self._leave(self._create(handover))

        if self._session.busy:
            self._session.notify(events.Notice("It moves to the background as soon as this step has ended."))
        return self._leave_after_turn(BACKGROUND, self._warning(leave))

    def _fork(self, prompt: str) -> None:
        session = self._session
        if not (session.log.rows or session.busy):
            raise PitonError("There is nothing to fork yet. To start afresh in the background, use piton --bg.")
        self._check(prompt)

        def copy() -> None:
            # The goal and the scheduled prompts stay here, or two agents would do the same work in one folder.
            log = fork(without_session_flags(session.config), session.log, goal="", jobs=[])
            log.close()
            if not log.saved:
                raise PitonError(f"The copy could not be saved to {log.path}.")
            job = self._create(handover_of(session)._replace(log=str(log.path), prompt=prompt))
            running.start(job, session.config.launch_env)
            session.notify(events.Notice(f"A copy runs in the background. `piton attach {job.id}` opens it."))

        session.after_turn("/fork", self._warning(copy))

    def _stop(self) -> None:
        if not self.job:
            raise PitonError("This is no background session. /exit quits it, and /tasks stops what it runs.")
        self._leave(None)

    def _check(self, prompt: str) -> None:
        running.check_available(self._session.config)
        if len(prompt) > LONGEST_PROMPT:
            raise PitonError(f"A prompt here may have {LONGEST_PROMPT:,} characters. Attach, and send it there.")

    def _check_tasks(self) -> None:
        if tasks := self._session.agent.tasks.at_stake:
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
                self._session.notify(events.Notice(str(error), "warning"))

        return guarded

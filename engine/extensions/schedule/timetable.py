"""A session's jobs: each is shown as a task, and handed over when it is due and the agent is idle."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from functools import partial

from ...agent import Agent
from ...data import PitonError
from ...tasks import Task, TaskStatus
from ..problems import WarnOnce
from .jobs import LIFETIME_DAYS, WAKEUP, Job, clock_time
from .store import change_durable, durable_jobs, log_jobs, logged_jobs

MOST_JOBS = 50
# Timers stand still while the machine sleeps, so a long wait is cut into parts that each look at the wall clock.
LONGEST_WAIT_SECONDS = 30
# Lets a prompt that the user queued start first.
SHORTEST_WAIT_SECONDS = 0.2
# A time that passes while the session restarts or moves is not missed.
GRACE_SECONDS = 60


class Timetable:
    def __init__(self, agent: Agent, fire: Callable[[Job], None]) -> None:
        self._agent, self._fire = agent, fire
        self.jobs: dict[str, Job] = {}
        self._warn = WarnOnce(agent)
        self._timer: asyncio.TimerHandle | None = None

    @property
    def is_at_limit(self) -> bool:
        return self._agent.last_ending in ("max_turns", "budget_exhausted")

    def load(self) -> None:
        """Those of the conversation as it now stands, and the folder's."""
        for job in list(self.jobs.values()):
            self._forget(job, "stopped")
        for job in logged_jobs(self._agent):
            job = job.moved_on() if job.recurring else job
            if job.due > time.time() - GRACE_SECONDS and not job.has_expired:
                self._keep(job)
            else:
                self._warn(f"The time of this scheduled prompt has passed, so it is dropped: {job.title}")
        log_jobs(self._agent, self.jobs.values())
        self._read_durable()
        self.wait()

    def add(self, job: Job, *, is_awaited: bool = False) -> None:
        """Raises PitonError if it cannot be kept."""
        if job.id != WAKEUP and len(self.jobs.keys() - {WAKEUP}) >= MOST_JOBS:
            raise PitonError(f"{MOST_JOBS} prompts are scheduled already. Cancel one first.")
        if job.has_expired:
            raise PitonError(f"A recurring prompt ends after {LIFETIME_DAYS} days, so this one would never run.")
        self._store(job, job)
        self._agent.tasks.all[job.id].is_awaited = is_awaited

    def cancel(self, job: Job) -> None:
        self._store(job, None)

    def skip_missed(self) -> None:
        for job in self._due():
            if job.recurring and not job.durable:
                self._keep(job.moved_on())

    def wait(self) -> None:
        self.close()
        if self.jobs:
            left = min(job.due for job in self.jobs.values()) - time.time()
            seconds = min(max(left, SHORTEST_WAIT_SECONDS), LONGEST_WAIT_SECONDS)
            self._timer = asyncio.get_running_loop().call_later(seconds, self._tick)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _tick(self) -> None:
        if self._agent.in_turn or self.is_at_limit:  # the end of a turn sets the timer again
            return
        self._read_durable()
        for job in self._due():
            try:
                self._run(job)
            except PitonError as error:
                self._forget(job, "failed")
                self._warn(f"The scheduled prompt {job.id} did not run. {error}")
        self.wait()

    def _run(self, job: Job) -> None:
        following = job.moved_on() if job.recurring else None
        following = None if following and following.has_expired else following
        if self._store(job, following, "completed") and not job.has_expired:
            self._fire(job)
        if job.recurring and not following:
            self._agent.announce(f"The scheduled prompt {job.id} has reached its {LIFETIME_DAYS} days.", "info")

    def _due(self) -> list[Job]:
        return [job for job in self.jobs.values() if job.due <= time.time()]

    def _store(self, old: Job, new: Job | None, ending: TaskStatus = "stopped") -> bool:
        """Put one in the other's place. False if another session came first."""

        def replace(stored: list[Job]) -> list[Job]:
            is_stale = new and new is not old and old not in stored
            return stored if is_stale else [*(job for job in stored if job.id != old.id), *filter(None, [new])]

        is_first = not old.durable or old in change_durable(self._agent, replace)
        if new:
            self._keep(new)
        else:
            self._forget(old, ending)
        log_jobs(self._agent, self.jobs.values())
        self.wait()
        return is_first

    def _read_durable(self) -> None:
        """A script's run must not take them from the user's session."""
        agent = self._agent
        is_wanted = agent.attended and not (agent.config.is_safe_mode or agent.config.is_bare)
        try:
            stored = {job.id: job for job in durable_jobs(agent)} if is_wanted else {}
        except PitonError as error:
            stored = {}
            self._warn(f"{error} Its scheduled prompts do not run.")
        for job in [job for job in self.jobs.values() if job.durable and job.id not in stored]:
            self._forget(job, "stopped")
        for job in stored.values():
            if job != self.jobs.get(job.id):
                self._keep(job)

    def _keep(self, job: Job) -> None:
        tasks = self._agent.tasks
        if job.id not in self.jobs:
            task = Task(job.id, "schedule", "", "main", partial(self._stop, job.id), outlasts_rewind=True)
            task.is_awaited = False
            tasks.add(task)
        self.jobs[job.id], task = job, tasks.all[job.id]
        task.name = "loop" if job.id == WAKEUP else job.in_words if job.seconds else "scheduled"
        task.description, task.activity = job.title, f"next {clock_time(job.due)}"
        task.facts = {"schedule": job.schedule, "recurring": job.recurring, "prompt": job.prompt}
        tasks.changed()

    def _forget(self, job: Job, ending: TaskStatus) -> None:
        del self.jobs[job.id]
        task = self._agent.tasks.all[job.id]
        task.activity = ""
        self._agent.tasks.finish(task, ending)

    async def _stop(self, job_id: str, by_user: bool) -> None:
        if job := self.jobs.get(job_id):
            self.cancel(job)
            if by_user:
                self._agent.tell(f"The user has cancelled the scheduled prompt {job_id}. Do not schedule it again.")
                self._agent.announce(f"Cancelled: {job.title}", "info")

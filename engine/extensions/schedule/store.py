"""Where jobs are kept: a conversation's in its log, and durable ones in a file that a folder's sessions share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from ...agent import Agent
from ...config.json_files import read_object, update_object
from ...data import Json
from ...history.store import schedule_name
from .jobs import Job


def logged_jobs(agent: Agent) -> list[Job]:
    return _parsed(next((row["jobs"] for row in reversed(agent.log.rows) if "jobs" in row), []))


def log_jobs(agent: Agent, jobs: Iterable[Job]) -> None:
    """Only a change of the set is logged. The next time of one that recurs can be worked out again."""
    own = [job for job in jobs if not job.durable]
    if {(job.id, job.created) for job in own} != {(job.id, job.created) for job in logged_jobs(agent)}:
        agent.log.append("system", subtype="schedule", jobs=[job.model_dump() for job in own])


def durable_jobs(agent: Agent) -> list[Job]:
    """Raises PitonError if the file cannot be read."""
    return _parsed(read_object(_file(agent)).get("jobs"))


def change_durable(agent: Agent, change: Callable[[list[Job]], Iterable[Job]]) -> list[Job]:
    """Under a lock. Returns the jobs as they were. Raises PitonError if the file cannot be saved."""
    before: list[Job] = []

    def rewrite(stored: Json) -> None:
        before.extend(_parsed(stored.get("jobs")))
        stored |= {"formatVersion": 1, "jobs": [job.model_dump() for job in change(before)]}

    update_object(_file(agent), rewrite, agent.config.paths)
    return before


def _file(agent: Agent) -> Path:
    return agent.log.path.with_name(schedule_name(agent.config.origin.cwd))


def _parsed(entries: object) -> list[Job]:
    jobs = []
    for entry in entries if isinstance(entries, list) else ():
        with suppress(ValidationError):
            jobs.append(Job.model_validate(entry))
    return [job for job in jobs if job.cron or job.seconds or not job.recurring]

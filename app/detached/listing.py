"""How each background session stands, from its files and from whether tmux still has it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ...engine.config.paths import Paths
from ...engine.data import Json, PitonError
from ...engine.history.listing import one_line
from .job import Ending, Job, Order, Report, stored_jobs
from .tmux import Tmux


class Standing(NamedTuple):
    job: Job
    state: str
    name: str
    cwd: str
    is_running: bool
    order: Order
    session_id: str
    status: int | None

    def to_json(self) -> Json:
        return {
            "id": self.job.id,
            "kind": "exec" if self.order.command else "session",
            "name": self.name,
            "state": self.state,
            "running": self.is_running,
            "cwd": self.cwd,
            "sessionId": self.session_id or None,
            "startedAt": int(self.order.created * 1000),
            "exitCode": self.status,
        }


def standings(paths: Paths, within: Path | None = None) -> list[Standing]:
    """The newest first, so that a change of state moves no row from under a key."""
    running = Tmux(paths.background).processes()
    found = (_standing(job, job.id in running) for job in stored_jobs(paths))
    wanted = (each for each in found if not within or Path(each.cwd).is_relative_to(within))
    return sorted(wanted, key=lambda each: -each.order.created)


def find(paths: Paths, wanted: str) -> Standing:
    """By its id, its conversation's id, the start of either, or its name."""
    everything, key = standings(paths), wanted.strip().casefold()
    found = [each for each in everything if key in (each.job.id, each.name.casefold())] or [
        each for each in everything if each.job.id.startswith(key) or each.session_id.startswith(key)
    ]
    if not (key and found):
        raise PitonError(f"There is no background session {wanted!r}. `piton agents` lists them.")
    if len(found) > 1:
        raise PitonError(f"{wanted!r} could be any of {', '.join(each.job.id for each in found)}. Give one of these.")
    return found[0]


def _standing(job: Job, is_running: bool) -> Standing:
    order, report = job.read(Order), job.read(Report)
    ending = Ending() if is_running else job.read(Ending)
    if is_running:
        state = report.state
    elif ending.status and not ending.was_stopped:
        state = "failed"
    elif ending.status == 0 and order.command and not ending.was_stopped:
        state = "done"
    else:
        state = "stopped"
    name, cwd = one_line(report.name or order.name), report.cwd or order.cwd
    return Standing(job, state, name, cwd, is_running, order, report.session_id, ending.status)

"""Starting, stopping and removing background sessions. Every function blocks."""

from __future__ import annotations

import json
import os
import shutil
import signal
import time
from collections.abc import Mapping
from contextlib import suppress

from ...engine.config.load import Config
from ...engine.data import PitonError
from ...engine.environment import is_on
from ...engine.scripts import in_shell
from ..launch import RESTART_VARIABLE, own_command
from .job import Ending, Job, Order, Report
from .tmux import TERMINAL, Tmux, find_tmux

SWITCH = "CLAUDE_CODE_DISABLE_AGENT_VIEW"
GRACE_SECONDS, POLL_SECONDS = 10, 0.05
# They describe the terminal that the session has left.
LEFT_BEHIND = ("TMUX_PANE", "COLUMNS", "LINES")


def check_available(config: Config) -> None:
    if is_on(config.env, SWITCH) or config.settings.get("disableAgentView"):
        raise PitonError(f"Background sessions are turned off, by disableAgentView or {SWITCH}.")
    find_tmux()


def server_of(job: Job) -> Tmux:
    return Tmux(job.folder.parent)


def is_running(job: Job) -> bool:
    return job.id in server_of(job).processes()


def start(job: Job, env: Mapping[str, str]) -> None:
    """One that has run before goes on in its conversation."""
    order, report = job.read(Order), job.read(Report)
    if not os.path.isdir(order.cwd):
        raise PitonError(f"{job.id} cannot start, as its folder {order.cwd} is gone.")
    env = {name: value for name, value in env.items() if name not in LEFT_BEHIND} | {"TERM": TERMINAL}
    if report.left_off:
        env[RESTART_VARIABLE] = report.left_off
    job.write(report._replace(state="working" if order.command else "starting"))
    job.write(Ending())
    argv = in_shell(order.command) if order.command else own_command(*order.arguments)
    parcel = json.dumps([argv, order.cwd, env, not order.command])
    server_of(job).start(job.id, own_command(job.id, module="detached.host"), parcel.encode())


def stop(job: Job) -> None:
    """A session gets time to save its draft, run its hooks and end its commands."""
    server = server_of(job)
    for number in (signal.SIGTERM, signal.SIGKILL):
        if not (process := server.processes().get(job.id)):
            return
        with suppress(OSError):
            os.killpg(process, number)
        deadline = time.monotonic() + GRACE_SECONDS
        while is_running(job) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)


def respawn(job: Job, env: Mapping[str, str]) -> None:
    stop(job)
    start(job, env)


def remove(job: Job) -> None:
    """Its conversation and its worktree stay."""
    stop(job)
    try:
        shutil.rmtree(job.folder)
    except OSError as error:
        raise PitonError(f"{job.folder} cannot be removed: {error.strerror}.") from error


def output_of(job: Job, *, coloured: bool = False) -> str:
    return job.read(Ending).output or (server_of(job).printed(job.id, coloured=coloured) if is_running(job) else "")

"""The first process of a pane. It runs the job with its starter's variables, and records how that ended."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from .job import JOB_VARIABLE, Ending, Job
from .tmux import Tmux

CANNOT_RUN = 127


def host(job: Job) -> None:
    tmux, signals = Tmux(job.folder.parent), set()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):  # the job gets them too, and decides
        signal.signal(number, lambda number, _: signals.add(number))
    argv, cwd, env, is_session = json.loads(tmux.take_parcel(job.id))
    if is_session:
        env[JOB_VARIABLE] = f"{os.getpid()}:{job.folder}"
    try:
        status = 0 if signals else subprocess.call(argv, cwd=cwd, env=env)
    except OSError as error:
        print(f"piton: {error}", flush=True)
        status = CANNOT_RUN
    job.write(Ending(status, signal.SIGTERM in signals, tmux.printed(job.id)))


if __name__ == "__main__":
    host(Job(Path.cwd() / sys.argv[1]))

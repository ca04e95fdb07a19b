"""What is stored of a background session: a folder of three files, each with one writer at a time."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar
from uuid import uuid4

from ...engine.config.paths import Paths
from ...engine.data import Json, PitonError
from ...engine.files import write_private

FORMAT_VERSION = 1
JOB_VARIABLE = "PITON_BACKGROUND"


class Order(NamedTuple):
    """What to run. The command that asks for it writes this once."""

    cwd: str = ""
    arguments: Sequence[str] = ()
    command: str = ""
    """A shell command, in the place of a session."""
    name: str = ""
    created: float = 0.0


class Report(NamedTuple):
    """How the session stands, in its own words."""

    state: str = "starting"
    name: str = ""
    cwd: str = ""
    session_id: str = ""
    left_off: str = ""
    """The `Handover` with which a new process goes on."""


class Ending(NamedTuple):
    """Written by the host."""

    status: int | None = None
    was_stopped: bool = False
    output: str = ""


Record = TypeVar("Record", Order, Report, Ending)


class Job(NamedTuple):
    folder: Path

    @classmethod
    def create(cls, paths: Paths, order: Order) -> Job:
        job = cls(paths.background / uuid4().hex[:8])
        job.write(order._replace(created=time.time()))
        return job

    @property
    def id(self) -> str:
        return self.folder.name

    def read(self, kind: type[Record]) -> Record:
        """What is missing or damaged reads as not written yet."""
        try:
            stored: Json = json.loads(self.file(kind).read_bytes())
            return kind(**{field: stored[field] for field in kind._fields if field in stored})
        except (OSError, ValueError, TypeError):
            return kind()

    def write(self, record: Order | Report | Ending) -> None:
        path = self.file(type(record))
        try:
            write_private(path, json.dumps({"version": FORMAT_VERSION, **record._asdict()}).encode())
        except OSError as error:
            raise PitonError(f"{path} cannot be written: {error.strerror}.") from error

    def file(self, kind: type) -> Path:
        return self.folder / f"{kind.__name__.lower()}.json"


def stored_jobs(paths: Paths) -> list[Job]:
    return [Job(order.parent) for order in paths.background.glob("*/order.json")]


def own_job(env: Mapping[str, str]) -> Job | None:
    """The one that this process is. Its commands inherit the variable, but they have another parent than the host."""
    host, _, folder = env.get(JOB_VARIABLE, "").partition(":")
    return Job(Path(folder)) if host == str(os.getppid()) else None


def report_waiting(env: Mapping[str, str]) -> None:
    """For a question that comes before the session, such as whether to trust the folder."""
    if job := own_job(env):
        with suppress(PitonError):
            job.write(job.read(Report)._replace(state="waiting"))
